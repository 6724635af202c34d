"""Playing a file or a scene at the speed of a live device."""

import sys
import time
from multiprocessing.connection import Connection

from rtbeam.audio.ring import Ring
from rtbeam.audio.source import Blocks, Source
from rtbeam.workers import Worker

AHEAD_SECONDS, TICK_SECONDS = 2, 0.02
LATE_SECONDS = 0.25  # after a longer stall the clock starts anew, and does not race to catch up
_ENDED = "ended"


class Playback:
    """A source read ahead in a worker, so that neither disk nor room simulation delays audio."""

    def __init__(self, source: Source, *, loop: bool) -> None:
        self._source, self._loop = source, loop
        self.name, self.rate, self.channels = source.name, source.rate, source.channels
        self.samples, self.files = None if loop else source.samples, source.files

    def blocks(self) -> Blocks:
        ring, tick = Ring(AHEAD_SECONDS * self.rate, self.channels), round(TICK_SECONDS * self.rate)
        with Worker(
            f"the reader of {self.name}", _read_ahead, self._source, self._loop, ring, grace=0.1
        ) as worker:
            due, ended = time.monotonic(), False
            while len(ring) or not ended:
                if len(ring) < tick and not ended:
                    ended = worker.poll(TICK_SECONDS) == _ENDED
                    due = time.monotonic()
                block = ring.read(tick)
                due = max(due + len(block) / self.rate, time.monotonic() - LATE_SECONDS)
                time.sleep(max(0, due - time.monotonic()))
                yield block


def _read_ahead(pipe: Connection, source: Source, loop: bool, ring: Ring) -> None:
    # pyroomacoustics starts PortAudio if it can import it, and a frozen device would hang that.
    sys.modules["sounddevice"] = None  # type: ignore[assignment]
    piece = ring.capacity // 8
    while True:
        for block in source.blocks():
            for start in range(0, len(block), piece):
                while not ring.write(block[start : start + piece]):
                    if pipe.poll(0.1):
                        return
        if not loop:
            pipe.send(_ENDED)
            return
