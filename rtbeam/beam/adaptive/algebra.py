"""Complex linear algebra on planar arrays, with a separate problem in each bin."""

import numpy as np
from numpy import float32

from rtbeam.axes import Complex, Real
from rtbeam.jit import inlined, kernel

TINY = 1e-30  # keeps powers away from zero
SMALL = 1e-12  # keeps fading sums away from slow denormal numbers


@inlined
def add_product(total: Real, first: Real, second: Real, sign: float, conjugate: float) -> None:
    """Add sign * first * second, all (2, bin). `conjugate` is 1, or -1 to conjugate the second."""
    plus, turn = float32(sign), float32(sign * conjugate)
    for b in range(total.shape[1]):
        real, imag = plus * second[0, b], turn * second[1, b]
        one, other = first[0, b], first[1, b]
        total[0, b] += one * real - other * imag
        total[1, b] += one * imag + other * real


@inlined
def add_power(power: Real, values: Real, share: float) -> None:
    for b in range(len(power)):
        power[b] += float32(share) * (values[0, b] ** 2 + values[1, b] ** 2)


@inlined
def add_residue(power: Real, values: Real, first: Real, second: Real, share: float) -> None:
    """Add share * |values - first * second|^2."""
    for b in range(len(power)):
        real = values[0, b] - first[0, b] * second[0, b] + first[1, b] * second[1, b]
        imag = values[1, b] - first[0, b] * second[1, b] - first[1, b] * second[0, b]
        power[b] += float32(share) * (real * real + imag * imag)


@inlined
def split(values: Complex, bins: int, parts: Real) -> None:
    """Fill the first bins of (2, bin) from complex values."""
    for b in range(bins):
        parts[0, b], parts[1, b] = values[b].real, values[b].imag


@kernel
def copy(target: Real, source: Real) -> None:
    """Numba's own assignment of slices is several times slower."""
    into, values = target.reshape(-1), source.reshape(-1)
    for index in range(len(into)):
        into[index] = values[index]


@kernel
def accumulate(sums: Real, kept: float, rows: Real, weights: Real) -> None:
    """Fade sums (row, column), and add weight * row_i * conj(row_j) for j <= i over the frames.

    `rows` are (frame, row) and `weights` (frame, bin), for an even number of frames. With fewer
    columns than rows, the square on top is a covariance and the rest are right-hand sides.
    """
    bins, keep = sums.shape[-1], float32(kept)
    weighted = np.empty((len(rows), 2, bins), float32)
    for i in range(sums.shape[0]):
        for frame in range(len(rows)):
            for part in range(2):
                for b in range(bins):
                    weighted[frame, part, b] = weights[frame, b] * rows[frame, i, part, b]
        for j in range(min(i + 1, sums.shape[1])):
            total = sums[i, j]
            for part in range(2):
                for b in range(bins):
                    total[part, b] = keep * total[part, b] + float32(SMALL)
            for frame in range(0, len(rows), 2):
                p, q, r, s = (
                    weighted[frame],
                    rows[frame, j],
                    weighted[frame + 1],
                    rows[frame + 1, j],
                )
                for b in range(bins):
                    real = (
                        p[0, b] * q[0, b]
                        + p[1, b] * q[1, b]
                        + r[0, b] * s[0, b]
                        + r[1, b] * s[1, b]
                    )
                    imag = (
                        p[1, b] * q[0, b]
                        - p[0, b] * q[1, b]
                        + r[1, b] * s[0, b]
                        - r[0, b] * s[1, b]
                    )
                    total[0, b] += real
                    total[1, b] += imag


@kernel
def solve(sums: Real) -> None:
    """With A the square on top, replace each row r below it by r A^-1.

    It reads the lower half of A, goes by Cholesky's method and leaves the factor there.
    """
    size, bins = sums.shape[1], sums.shape[-1]
    inverse = np.empty((size, bins), float32)
    for i in range(len(sums)):
        for j in range(min(i + 1, size)):
            entry = sums[i, j]
            if i == j:  # rounding must not take a pivot to zero
                for b in range(bins):
                    inverse[j, b] = float32(1e-6) * entry[0, b]
            for k in range(j):
                add_product(entry, sums[i, k], sums[j, k], -1, -1)
            if i == j:
                for b in range(bins):
                    inverse[j, b] = float32(1) / np.sqrt(max(entry[0, b], inverse[j, b]))
            _scale(entry, inverse[j])
    for i in range(size, len(sums)):
        for j in range(size - 1, -1, -1):
            for k in range(j + 1, size):
                add_product(sums[i, j], sums[i, k], sums[k, j], -1, 1)
            _scale(sums[i, j], inverse[j])


@inlined
def _scale(values: Real, factors: Real) -> None:
    for part in range(2):
        for b in range(len(factors)):
            values[part, b] *= factors[b]


@kernel
def mean_diagonal(sums: Real) -> Real:
    """Return (bin,) for the square on top."""
    mean = np.zeros(sums.shape[-1], float32)
    for i in range(sums.shape[1]):
        for b in range(len(mean)):
            mean[b] += sums[i, i, 0, b] / float32(sums.shape[1])
    return mean


def planar(values: Complex, bins: int) -> Real:
    """Return (..., 2, bin) from complex values (..., bin), cut or padded with zeros to `bins`."""
    parts = np.zeros((*values.shape[:-1], 2, bins), float32)
    kept = values[..., :bins]
    parts[..., 0, : kept.shape[-1]], parts[..., 1, : kept.shape[-1]] = kept.real, kept.imag
    return parts
