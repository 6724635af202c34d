"""What to add to the fixed beam so that less interference is left, and the target is unchanged.

With y the fixed beam and x the microphones, the output is y + g.x. The weights g minimise its power
where the network hears no target, plus a loading that keeps them small, subject to g.a = 0. Here a
is the target's own transfer function relative to y, echoes and mismatch included. It starts as the
steering vector, and is learnt where the network hears the target.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from rtbeam.axes import Real
from rtbeam.beam.adaptive.algebra import (
    SMALL,
    TINY,
    accumulate,
    add_product,
    copy,
    mean_diagonal,
    solve,
)
from rtbeam.beam.adaptive.dereverb import BINS, BLOCK
from rtbeam.jit import kernel

MOST_MICS = 16
# These were chosen on simulated rooms. What a block keeps of the last: about 2 s and 3 s.
NOISE_KEPT, TARGET_KEPT = 0.92, 0.95
STEERING_WORTH = 3.0  # in frames of clean target
# The loading is diffuse and white noise, as shares of the noise heard. The first fades with time.
FIRST_LOADING, DIFFUSE_LOADING, WHITE_LOADING = 1.2, 0.01, 0.001


class Canceller(NamedTuple):
    """Its arrays are planar, apart from the last three."""

    weights: Real
    transfer: Real
    noise: Real
    """(mic + 1, mic): the covariance of x, and below it that of y with x."""
    target: Real
    """(mic + 1,): the covariance of x and y with y."""
    rows: Real
    """(frame, mic + 1): x and y in every second frame of this block."""
    powers: Real
    """(frame, 2, bin): in those frames, the output's power and the microphones' usual one."""
    masks: Real
    """(frame, bin): and the target's share of the power."""
    usual: Real

    @classmethod
    def blank(cls, steering: Real) -> "Canceller":
        def zeros(*shape: int) -> Real:
            return np.zeros((*shape, BINS), float32)

        mics, half = len(steering), BLOCK // 2
        sums = zeros(mics + 1, mics, 2), zeros(mics + 1, 2)
        block = zeros(half, mics + 1, 2), zeros(half, 2), zeros(half)
        return cls(zeros(mics, 2), steering.copy(), *sums, *block, zeros())


@kernel
def learn(state: Canceller, blocks: int, steering: Real, coherence: Real) -> None:
    """Take in the block that has just ended, the last of so many, and find new weights."""
    _add_block(state)
    mics, noise, target = len(steering), state.noise, state.target
    system, level = np.empty((mics + 2, mics, 2, BINS), float32), mean_diagonal(noise)
    copy(system[: mics + 1], noise)
    diffuse = float32(DIFFUSE_LOADING + FIRST_LOADING / blocks)
    for i in range(mics):
        for j in range(i + 1):
            white = float32((i == j) * (WHITE_LOADING + 0.03 * FIRST_LOADING / blocks))
            for b in range(BINS):
                system[i, j, 0, b] += (level[b] + float32(1e-3)) * (
                    diffuse * coherence[i, j, b] + white
                )
        for part in range(2):
            sign, prior = float32(1 - 2 * part), float32(STEERING_WORTH)
            for b in range(BINS):
                value = (target[i, part, b] + prior * steering[i, part, b]) / (
                    target[mics, 0, b] + prior
                )
                state.transfer[i, part, b], system[mics + 1, i, part, b] = value, sign * value
    solve(system)
    _constrain(system[mics], system[mics + 1], state.transfer, state.weights)


@kernel
def _add_block(state: Canceller) -> None:
    """A frame counts by its amplitude and not its power, so that no loud one rules the sums."""
    rows, target = state.rows, state.target.reshape(-1)
    counts, scaled = np.empty((len(rows), BINS), float32), np.empty((2, BINS), float32)
    unit = np.empty(BINS, float32)
    for index in range(len(target)):
        target[index] = float32(TARGET_KEPT) * target[index] + float32(SMALL)
    for frame in range(len(rows)):
        beam, mask, (output, usual) = rows[frame, -1], state.masks[frame], state.powers[frame]
        for b in range(BINS):
            unit[b] = float32(1) / (usual[b] + float32(TINY))
        for b in range(BINS):
            loud = np.sqrt(output[b] * unit[b] + float32(0.01))
            counts[frame, b] = (float32(1.03) - mask[b]) ** 2 / loud * unit[b]
        for b in range(BINS):
            loud = np.sqrt((beam[0, b] ** 2 + beam[1, b] ** 2) * unit[b] + float32(0.3))
            count = mask[b] ** 3 / loud * unit[b]
            scaled[0, b], scaled[1, b] = count * beam[0, b], count * beam[1, b]
        for row in range(rows.shape[1]):
            add_product(state.target[row], rows[frame, row], scaled, 1, -1)
    accumulate(state.noise, NOISE_KEPT, rows, counts)


@kernel
def _constrain(free: Real, towards: Real, transfer: Real, weights: Real) -> None:
    """Fill g = -p + q (p.a) / (q.a), where p is the best predictor of y, and q = a^H A^-1."""
    leak, gain = np.zeros((2, BINS), float32), np.zeros((2, BINS), float32)
    for mic in range(len(weights)):
        add_product(leak, free[mic], transfer[mic], 1, 1)
        add_product(gain, towards[mic], transfer[mic], 1, 1)
    for part in range(2):
        for b in range(BINS):
            leak[part, b] /= gain[0, b] + float32(SMALL)
    for mic in range(len(weights)):
        for part in range(2):
            for b in range(BINS):
                weights[mic, part, b] = -free[mic, part, b]
        add_product(weights[mic], towards[mic], leak, 1, 1)


@kernel
def turn(state: Canceller, old: Real, new: Real) -> None:
    """Move what was learnt of the target along with its steering vector."""
    for mic in range(len(old)):
        change = np.zeros((2, BINS), float32)
        add_product(change, new[mic], old[mic], 1, -1)
        for vector in (state.target[mic], state.transfer[mic]):
            before = vector.copy()
            vector[:] = 0
            add_product(vector, before, change, 1, 1)
