"""The main window: it shows the engine's latest news and sends it the user's commands."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QLabel,
    QMainWindow,
    QSplitter,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from rtbeam.audio.devices import DEFAULT
from rtbeam.beam.steered import BEAMS
from rtbeam.errors import RtbeamError
from rtbeam.live import Setup
from rtbeam.live.engine import Engine
from rtbeam.live.server import News
from rtbeam.live.snapshot import Snapshot, Stream
from rtbeam.locate.catalogue import localiser_names
from rtbeam_gui import theme
from rtbeam_gui.choice import Choice
from rtbeam_gui.meters import MetersView
from rtbeam_gui.polar import PolarView
from rtbeam_gui.sources import SourceBar
from rtbeam_gui.spectrogram import SpectrogramView

POLL_MILLISECONDS = 20


class MainWindow(QMainWindow):
    advanced = Signal(float)
    """The stream's time, after each snapshot is drawn."""
    halted = Signal(str)
    """Nothing plays any more, for this reason."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.setWindowTitle("rtbeam")
        self.resize(1280, 720)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._engine: Engine | None = engine
        self._playing: Setup | None = None
        self.stream: Stream | None = None
        self.snapshot: Snapshot | None = None
        self._add_controls()
        self._add_views()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    @property
    def engine(self) -> Engine:
        """The engine, which starts anew if it has died."""
        self._engine = self._engine or Engine()
        return self._engine

    def open(self, setup: Setup) -> None:
        self.error.hide()
        self.status.setText(f"Starting {setup.name}…")
        self.sources.current = setup
        self.engine.open(setup)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        if self._engine:
            self._engine.close()
        event.accept()

    def _add_controls(self) -> None:
        self.sources = SourceBar(self)
        self.sources.chosen.connect(self.open)
        self.beam = Choice(BEAMS, "Designs (*.npz)", "The kind of beam")
        self.beam.chosen.connect(self._choose_beam)
        self.localiser = Choice(
            localiser_names(), "Models (*.onnx *.npz)", "What finds the sources"
        )
        self.localiser.chosen.connect(self._choose_localiser)
        self._beam_bar = bar = QToolBar("Beam", self)
        bar.addWidget(QLabel("   Localiser"))
        bar.addWidget(self.localiser)
        bar.addWidget(QLabel("   Beam"))
        bar.addWidget(self.beam)
        self.follow = bar.addAction("Follow")
        self.follow.setToolTip("Steer to the main source (F); click the dial to hold a direction")
        self.follow.triggered.connect(self._follow)
        self.listen = bar.addAction("Listen")
        self.listen.setToolTip("Play the beam (L). With a live device, wear headphones")
        self.listen.triggered.connect(self._listen)
        for action, key in (self.follow, "F"), (self.listen, "L"):
            action.setCheckable(True)
            action.setShortcut(key)
        for toolbar in self.sources, bar:
            toolbar.setMovable(False)
            self.addToolBar(toolbar)

    def _add_views(self) -> None:
        self.polar, self.spectrogram, self.meters = PolarView(), SpectrogramView(), MetersView()
        self.polar.steered.connect(lambda *angles: self.engine.steer(angles))
        self.error = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.error.hide()
        self.error.setStyleSheet(f"background: {theme.ERROR}; color: white; padding: 8px;")
        self.status = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.status.setMinimumWidth(1)  # a long name must not widen the window
        self.statusBar().addWidget(self.status, 1)
        side, both = QSplitter(Qt.Orientation.Vertical), QSplitter()
        for splitter, views, sizes in (
            (side, (self.spectrogram, self.meters), [620, 380]),
            (both, (self.polar, side), [1060, 940]),
        ):
            for view in views:
                splitter.addWidget(view)
            splitter.setSizes(sizes)
        self.setCentralWidget(centre := QWidget())
        layout = QVBoxLayout(centre)
        layout.addWidget(self.error)
        layout.addWidget(both, 1)

    def _choose_beam(self, kind: str) -> None:
        self.error.hide()
        self.engine.switch_beam(kind)

    def _choose_localiser(self, kind: str) -> None:
        if self._playing:
            self.error.hide()
            self.engine.open(replace(self._playing, localiser=kind))

    def _follow(self, on: bool) -> None:
        look = self.snapshot.look if self.snapshot else None
        self.engine.steer(None if on else look or 0.0)

    def _listen(self, on: bool) -> None:
        self.error.hide()
        self.engine.listen(DEFAULT if on else None)

    def _poll(self) -> None:
        if self._engine is None:
            return
        try:
            news = self._engine.poll()
        except RtbeamError as error:
            self._engine.close()
            self._engine = None
            self._show_errors([f"{error}; choose a source to start it again"])
            self._show_idle()
            return
        if news is None:
            return
        self._show_errors(news.errors)
        if news.stream and news.snapshot:
            self._draw(news.stream, news.snapshot)
        if self._engine.is_current(news):  # older news would undo what the user has just clicked
            self._show_state(news)

    def _draw(self, stream: Stream, snapshot: Snapshot) -> None:
        if self.stream is None or stream.number != self.stream.number:
            self.stream, self.snapshot = stream, None
            self.setWindowTitle(f"{stream.name} - rtbeam")
            self.polar.set_array(stream.array)
            self.meters.set_array(stream.array)
            self.spectrogram.set_stream(stream)
        if self.snapshot and self.snapshot.is_waiting and not snapshot.is_waiting:
            self.error.hide()
        self.snapshot = snapshot
        for view in self.polar, self.spectrogram, self.meters:
            view.show_snapshot(snapshot)
        self.advanced.emit(snapshot.time)

    def _show_state(self, news: News) -> None:
        self._playing = news.setup
        self.listen.setChecked(news.listening)
        self.follow.setChecked(news.following)
        self._beam_bar.setEnabled(news.setup is not None)
        if news.setup is None:
            self._show_idle()
            return
        self.beam.show_choice(str(news.setup.beam))
        self.localiser.show_choice(str(news.setup.localiser))
        if news.stream and news.snapshot:
            self.status.setText(_describe(news.stream, news.snapshot))

    def _show_idle(self) -> None:
        self.stream = self.snapshot = None
        self.polar.clear()
        self.meters.clear()
        self.status.setText("Nothing plays. Choose a scene, a recording or a device.")
        self.halted.emit(self.error.text())

    def _show_errors(self, errors: list[str]) -> None:
        if errors:
            self.error.setText("\n".join(errors))
            self.error.show()


def _describe(stream: Stream, snapshot: Snapshot) -> str:
    look = snapshot.look
    parts = [
        f"Waiting for {stream.name}" if snapshot.is_waiting else stream.name,
        f"{stream.array.name}, {len(stream.array)} microphones",
        f"{stream.rate / 1000:g} kHz",
        f"delay {stream.delay * 1000:.0f} ms",
        f"dropouts {snapshot.dropouts}",
        f"{snapshot.time:.0f} s",
        "beam waits for a source" if look is None else f"beam at {round(look[0]) % 360}°",
    ]
    return "   |   ".join(parts)
