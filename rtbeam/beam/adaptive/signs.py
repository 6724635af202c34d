"""What the network is told of each band of each frame: ratios of powers, so no level matters."""

import numpy as np
from numpy import float32

from rtbeam.axes import Real
from rtbeam.beam.adaptive.algebra import TINY
from rtbeam.beam.adaptive.dereverb import BLOCK
from rtbeam.jit import inlined, kernel

BANDS, SINGLES = 64, 39  # the bands up to 1.2 kHz are single bins, which part a voice's harmonics
EDGES = np.r_[:SINGLES, 39:49:2, 49, 52, 55, 59, 63, 67, 72, 78, 85, 92, 100, 109, 119, 130, 142]
EDGES = np.r_[EDGES, 157, 172, 190, 209, 231, 256]
BAND_OF_BIN = np.repeat(np.arange(BANDS), np.diff(EDGES))

# The powers: of the adaptive beam, the fixed beam and their difference; of the microphones as they
# came and dried; and of what is left of those without the look direction's wave, or the target's.
ADAPTED, FIXED, CHANGE, RAW, DRIED, ASIDE, UNLIKE, POWERS = range(8)
# The fading means: of the adaptive beam, and of the dried microphones and the two remainders; its
# level over seconds; and the noise in it as of the last block, with the two sums that give it.
# Last, how often of late it held a tone from the look direction.
RECENT, RECENT_DRIED, RECENT_ASIDE, RECENT_UNLIKE, LEVEL = range(5)
NOISE, NOISE_SUM, NOISE_COUNT, TONAL, MEANS = range(5, 10)
SIGNS = 13  # of which the last two say what a diffuse field would give


@inlined
def pool(power: Real, bands: Real) -> None:
    """Fill (row, band) with the mean of each band's bins, from (row, bin)."""
    for row in range(len(power)):
        for band in range(SINGLES):
            bands[row, band] = power[row, band] + float32(TINY)
        for band in range(SINGLES, BANDS):
            total = float32(TINY)
            for b in range(EDGES[band], EDGES[band + 1]):
                total += power[row, np.uint64(b)]
            bands[row, band] = total / float32(EDGES[band + 1] - EDGES[band])


@inlined
def spread(bands: Real, bins: Real) -> None:
    """Give each bin its band's value."""
    for b in range(len(bins)):
        bins[b] = bands[np.uint64(BAND_OF_BIN[b])]


@inlined
def _ratio(above: Real, below: Real, ratio: Real) -> None:
    """Fill from 1e-7 to 1e4. The limit comes before the division, which could overflow."""
    for band in range(BANDS):
        least = max(float32(1e-4) * above[band], float32(TINY))
        ratio[band] = max(above[band] / max(below[band], least), float32(1e-7))


@kernel
def describe(bands: Real, age: int, diffuse: Real, means: Real, signs: Real) -> None:
    """Fill `signs` (sign, band) from the powers (power, band), and update the means."""
    adapted, dried, level = bands[ADAPTED], bands[DRIED], means[LEVEL]
    level[:] = level[0] + (bands[FIXED].mean() - level[0]) / float32(min(age + 1, 250))
    _ratio(adapted, level, signs[0])
    _ratio(adapted, bands[FIXED], signs[1])
    _ratio(bands[FIXED], bands[RAW], signs[2])
    _ratio(bands[ASIDE], dried, signs[3])
    _ratio(bands[UNLIKE], dried, signs[4])
    _ratio(dried, bands[RAW], signs[5])
    _ratio(bands[CHANGE], bands[FIXED], signs[6])
    _ratio(adapted, means[NOISE] if age >= BLOCK else adapted, signs[7])
    for mean, power in (
        (RECENT, ADAPTED),
        (RECENT_DRIED, DRIED),
        (RECENT_ASIDE, ASIDE),
        (RECENT_UNLIKE, UNLIKE),
    ):
        for band in range(BANDS):
            means[mean, band] += float32(0.2) * (bands[power, band] - means[mean, band])
    _ratio(adapted, means[RECENT], signs[8])
    _ratio(means[RECENT_ASIDE], means[RECENT_DRIED], signs[9])
    _ratio(means[RECENT_UNLIKE], means[RECENT_DRIED], signs[10])
    for row in range(2):
        for band in range(BANDS):
            signs[11 + row, band] = diffuse[row, band]


@inlined
def note_noise(adapted: Real, masks: Real, means: Real) -> None:
    """Take a frame's power and the target's share of it, both (band,)."""
    for band in range(BANDS):
        weight = (float32(1.02) - masks[band]) ** 2
        means[NOISE_SUM, band] = float32(0.99) * means[NOISE_SUM, band] + weight * adapted[band]
        means[NOISE_COUNT, band] = float32(0.99) * means[NOISE_COUNT, band] + weight


@inlined
def spare_tones(signs: Real, means: Real, advice: Real) -> None:
    """Change a frame's gain and blend so that a tone from the look direction is kept.

    Dereverberation removes any steady tone, and the network takes most for hum. So where that has
    removed nearly all, and the fixed beam passes it unchanged, the output is the fixed beam.
    """
    for band in range(BANDS):
        tonal = signs[5, band] < float32(0.25) and abs(signs[2, band] - float32(1)) < float32(0.25)
        means[TONAL, band] += float32(0.05) * (float32(tonal) + float32(1e-9) - means[TONAL, band])
        kept = min(max(float32(3) * means[TONAL, band] - float32(1.5), float32(0)), float32(1))
        advice[0, band] += kept * (float32(1) - advice[0, band])
        advice[1, band] -= kept * advice[1, band]


@kernel
def end_block(means: Real) -> None:
    """The network's advice counts only now, so it can be asked for any number of frames at once."""
    for band in range(BANDS):
        means[NOISE, band] = means[NOISE_SUM, band] / means[NOISE_COUNT, band]
