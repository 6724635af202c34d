"""What every localiser gives the tracker."""

from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rtbeam.axes import Real
from rtbeam.locate.grid import Grid


class Peak(NamedTuple):
    """A direction that stands out, as a unit vector on the side that the array reports."""

    x: float
    y: float
    z: float
    strength: float
    """On any scale, so long as the louder of two sources has more."""
    chance: float | None = None
    """That a source sounds there, from a localiser that itself weighs the past."""
    confidence: float = 0.0
    """With `chance`: that a report of it would be right."""
    speech: float = 0.0
    """With `chance`: that it is a voice."""


class Scan(NamedTuple):
    """The evidence at one step of the pipeline."""

    spectrum: Real
    """(direction,) on the localiser's grid: about 1 for a lone plane wave, and 0 for none."""
    peaks: list[Peak]

    @classmethod
    def of(cls, spectrum: Real, directions: Real, strengths: Real) -> "Scan":
        return cls(
            spectrum, [Peak(*row) for row in np.column_stack([directions, strengths]).tolist()]
        )


class Localiser(Protocol):
    grid: Grid
    file: Path | None
    """Where it was read from, if it is a trained one."""

    def scan(self, spectra: NDArray[np.complex64]) -> list[Scan]:
        """Return a scan for each step of spectra (step, frame, mic, bin)."""
