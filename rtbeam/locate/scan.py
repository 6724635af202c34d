"""What every localiser gives the tracker."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rtbeam.axes import Real
from rtbeam.locate.grid import Grid


@dataclass(frozen=True, slots=True)
class Scan:
    """The evidence at one step of the pipeline."""

    spectrum: Real
    """(direction,) on the localiser's grid: 1 for a lone plane wave, about 0 for none."""
    directions: Real
    """(peak, 3): the sources that stand out from the noise, strongest first."""
    strengths: Real
    """(peak,), on the scale of the spectrum."""


class Localiser(Protocol):
    grid: Grid
    file: Path | None
    """Where it was read from, if it is a trained one."""

    def scan(self, spectra: NDArray[np.complex64]) -> list[Scan]:
        """Return a scan for each step of spectra (step, frame, mic, bin)."""
