"""The direct sound of a point source, with its delay and 1/r loss exact at every sample."""

from functools import cache

import numpy as np

from rtbeam.axes import Audio, Real
from rtbeam.jit import kernel

HALF_TAPS = 24
PHASES = 2048  # delays are rounded to this part of a sample


def direct_sound(dry: Audio, first: int, places: Real, mics: Real, per_metre: float) -> Audio:
    """Return (sample, mic) for a source that each sample hears at `places` (sample, 3).

    `dry[first]` is emitted at the time of the first sample, and `dry` reaches HALF_TAPS past all
    that is needed. Sound takes `per_metre` samples to go a metre, and is unchanged at 1 m.
    """
    heard = np.empty((len(places), len(mics)), np.float32)
    _delay(dry, first, places, mics, per_metre, _interpolators(), heard)
    return heard


@cache
def _interpolators() -> Real:
    """(phase, tap): Kaiser-windowed sincs, flat to 92% of the Nyquist frequency."""
    offsets = np.arange(1 - HALF_TAPS, HALF_TAPS + 1) - np.linspace(0, 1, PHASES + 1)[:, None]
    window = np.i0(6 * np.sqrt(1 - (offsets / HALF_TAPS) ** 2)) / np.i0(6)
    taps: Real = (np.sinc(offsets) * window).astype(np.float32)
    return taps


@kernel
def _delay(
    dry: Audio, first: int, places: Real, mics: Real, per_metre: float, taps: Real, heard: Audio
) -> None:
    for sample in range(len(places)):
        for mic in range(len(mics)):
            squared = 0.0
            for axis in range(3):
                squared += (places[sample, axis] - mics[mic, axis]) ** 2
            distance = np.sqrt(squared)
            emitted = first + sample - distance * per_metre
            whole = int(emitted)
            row, stretch = taps[int((emitted - whole) * PHASES + 0.5)], dry[whole + 1 - HALF_TAPS :]
            total = np.float32(0)
            for tap in range(2 * HALF_TAPS):
                total += row[tap] * stretch[tap]
            heard[sample, mic] = total / distance
