"""Listening to the beam."""

from collections.abc import Callable

import soxr

from rtbeam.audio import driver
from rtbeam.audio.limiter import Limiter
from rtbeam.audio.ring import Ring
from rtbeam.axes import Audio
from rtbeam.stft import MAX_RATE
from rtbeam.workers import Worker


class Speaker:
    """Plays mono audio through a limiter, without ever making the writer wait.

    No device is open, and nothing sounds, until `turn_on`.
    """

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._limit = Limiter(rate)
        self._ring = Ring(MAX_RATE, 1)
        self._worker: Worker | None = None
        self._convert: Callable[[Audio], Audio] | None = None  # set once the device is open

    @property
    def is_on(self) -> bool:
        return self._worker is not None

    @property
    def dropouts(self) -> int:
        return self._ring.dropouts

    def turn_on(self, device: str, *, wait: bool = False) -> None:
        """Start opening the device. A failure is raised here if `wait`, and else by `write`."""
        self.turn_off()
        self._worker = Worker(
            f'the driver of "{device}"', driver.play, device, self._rate, self._ring
        )
        if wait:
            self._check(self._worker, driver.OPEN_SECONDS)

    def turn_off(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = self._convert = None
        self._ring.read(self._ring.capacity)

    def write(self, samples: Audio) -> None:
        """Queue samples. If the device has failed, turn off and raise the cause."""
        if self._worker and (not self._convert or len(self._ring) > self._rate // 4):
            self._check(self._worker, 0)  # it has yet to open, or has stopped taking samples
        if self._convert:
            self._ring.write(self._convert(self._limit(samples))[:, None])

    def _check(self, worker: Worker, seconds: float) -> None:
        try:
            rate = worker.receive(seconds) if seconds else worker.poll()
        except BaseException:
            self.turn_off()
            raise
        if rate == self._rate:
            self._convert = lambda samples: samples
        elif rate:
            self._convert = soxr.ResampleStream(self._rate, rate, 1, quality="LQ").resample_chunk
