"""A beam that can be turned while it runs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rtbeam import acoustics
from rtbeam.array import MicArray
from rtbeam.axes import Complex, Direction, Real, Spectra
from rtbeam.beam.weights import Superdirective, WeightRule, delay_and_sum
from rtbeam.errors import unknown
from rtbeam.stft import Framing

FADE_SECONDS = 0.04

BEAMS: dict[str, Callable[[Real, Real, float], WeightRule]] = {
    "fixed": lambda positions, frequencies, speed: Superdirective(
        acoustics.diffuse_coherence(positions, frequencies, speed=speed)
    ),
    "delay-and-sum": lambda *_: delay_and_sum,
}
DEFAULT_BEAM = "fixed"


class SteeredBeam:
    """Applies h^H x, and fades from one set of weights to the next so that nothing clicks.

    Until it has a direction it passes the microphone nearest the centroid.
    """

    def __init__(self, kind: str, array: MicArray, framing: Framing, speed: float) -> None:
        self._positions, self._frequencies, self._speed = array.centred, framing.frequencies, speed
        self._fade_frames = round(FADE_SECONDS * framing.rate / framing.hop)
        self.look: Direction | None = None
        self.weights: Complex = np.zeros((len(self._frequencies), len(array)), complex)
        self.weights[:, np.linalg.norm(array.centred, axis=1).argmin()] = 1
        # Both are conj(weights) as (mic, bin). The filter in use is target + share * offset.
        self._target = self._offset = self.weights.T.astype(np.complex64, order="C")
        self._frames_left = 0
        self._running = False
        self.switch(kind)

    def switch(self, kind: str) -> None:
        """Change to another kind of beam, in the same direction."""
        if kind not in BEAMS:
            raise unknown("beam", kind, BEAMS)
        self._rule = BEAMS[kind](self._positions, self._frequencies, self._speed)
        if self.look is None:
            self.weights_for(np.array([1.0, 0, 0]))  # compiles now, before any audio waits
        else:
            self.steer(self.look)

    def steer(self, direction: Direction) -> None:
        self.look, self.weights = direction, self.weights_for(direction)
        current = self._target + self._frames_left / self._fade_frames * self._offset
        self._target = self.weights.T.conj().astype(np.complex64, order="C")
        self._offset = current - self._target
        self._frames_left = self._fade_frames if self._running else 0

    def weights_for(self, direction: Direction) -> Complex:
        """Return the weights (frequency, mic) that the beam would use for a direction."""
        return self._rule(
            acoustics.steering_vector(
                self._positions, self._frequencies, direction, speed=self._speed
            )
        )

    def apply(self, spectra: Spectra) -> NDArray[np.complex64]:
        """Return the beam's spectra (frame, bin)."""
        beam: NDArray[np.complex64] = (spectra * self._target).sum(axis=1)
        if fading := min(self._frames_left, len(spectra)):
            share = (self._frames_left - 1 - np.arange(fading)) / self._fade_frames
            beam[:fading] += share[:, None] * (spectra[:fading] * self._offset).sum(axis=1)
            self._frames_left -= fading
        self._running |= len(spectra) > 0
        return beam
