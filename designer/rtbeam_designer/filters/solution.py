"""What every design method returns."""

from dataclasses import dataclass, field

from rtbeam.axes import Complex, Real


@dataclass(frozen=True)
class Stage:
    """A search after so many steps. The gains are (frequency,) in dB, for the first look."""

    step: int
    directivity: Real
    wng: Real


@dataclass(frozen=True)
class Solution:
    positions: Real
    weights: Complex
    """(look, frequency, mic), with their phase from the origin."""
    history: list[Stage] = field(default_factory=list)
