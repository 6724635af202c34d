"""The output callback, which plays a ring that is filled by another clock."""

import numpy as np

from rtbeam.audio.ring import Ring
from rtbeam.axes import Audio

CUSHION_SECONDS, BACKLOG_SECONDS = 0.06, 0.25
RESERVE_SECONDS = 0.04, 0.08  # the range for the least that the ring holds within a second
MAX_DRIFT = 500e-6  # sound cards differ by up to 200 ppm


class Playout:
    """Keeps a small cushion in the ring, and never falls far behind.

    It follows the writer's clock by stretching an occasional block by one sample.
    """

    def __init__(self, ring: Ring, rate: int) -> None:
        self._ring, self._rate = ring, rate
        self._cushion, self._backlog = int(CUSHION_SECONDS * rate), int(BACKLOG_SECONDS * rate)
        self._playing = False
        self._least, self._watched = ring.capacity, 0
        self._drift = self._owed = 0.0

    def __call__(self, out: Audio, count: int, *_: object) -> None:
        ring = self._ring
        if len(ring) > self._backlog:
            ring.read(len(ring) - self._cushion - count)
            ring.count_dropout()
        elif self._playing and len(ring) < count:
            ring.count_dropout()
        self._playing = len(ring) >= count + (0 if self._playing else self._cushion)
        if not self._playing:
            out[:] = 0
        elif len(block := ring.read(count + self._slip(count))) == count:
            out[:] = block
        else:
            places = np.linspace(0, len(block) - 1, count)
            out[:] = np.interp(places, np.arange(len(block)), block[:, 0])[:, None]

    def _slip(self, count: int) -> int:
        """Return how many samples more than `count` to play in this block."""
        self._least = min(self._least, len(self._ring) - count)
        self._watched += count
        if self._watched >= self._rate:
            low, high = RESERVE_SECONDS
            reserve = self._least / self._rate
            self._drift = MAX_DRIFT * ((reserve > high) - (reserve < low))
            self._least, self._watched = self._ring.capacity, 0
        self._owed += self._drift * count
        slip = int(self._owed)
        self._owed -= slip
        return slip
