"""Removing the reverberation that the past predicts (weighted prediction error, WPE).

It needs no direction, so all beams share it.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from rtbeam.array import MicArray
from rtbeam.axes import Indices, Real, Spectra
from rtbeam.beam.adaptive.algebra import (
    TINY,
    accumulate,
    add_power,
    add_product,
    copy,
    mean_diagonal,
    solve,
    split,
)
from rtbeam.beam.adaptive.leveller import Leveller
from rtbeam.jit import inlined, kernel

BINS = 256  # that adapt: up to 8 kHz
DRIED_BINS = 128  # above 4 kHz there is little reverberation to gain from
BLOCK = (
    20  # frames between new weights. Frames overlap, so every second one is enough to learn from.
)
DELAYS = 3, 5, 7, 9  # in frames; what comes sooner is part of the voice
MOST_MICS = 4  # whose past predicts
KEPT, LOADING, FIRST_LOADING = 0.98, 1e-3, 0.15  # per block; the last fades with their count
PAST = max(DELAYS)


class Dried(NamedTuple):
    """Some frames with less reverberation."""

    spectra: Spectra
    """As they came, but at even gains."""
    planar: Real
    """(frame, mic, 2, bin), dried."""
    power: Real
    """(frame, 2, bin): the mean over the microphones, as they came and dried."""


class Dereverberator:
    def __init__(self, array: MicArray) -> None:
        self._sources, mics = array.far_apart(MOST_MICS), len(array)
        taps = len(DELAYS) * len(self._sources)
        self._past = np.zeros((PAST + BLOCK, mics, 2, DRIED_BINS), float32)
        self._weights = np.zeros((BLOCK // 2 + 1, DRIED_BINS), float32)  # and the usual power
        self._sums = np.zeros((taps + mics, taps, 2, DRIED_BINS), float32)
        self._filters = np.zeros((mics, taps, 2, DRIED_BINS), float32)
        self._level, self._frames = Leveller(mics), 0

    def __call__(self, spectra: Spectra) -> Dried:
        state = self._past, self._weights, self._sums, self._filters
        spectra = self._level(spectra)
        planar, power = _dry(spectra, self._frames, self._sources, *state)
        self._frames += len(spectra)
        return Dried(spectra, planar, power)


@kernel
def _dry(
    spectra: Spectra,
    done: int,
    sources: Indices,
    past: Real,
    weights: Real,
    sums: Real,
    filters: Real,
) -> tuple[Real, Real]:
    frames, mics, bins = len(spectra), spectra.shape[1], min(spectra.shape[2], BINS)
    dried, power = np.zeros((frames, mics, 2, BINS), float32), np.zeros((frames, 2, BINS), float32)
    echo = np.empty((2, DRIED_BINS), float32)
    for frame in range(frames):
        blocks, place = divmod(done + frame, BLOCK)
        for mic in range(mics):
            now = dried[frame, mic]
            split(spectra[frame, mic], bins, now)
            add_power(power[frame, 0], now, 1 / mics)
            echo[:] = 0
            for tap in range(filters.shape[1]):
                delay, source = DELAYS[tap // len(sources)], sources[tap % len(sources)]
                add_product(echo, filters[mic, tap], past[PAST + place - delay, source], 1, 1)
            for part in range(2):
                for b in range(DRIED_BINS):
                    past[PAST + place, mic, part, b] = now[part, b]
                    now[part, b] -= echo[part, b]
            add_power(power[frame, 1], now, 1 / mics)
        if place % 2:
            _weigh(power[frame, 0], weights[-1], weights[place // 2])
        if place == BLOCK - 1:
            _learn(blocks, sources, past, weights[:-1], sums, filters)
    return dried, power


@inlined
def _weigh(power: Real, usual: Real, weights: Real) -> None:
    """Quiet moments count most: in them a room rings on with nothing new."""
    for b in range(DRIED_BINS):
        usual[b] += float32(0.02) * (power[b] + float32(TINY) - usual[b])
        weights[b] = (
            float32(1e-3) * usual[b] + float32(0.6) * power[b] + float32(0.2) * power[b + 1]
        )
    for b in range(DRIED_BINS - 1):
        weights[b + 1] += float32(0.2) * power[b]
    for b in range(DRIED_BINS):
        weights[b] = float32(1) / (weights[b] + float32(TINY))


@kernel
def _learn(
    blocks: int, sources: Indices, past: Real, weights: Real, sums: Real, filters: Real
) -> None:
    taps = sums.shape[1]
    rows = np.empty((BLOCK // 2, len(sums), 2, DRIED_BINS), float32)
    for frame in range(BLOCK // 2):
        for row in range(len(sums)):
            delay, mic = 0, row - taps
            if row < taps:
                delay, mic = DELAYS[row // len(sources)], sources[row % len(sources)]
            copy(rows[frame, row], past[PAST + 2 * frame + 1 - delay, mic])
    copy(past[:PAST], past[BLOCK:])
    _limit(weights, rows, len(sources))
    accumulate(sums, KEPT, rows, weights)
    if blocks % 2 and blocks > 6:
        return  # a room changes slowly
    system, level = sums.copy(), mean_diagonal(sums)
    loading = float32(LOADING + FIRST_LOADING / (blocks + 1))
    for tap in range(taps):
        for b in range(DRIED_BINS):
            system[tap, tap, 0, b] += loading * level[b] + float32(1e-3)
    solve(system)
    copy(filters, system[taps:])


@inlined
def _limit(weights: Real, rows: Real, sources: int) -> None:
    """Where a sound is cut off dead, one frame must not outweigh all that was learnt."""
    for frame in range(len(weights)):
        for tap in range(len(DELAYS)):
            values = rows[frame, tap * sources]
            for b in range(DRIED_BINS):
                power = values[0, b] ** 2 + values[1, b] ** 2
                weights[frame, b] /= max(float32(1), float32(1e-2) * power * weights[frame, b])
