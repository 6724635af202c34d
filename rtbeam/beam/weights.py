"""Closed-form beam weights (frequency, mic), each with a response of 1 in the look direction."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from rtbeam import acoustics
from rtbeam.axes import Complex, Real
from rtbeam.jit import kernel

# Less loading gains directivity on paper and loses it to the mismatch of real microphones.
LEAST_LOADING = 0.03
MIN_WNG_DB = -10.0

WeightRule: TypeAlias = Callable[[Complex], Complex]
"""Gives the weights for a steering vector."""


def delay_and_sum(steering: Complex) -> Complex:
    """Return d / M, the weights with the highest white noise gain."""
    weights: Complex = steering / steering.shape[-1]
    return weights


class Superdirective:
    """Gives h ~ (Gamma + loading I)^-1 d, with the least loading that keeps a WNG floor.

    Gamma is diagonalised once, so a new direction costs two matrix-vector products a bin.
    """

    def __init__(
        self, coherence: Real, *, loading: float = LEAST_LOADING, min_wng_db: float = MIN_WNG_DB
    ) -> None:
        self._values, self._vectors = np.linalg.eigh(coherence)
        self._loading, self._min_wng = loading, 10 ** (min_wng_db / 10)

    def __call__(self, steering: Complex) -> Complex:
        modes = _times(self._vectors.mT, steering)
        energy = modes.real**2 + modes.imag**2
        loading = loading_for_wng(self._values, energy, self._loading, self._min_wng)
        weights = _times(self._vectors, modes / (self._values + loading[:, None]))
        scaled: Complex = acoustics.distortionless(weights, steering)
        return scaled


def _times(matrices: Real, vectors: Complex) -> Complex:
    """Multiply real matrices into complex vectors without making the matrices complex."""
    pairs = np.ascontiguousarray(vectors, np.complex128)[..., None].view(np.float64)
    product: Complex = (matrices @ pairs).view(np.complex128)[..., 0]
    return product


@kernel
def loading_for_wng(values: Real, energy: Real, least: float, min_wng: float) -> Real:
    """Return per bin the least loading, from `least` up, that reaches `min_wng`.

    `values` are Gamma's eigenvalues and `energy` is |d|^2 in its eigenbasis, both (bin, mode).
    WNG rises with the loading, so bisection finds it.
    """
    loading = np.empty(len(values))
    for b in range(len(values)):
        low, high, trial = least, 1e6, least
        for _ in range(32):
            gain = norm = 0.0
            for mode in range(values.shape[1]):
                inverse = 1 / (values[b, mode] + trial)
                gain += energy[b, mode] * inverse
                norm += energy[b, mode] * inverse * inverse
            if gain * gain >= min_wng * norm:
                high = trial
            else:
                low = trial
            if high == low:
                break
            trial = np.sqrt(low * high)
        loading[b] = high
    return loading
