"""A design's filters, carried to the pipeline's bins and to the directions between its looks."""

import numpy as np

from rtbeam import acoustics
from rtbeam.array import MicArray
from rtbeam.axes import Complex, Direction, Real
from rtbeam.beam.weights import Superdirective
from rtbeam.design import Design
from rtbeam.directions import from_angles
from rtbeam.errors import RtbeamError

SAME_PLACE_METRES = 0.0001
# Outside its band a design holds for as far as a frame smears a frequency, and then fades to the
# fixed beam over a third of an octave.
SMEAR_HZ, BAND_FADE = 60.0, 2 ** (1 / 3)
# It also does so as the direction leaves the nearest look, from about 15 to 30 degrees away.
NEAR_CHORD, FAR_CHORD = 0.27, 0.52


class DesignedBank:
    """Gives the weights for any direction, each with a response of exactly 1 to it.

    With the look delay removed, filters change slowly with frequency and direction. They are
    interpolated in that form, and then get the delay of the direction that is asked for.
    """

    def __init__(self, design: Design, array: MicArray, frequencies: Real, speed: float) -> None:
        check_fit(design, array)
        self.design, self._span = design, array.span
        self.looks = from_angles(*design.looks.T)
        steering = acoustics.steering_vector(
            design.positions, design.frequencies, self.looks, speed=design.speed
        )
        if (abs(acoustics.response(design.weights, steering)) < 1e-3).any():
            raise RtbeamError(f"{design.name} has filters that do not pass their look direction")
        self._aligned = acoustics.distortionless(design.weights, steering) * steering.conj()
        grid = design.frequencies
        place = np.interp(frequencies, grid, np.arange(len(grid)))
        self._below, self._above = np.floor(place).astype(int), np.ceil(place).astype(int)
        self._between = (place - self._below)[:, None]
        low, high = max(grid[0] - SMEAR_HZ, 1.0), grid[-1] + SMEAR_HZ
        edges = [max(0, low / BAND_FADE - SMEAR_HZ), low, high, high * BAND_FADE + SMEAR_HZ]
        self._in_band = np.interp(frequencies, edges, [0, 1, 1, 0])[:, None]
        coherence = acoustics.diffuse_coherence(array.centred, frequencies, speed=speed)
        self._fixed = Superdirective(coherence)

    def nearest(self, direction: Direction) -> tuple[int, float]:
        """Return the nearest look, and how far it is along the axes that the array observes."""
        chords = np.linalg.norm((self.looks - direction) @ self._span.T, axis=1)
        return int(chords.argmin()), float(chords.min())

    def aim(self, direction: Direction) -> Direction:
        """Return where to point. Turning a filter would move its nulls, so those snap to a look."""
        snaps = len(self.looks) == 1 or len(self.design.nulls)
        return np.asarray(self.looks[self.nearest(direction)[0]]) if snaps else direction

    def __call__(self, direction: Direction, steering: Complex) -> Complex:
        look, chord = self.nearest(direction)
        below, above = self._aligned[look, self._below], self._aligned[look, self._above]
        share = self._in_band * np.interp(chord, [NEAR_CHORD, FAR_CHORD], [1, 0])
        designed = (below + self._between * (above - below)) * steering
        weights: Complex = share * designed + (1 - share) * self._fixed(steering)
        return weights


def check_fit(design: Design, array: MicArray) -> None:
    if len(design.positions) != len(array):
        raise RtbeamError(
            f'{design.name} is for {len(design.positions)} microphones, but "{array.name}" has '
            f"{len(array)}"
        )
    moves = np.linalg.norm(design.positions - design.positions.mean(axis=0) - array.centred, axis=1)
    if moves.max() > SAME_PLACE_METRES:
        raise RtbeamError(
            f"{design.name} is for another array: microphone {moves.argmax() + 1} of "
            f'"{array.name}" is {moves.max() * 1000:.1f} mm from its place in the design'
        )
