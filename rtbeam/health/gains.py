"""Telling the microphones' gains from the level differences that a near talker causes.

A source at a mean distance r is louder by -20 log10(1 + d / r) dB at a microphone whose path is d
longer than the mean. Reverberation evens that out, as a larger r would. So r is fitted to the
levels of each place, and only what no plausible r explains is taken for a gain.
"""

from dataclasses import replace

import numpy as np

from rtbeam.array.geometry import MAX_GAIN_DB
from rtbeam.axes import Real
from rtbeam.health.findings import Survey
from rtbeam.health.sounds import Places
from rtbeam.health.wavefronts import NEAREST, most_curvature

FAULT_DB = 2.5  # sound microphones are made to within 1 dB either way
LONE_DB = 25.0
PLAUSIBLE_DB = 1.0  # by which the summed residuals of a distance may exceed the least
# Echoes raise and lower the level from spot to spot: the error of one place, and more per metre.
ERROR_DB, ERROR_DB_PER_METRE = 0.7, 2.0


def check_gains(result: Survey, places: Places) -> bool:
    """Report and store the gains that are proven. Return False if most channels seem dead."""
    array = result.array
    fitted, least = _fit(places)
    agree = (np.sign(least) == np.sign(np.median(least, axis=0))).mean(axis=0) > 0.7
    gains, proven = np.median(fitted, axis=0), abs(np.median(least, axis=0)) * agree
    span = np.ptp(places.paths, axis=1).max() if places.is_located else array.aperture
    error = (ERROR_DB + ERROR_DB_PER_METRE * max(span, array.aperture)) / np.sqrt(len(places))
    if not places.is_located:
        error += 20 * np.log10(1 + array.aperture / NEAREST)
    if (lead := np.diff(np.sort(gains))[-1]) > LONE_DB:
        loud = array.channel_numbers[gains.argmax()]
        result.problems.append(f"channel {loud} is {lead:.0f} dB over the rest; are they dead?")
        return False
    faulty = (abs(gains) > FAULT_DB) & (proven > FAULT_DB / 2 + error)
    for mic in np.flatnonzero(faulty):
        more = "louder" if gains[mic] > 0 else "quieter"
        result.problems.append(
            f"channel {array.channel_numbers[mic]} is {abs(gains[mic]):.1f} dB {more} than the rest"
        )
    if (abs(gains[~faulty]) > FAULT_DB).any() or error > FAULT_DB:
        result.doubts.append(
            "cannot tell the gains from the effect of where the sound was; talk from more places"
        )
    elif not faulty.any():
        result.notes.append(f"the gains lie within {np.ptp(gains):.1f} dB of each other")
    if (stored := faulty | (proven > error) & (len(places) > 1)).any():
        total = (gains * stored + (array.gains_db or 0)).clip(-MAX_GAIN_DB, MAX_GAIN_DB)
        result.array = replace(array, gains_db=tuple((total.round(2) + 0.0).tolist()))
    return True


def _fit(places: Places) -> tuple[Real, Real]:
    """Return the gains (place, mic) at the best distance, and the least at a plausible one."""
    nearness = np.linspace(0, 2, 41)[:, None, None] * most_curvature(places.paths)  # 1 / r
    gains = places.levels + 20 * np.log10(1 + nearness * places.paths)
    # Of a pair, the first is the reference.
    gains -= np.median(gains[..., : 1 if gains.shape[-1] == 2 else None], axis=-1, keepdims=True)
    costs = abs(gains).sum(axis=-1, keepdims=True)
    plausible = np.where(costs <= costs.min(axis=0) + PLAUSIBLE_DB, gains, np.nan)
    best = np.take_along_axis(gains, costs.argmin(axis=0)[None], axis=0)[0]
    return best, np.clip(0, np.nanmin(plausible, axis=0), np.nanmax(plausible, axis=0))
