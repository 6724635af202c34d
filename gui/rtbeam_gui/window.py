"""The main window: three pages under one bar, and the way of a file to the right page."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMainWindow,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from rtbeam.live.engine import Engine
from rtbeam.live.news import Snapshot, Stream
from rtbeam.live.setup import Setup
from rtbeam_gui import actions, theme
from rtbeam_gui.banner import Banner
from rtbeam_gui.carryover import Carryover
from rtbeam_gui.desk import Desk, Page
from rtbeam_gui.keys import SpaceForButtons
from rtbeam_gui.kinds import kind_of
from rtbeam_gui.listening import Listening
from rtbeam_gui.menus import PAGES, Menus
from rtbeam_gui.monitor.page import MonitorPage
from rtbeam_gui.player import Player
from rtbeam_gui.settings import Store
from rtbeam_gui.sources import SourceMenu
from rtbeam_gui.status import Status, label
from rtbeam_gui.transport import Transport

if TYPE_CHECKING:
    from rtbeam_gui.scene.page import ScenePage

SAVE_MILLISECONDS = 5000  # settings also survive a crash


class MainWindow(QMainWindow):
    def __init__(self, engine: Engine, store: Store) -> None:
        super().__init__()
        theme.apply(store.settings.theme)
        self.setWindowTitle("rtbeam")
        self.setAcceptDrops(True)
        self.resize(*(min(max(side, 400), 8000) for side in store.settings.size))
        self.player = player = Player(engine)
        self.desk = desk = Desk(self, player, store)
        self.setCentralWidget(centre := QWidget())
        self.banner, self.status, self.monitor = Banner(centre), Status(player), MonitorPage(desk)
        self.sources = SourceMenu(desk, self)
        self.transport, self.listening = Transport(desk), Listening(desk)
        self._pages: dict[str, Page] = {"Monitor": self.monitor}
        self._was_waiting = False
        self._lay_out(centre)
        self.menus = Menus(self)
        self._connect()
        Carryover(player)
        SpaceForButtons(self)
        self.show_page("Monitor")
        self.monitor.dial.setFocus()
        saving = QTimer(self, interval=SAVE_MILLISECONDS)
        saving.timeout.connect(lambda: store.save())
        saving.start()
        if store.complaint:
            QTimer.singleShot(0, self, lambda text=store.complaint: self.banner.tell(text))

    @property
    def page(self) -> Page:
        return cast(Page, self._stack.currentWidget())

    def show_page(self, name: str) -> Page:
        self._stack.setCurrentWidget(self._page(name))
        self.tabs.setCurrentIndex(PAGES.index(name))
        for command in self.menus.saving:
            command.setEnabled(self.page is not self.monitor)
        return self.page

    def open_file(self, path: Path) -> None:
        with self.desk.explaining():
            self.banner.clear()
            kind = kind_of(path)
            if kind == "recording":
                self.sources.open_recording(path)
                self.show_page("Monitor")
            elif kind == "scene":
                self.open_scene(path)
            elif kind == "localiser":
                self._use_localiser(path)
            elif kind == "design" and self.page is self.monitor and self.player.stream:
                self.player.send("switch_beam", str(path))
            else:
                self.show_page("Design").open_file(path)

    def open_scene(self, name: str | Path) -> None:
        with self.desk.explaining():
            if self._scenes.may_discard():
                self._scenes.open_scene(name)
                if isinstance(name, Path):
                    self.desk.store.remember(name)
                if self.tabs.tabText(self.tabs.currentIndex()) == "Design":
                    self.show_page("Scene")

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        with self.desk.explaining():
            asking = [name for name, page in self._pages.items() if page.unsaved()]
            if all(self.show_page(name).may_discard() for name in asking):
                self.shut()
                event.accept()

    def shut(self) -> None:
        """End all work, and ask nothing."""
        self.desk.store.change(size=(self.width(), self.height()))
        self.desk.store.save()
        self.player.close()
        while self._pages:
            self._pages.popitem()[1].shut()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.player.watch(not self.isMinimized())

    def hideEvent(self, _event: QHideEvent) -> None:
        self.player.watch(False)

    def showEvent(self, _event: QShowEvent) -> None:
        self.player.watch(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if paths[1:]:
            self.banner.fail("Drop one file at a time, or the folder of an array's mono files.")
        else:  # later, so that the program it came from does not wait for a dialog here
            QTimer.singleShot(0, self, lambda: self.open_file(paths[0]))

    @property
    def _scenes(self) -> "ScenePage":
        return cast("ScenePage", self._page("Scene"))

    def _page(self, name: str) -> Page:
        """A page is imported and built on its first use, so that the window opens sooner."""
        if name == "Scene" and name not in self._pages:
            from rtbeam_gui.scene.page import ScenePage

            self._pages[name] = ScenePage(self.desk)
        elif name not in self._pages:
            from rtbeam_gui.design.page import DesignPage

            self._pages[name] = DesignPage(self.desk)
        if self._stack.indexOf(self._pages[name]) < 0:
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def _lay_out(self, centre: QWidget) -> None:
        self.tabs, self._stack = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setAccessibleName("Pages")
        for name in PAGES:
            self.tabs.addTab(name)
        bar = QHBoxLayout()
        bar.setContentsMargins(6, 4, 8, 4)
        bar.setSpacing(14)
        bar.addWidget(self.tabs)
        tip = "Play a scene, a recording or a device"
        bar.addWidget(actions.menu_button(self.sources, "Source  ", tip))
        bar.addWidget(self.transport, 1)
        bar.addWidget(self.listening)
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(self._stack, 1)
        self.statusBar().addWidget(self.status, 1)

    def _connect(self) -> None:
        desk, player = self.desk, self.player
        self.tabs.currentChanged.connect(lambda index: self.show_page(PAGES[index]))
        self.sources.scene_chosen.connect(self.open_scene)
        desk.failed.connect(self.banner.fail)
        desk.told.connect(self.banner.tell)
        desk.scene_wanted.connect(self._try_in_scene)
        desk.live_wanted.connect(self._use_live)
        desk.localiser_wanted.connect(self._use_localiser)
        player.failed.connect(self.banner.fail)
        player.opening.connect(self.banner.clear)
        player.opening.connect(self._leave_scene)
        player.started.connect(self._show_title)
        player.advanced.connect(self._watch_device)

    def _try_in_scene(self, array: Path) -> None:
        with self.desk.explaining():
            self._scenes.play_with(array)
            self.show_page("Scene")

    def _use_live(self, design: Path) -> None:
        with self.desk.explaining():
            self.show_page("Monitor")
            self.sources.use_live(design)

    def _use_localiser(self, path: Path) -> None:
        if self.player.stream is None:
            self.banner.fail(f"Play a source first, for {path.name} to work on.")
        else:
            self.show_page("Monitor")
            self.player.send("switch_localiser", str(path))

    def _leave_scene(self, setup: Setup) -> None:
        """The Scene page shows nothing of a recording or a device."""
        if setup.kind != "scene" and self.page is self._pages.get("Scene"):
            self.show_page("Monitor")

    def _show_title(self, stream: Stream) -> None:
        self.setWindowTitle(f"{label(stream.setup)} - rtbeam".replace("[*]", "[*][*]"))

    def _watch_device(self, snapshot: Snapshot) -> None:
        if self._was_waiting and not snapshot.is_waiting:
            self.banner.clear()
            self.banner.tell("The device is back.")
        self._was_waiting = snapshot.is_waiting
