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
    following: bool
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
        self._next: Setup | None = None
        self._quitting = False
        logging.getLogger("rtbeam").addHandler(QueueHandler(self._errors))

    def run(self) -> None:
        threading.Thread(target=self._talk, daemon=True).start()
        replaced: Setup | None = None
        while not self._quitting:
            if self._next is None:
                self._playing, self._done = None, self._taken
                self._obey(*self._commands.get())
                continue
            setup, self._next = self._next, None
            if played := self._play(setup):
                replaced = played if self._next else None
            elif not self._next:
                self._next, replaced = replaced, None

    def _play(self, setup: Setup) -> Setup | None:
        """Run a session to its end, and return its last setup if it gave any audio.

        The last session has closed by now: hardware that is in use cannot even be listed.
        """
        started = False

        def between_blocks(block: Audio, _output: Output) -> None:
            nonlocal started
            started |= len(block) > 0
            while not (self._commands.empty() or self._next or self._quitting):
                self._obey(*self._commands.get())

        try:
            session = Session(setup)
            observer = Observer(session)
            self._playing, self._done = (session, observer), self._taken
            session.run(observer, between_blocks, stop=lambda: self._quitting or bool(self._next))
        except (RtbeamError, OSError) as error:
            log.error("%s", explain(error))
        return session.setup if started else None

    def _obey(self, command: str, argument: Any) -> None:
        if command == "quit":
            self._quitting = True
        elif command == "open":
            self._next = argument
        elif self._playing:
            try:
                _adjust(self._playing[0], command, argument)
            except RtbeamError as error:
                log.error("%s", error)
        self._taken += 1
        if self._next is None:  # an opening is done only when its session is the one that plays
            self._done = self._taken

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
            return News(done, None, None, False, False, None, errors)
        session, observer = playing
        modes = session.pipeline.following, session.speaker.is_on
        return News(done, observer.stream, session.setup, *modes, observer.take(), errors)


def _adjust(session: Session, command: str, argument: Any) -> None:
    beam = session.pipeline.beam
    if command == "steer" and beam:
        if argument is None:
            beam.check_steerable()
        session.pipeline.steer(argument)
        session.setup = replace(session.setup, steer=argument)
    elif command == "switch_beam" and beam:
        beam.switch(argument)
        steer = session.setup.steer if beam.is_steerable else None
        session.setup = replace(session.setup, beam=argument, steer=steer)
    elif command == "listen" and argument is None:
        session.speaker.turn_off()
    elif command == "listen":
        session.speaker.turn_on(argument)
