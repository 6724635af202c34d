"""The menu bar."""

import re
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QMessageBox

from rtbeam_gui import keys, theme
from rtbeam_gui.actions import action, plain, toggle
from rtbeam_gui.panel import PICTURES, Panel

if TYPE_CHECKING:
    from rtbeam_gui.window import MainWindow

PAGES = "Monitor", "Scene", "Design"


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._desk = window, window.desk
        bar = window.menuBar()
        files, play, beam, view, help_ = (
            QMenu(title, bar) for title in ("&File", "&Play", "&Beam", "&View", "&Help")
        )
        self._menus = [files, window.sources, play, beam, view, help_]
        for menu in self._menus:
            bar.addMenu(menu)
        self._add_files(files)
        play.addActions(window.transport.commands)
        play.addSeparator()
        play.addActions(window.listening.commands)
        play.addMenu(window.listening.outputs)
        beam.addActions(window.monitor.commands)
        self._add_views(view)
        about = f"This is rtbeam {metadata.version('rtbeam')}."
        help_.addActions(
            [
                action(window, "&Shortcuts", "F1", "List the shortcuts", self._show_shortcuts),
                action(window, "&About", "", "", partial(self._desk.told.emit, about)),
            ]
        )
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        window.customContextMenuRequested.connect(self._offer_export)

    def export(self, panel: Panel) -> None:
        name = "-".join(re.findall(r"\w+", panel.title.lower())) + ".png"
        if path := self._desk.ask_save("Export the plot", PICTURES, name):
            with self._desk.explaining():
                panel.export(path)
                self._desk.told.emit(f"Saved {path}")

    def _add_files(self, menu: QMenu) -> None:
        window = self._window
        menu.addAction(action(window, "&Open…", "Ctrl+O", "Open a file of any kind", self._open))
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self.saving = [
            action(window, text, key, "Save the scene or the spec", partial(self._save, ask))
            for text, key, ask in (("&Save", "Ctrl+S", False), ("Save &as…", "Ctrl+Shift+S", True))
        ]
        menu.addActions(self.saving)
        self.plots = menu.addMenu("&Export a plot")
        self.plots.aboutToShow.connect(self._list_plots)
        menu.addSeparator()
        menu.addAction("Folder for re&cordings…", self._choose_folder)
        menu.addAction("S&how the recordings", self._show_folder)
        menu.addSeparator()
        menu.addAction(action(window, "&Quit", "Ctrl+Q", "Quit", window.close))

    def _add_views(self, menu: QMenu) -> None:
        window = self._window
        for number, name in enumerate(PAGES, 1):
            show = partial(window.show_page, name)
            menu.addAction(action(window, f"&{name}", f"Ctrl+{number}", f"The {name} page", show))
        menu.addSeparator()
        self.light = toggle(window, "&Light theme", "Ctrl+T", "Light or dark", self._set_theme)
        self.light.setChecked(self._desk.store.settings.theme == "light")
        menu.addAction(self.light)

    def _set_theme(self, is_light: bool) -> None:
        self._desk.store.change(theme="light" if is_light else "dark")
        theme.apply(self._desk.store.settings.theme)

    def _open(self) -> None:
        title = "Open a recording, scene, spec, design, geometry or localiser"
        if path := self._desk.ask_open(title, "All files (*)"):
            self._window.open_file(path)

    def _save(self, ask: bool) -> None:
        with self._desk.explaining():
            self._window.page.save(ask=ask)

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in self._desk.store.settings.recent:
            self.recent.addAction(plain(name), partial(self._window.open_file, Path(name)))
        if self.recent.isEmpty():
            self.recent.addAction("None yet").setEnabled(False)

    def _list_plots(self) -> None:
        self.plots.clear()
        for panel in self._window.page.findChildren(Panel):
            if panel.isVisible():
                self.plots.addAction(f"{plain(panel.title)}…", partial(self.export, panel))

    def _offer_export(self, place: QPoint) -> None:
        widget = self._window.childAt(place)
        while widget and not isinstance(widget, Panel):
            widget = widget.parentWidget()
        if isinstance(widget, Panel):
            menu = QMenu(self._window)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Export this plot…", partial(self.export, widget))
            menu.popup(self._window.mapToGlobal(place))

    def _choose_folder(self) -> None:
        if folder := self._desk.ask_folder("Where to keep recordings"):
            self._desk.store.change(recordings=str(folder))

    def _show_folder(self) -> None:
        folder = self._desk.store.settings.recordings
        if not (Path(folder).is_dir() and QDesktopServices.openUrl(QUrl.fromLocalFile(folder))):
            self._desk.told.emit(f"Recordings go to {folder}")

    def _show_shortcuts(self) -> None:
        commands = [command for menu in self._menus for command in menu.actions()]
        QMessageBox.about(self._window, "Shortcuts", keys.listing(commands))
