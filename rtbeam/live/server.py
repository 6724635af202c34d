"""The engine's process: it runs one session after another, as the window asks.

The main thread runs the audio and carries out commands between blocks. A second thread talks to
the window, so a window that stops reading holds up nothing else.
"""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError, explain
from rtbeam.live.session import Session, Setup
from rtbeam.live.snapshot import Observer, Snapshot, Stream
from rtbeam.pipeline import Output

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class News:
    commands_done: int
    stream: Stream | None
    """None while nothing plays."""
    setup: Setup | None
    """What plays, with the present beam and steering."""
    listening: bool
    snapshot: Snapshot | None
    errors: list[str]


def serve(pipe: Connection) -> None:
    _Server(pipe).run()


class _Server:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._commands: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._errors: SimpleQueue[logging.LogRecord] = SimpleQueue()
        self._taken = self._done = 0
        self._playing: tuple[Session, Observer] | None = None
        self._next: Session | None = None
        self._quitting = False
        logging.getLogger("rtbeam").addHandler(QueueHandler(self._errors))

    def run(self) -> None:
        threading.Thread(target=self._talk, daemon=True).start()
        fallback: Setup | None = None
        while not self._quitting:
            if self._next is None:
                self._playing = None
                self._obey(*self._commands.get())
                continue
            session, self._next = self._next, None
            if self._play(session):
                fallback = session.setup if self._next else None
            elif fallback and not self._next:
                self._next, fallback = self._prepare(fallback), None

    def _play(self, session: Session) -> bool:
        """Run a session to its end, and tell whether it gave any audio."""
        observer, started = Observer(session), False

        def between_blocks(block: Audio, _output: Output) -> None:
            nonlocal started
            started |= len(block) > 0
            while not (self._commands.empty() or self._next or self._quitting):
                self._obey(*self._commands.get())

        self._playing = session, observer
        self._done = self._taken
        try:
            session.run(observer, between_blocks, stop=lambda: self._quitting or bool(self._next))
        except (RtbeamError, OSError) as error:
            log.error("%s", explain(error))
        return started

    def _obey(self, command: str, argument: Any) -> None:
        if command == "quit":
            self._quitting = True
        elif command == "open":
            self._next = self._prepare(argument)
        elif self._playing:
            try:
                _adjust(self._playing[0], command, argument)
            except RtbeamError as error:
                log.error("%s", error)
        self._taken += 1
        if self._next is None:  # an opening is done only when its session is the one that plays
            self._done = self._taken

    def _prepare(self, setup: Setup) -> Session | None:
        try:
            return Session(setup)
        except (RtbeamError, OSError) as error:
            log.error("%s", explain(error))
            return None

    def _talk(self) -> None:
        try:
            with suppress(EOFError, ConnectionError):
                while True:
                    command, argument = self._pipe.recv()
                    if command == "news":
                        self._pipe.send(self._news())
                    else:
                        self._commands.put((command, argument))
        finally:
            self._commands.put(("quit", None))

    def _news(self) -> News:
        done, playing = self._done, self._playing
        errors = [self._errors.get().getMessage() for _ in range(self._errors.qsize())]
        if playing is None:
            return News(done, None, None, False, None, errors)
        session, observer = playing
        listening = session.speaker.is_on
        return News(done, observer.stream, session.setup, listening, observer.take(), errors)


def _adjust(session: Session, command: str, argument: Any) -> None:
    if command == "steer":
        session.pipeline.steer(argument)
        session.setup = replace(session.setup, steer=argument)
    elif command == "switch_beam" and session.pipeline.beam:
        session.pipeline.beam.switch(argument)
        session.setup = replace(session.setup, beam=argument)
    elif command == "listen" and argument is None:
        session.speaker.turn_off()
    elif command == "listen":
        session.speaker.turn_on(argument)
