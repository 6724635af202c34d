"""Short calculations beside the window's thread, so that a drag never waits for one."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer

from rtbeam.errors import RtbeamError, explain

Answer = TypeVar("Answer")
POLL_MILLISECONDS = 4


class _Order(NamedTuple):
    work: Callable[[], Any]
    take: Callable[[Any], None]
    refuse: Callable[[str], None]


class Solver(QObject):
    """One order at a time. Of those that wait under the same topic, only the newest is done.

    A thread and not a process: the solver leaves the interpreter free most of the time, and a
    process would take 200 MB more.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1)
        self._waiting: dict[str, _Order] = {}
        self._running: tuple[_Order, Future[Any]] | None = None
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)

    @property
    def is_idle(self) -> bool:
        return not (self._running or self._waiting)

    def order(
        self,
        topic: str,
        work: Callable[[], Answer],
        take: Callable[[Answer], None],
        refuse: Callable[[str], None],
    ) -> None:
        self._waiting[topic] = _Order(work, take, refuse)
        if not self._timer.isActive():  # a restart at each move of the mouse would starve it
            self._timer.start()
        self._start_next()

    def shut(self) -> None:
        self._timer.stop()
        self._pool.shutdown(wait=False)

    def _start_next(self) -> None:
        if self._waiting and not self._running:
            order = self._waiting.pop(next(iter(self._waiting)))
            self._running = order, self._pool.submit(order.work)
        if not self._running:
            self._timer.stop()

    def _poll(self) -> None:
        if not (self._running and self._running[1].done()):
            return
        (order, future), self._running = self._running, None
        self._start_next()
        try:
            order.take(future.result())
        except (RtbeamError, OSError) as error:
            order.refuse(explain(error))
