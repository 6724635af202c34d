"""The engine as Qt signals: every page hears the same news."""

from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from rtbeam.array import MicArray
from rtbeam.errors import RtbeamError
from rtbeam.live.engine import Engine
from rtbeam.live.news import Snapshot, State, Stream
from rtbeam.live.setup import Setup

FRAME_MILLISECONDS, HIDDEN_MILLISECONDS = 32, 250


def only_look(array: MicArray) -> tuple[float, float] | None:
    """Return where the array's own design looks, if it cannot be steered."""
    if array.design is None or len(array.design.looks) != 1:
        return None
    azimuth, elevation = array.design.looks[0]
    return float(azimuth), float(elevation)


class Player(QObject):
    opening = Signal(Setup)
    started = Signal(Stream)
    """Before the first snapshot of each source."""
    advanced = Signal(Snapshot)
    changed = Signal(State)
    """The state differs from the last one shown, or a command has just been answered."""
    stopped = Signal()
    """Nothing plays any more."""
    failed = Signal(str)
    noted = Signal(str)
    surveyed = Signal(object)

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine: Engine | None = engine
        self.stream: Stream | None = None
        self.snapshot: Snapshot | None = None
        self.state: State | None = None
        self._is_watched = self._awaits_answer = True
        self._is_quick = False  # low latency stays from one source to the next
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def open(self, setup: Setup) -> None:
        """Play another source. If it fails to start, the last one returns."""
        self._engine = self._engine or Engine()
        setup = replace(setup, low_latency=self._is_quick)
        self.opening.emit(setup)
        self.send("open", setup)

    def send(self, command: str, *arguments: object) -> None:
        """Call a method of the engine's `Console`."""
        if self._engine:
            self._engine.send(command, *arguments)
            self._awaits_answer = True

    def watch(self, is_watched: bool) -> None:
        """While no one can see the window, no snapshots are made."""
        self._is_watched = is_watched
        self._timer.setInterval(FRAME_MILLISECONDS if is_watched else HIDDEN_MILLISECONDS)

    def close(self) -> None:
        self._timer.stop()
        if self._engine:
            self._engine.close()

    def _poll(self) -> None:
        if self._engine is None:
            return
        try:
            news = self._engine.poll(snapshot=self._is_watched)
        except RtbeamError as error:
            self._engine.close()
            self._engine = None
            self.failed.emit(f"{error}; choose a source to start it again")
            self._stop()
            return
        if news is None:
            return
        # Older news would undo what the user has just clicked. Ask now: the slots send commands.
        is_current = self._engine.is_current(news)
        if news.errors:
            self.failed.emit("\n".join(news.errors))
        if news.notes:
            self.noted.emit(news.notes[-1])
        if news.stream:
            self.stream, self.snapshot = news.stream, None
            self._is_quick = news.stream.setup.low_latency
            self.started.emit(news.stream)
        if news.snapshot:
            self.snapshot = news.snapshot
            self.advanced.emit(news.snapshot)
        if news.survey:
            self.surveyed.emit(news.survey)
        if is_current:
            self._show(news.state)

    def _show(self, state: State | None) -> None:
        is_due, self._awaits_answer = self._awaits_answer, False
        if state is None and (is_due or self.state):
            self._stop()
        elif state:
            self.state = state
            self.changed.emit(state)

    def _stop(self) -> None:
        self.stream = self.snapshot = self.state = None
        self.stopped.emit()
