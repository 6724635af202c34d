"""Fitting a spherical wave, from a source at any place, to differences of path.

Let p be the microphones' positions about their centroid, and r + d their distances from a source
at s, where the paths d have a mean of zero. Squaring |s - p| = r + d gives

    d = -w.p + k (|p|^2 - d^2) + constant,   |w|^2 = 1 - 4 k^2 mean(|p|^2 - d^2),

with w = s / r and k = 1 / 2r. That is linear in w and in the curvature k, which is 0 for a plane
wave. Paths are (..., mic), in metres.
"""

import numpy as np

from rtbeam.array import MicArray
from rtbeam.axes import Real

NEAREST = 0.15  # metres; the least r that is allowed for
_CURVATURE_STEPS = np.linspace(-0.01, 0.01, 9)  # in metres of the error that each adds
_MULTIPLIERS = np.geomspace(1e-4, 1e2, 25)


def most_curvature(paths: Real, nearest: float | Real = NEAREST) -> Real:
    """Return the largest k, as (..., 1). No microphone's distance may be negative."""
    return np.asarray(0.5 / np.maximum(nearest, -1.05 * paths.min(axis=-1, keepdims=True)))


class Wavefronts:
    """The waves that could cross an array."""

    def __init__(self, array: MicArray) -> None:
        modes, extents, axes = np.linalg.svd(array.centred, full_matrices=False)
        seen = len(array.span)
        self._modes, self._extents, self._axes = modes[:, :seen], extents[:seen], axes[:seen]
        self._squares = (array.centred**2).sum(axis=1)
        self.spare = len(array) - 1 - seen
        """How many paths are left over when a direction has been fitted."""

    def residuals(self, paths: Real, scale: float | Real = 1.0) -> Real:
        """Return what the best w and k leave of the paths, if w may have any length."""
        paths, bend, curvature = self._fit(paths / scale, scale)
        return np.asarray(scale * self._off_plane(paths - curvature * bend))

    def direction(self, paths: Real) -> Real:
        """Return w as (..., 3), along the axes that the array sees."""
        paths, bend, curvature = self._fit(paths, 1.0)
        return np.asarray((curvature * bend - paths) @ self._modes / self._extents @ self._axes)

    def squared_error(self, paths: Real, scale: float | Real, stretch: tuple[float, float]) -> Real:
        """Return the least sum of squared errors (...) on the array made `scale` times as large.

        Here w has its proper length, times any factor within `stretch`. Of a line or a plane,
        only a part of w is seen, which may be shorter.
        """
        paths, bend, curvature = self._fit(paths / scale, scale)
        # A curvature that fits a little worse may let the length fit much better.
        reach = np.linalg.norm(self._off_plane(bend), axis=-1, keepdims=True) * scale
        most = most_curvature(paths, NEAREST / scale)
        steps = _CURVATURE_STEPS / np.maximum(reach, _CURVATURE_STEPS[-1] / most)
        curvatures = (curvature + steps).clip(0, most)[..., None]
        planar = paths[..., None, :] - curvatures * bend[..., None, :]
        length = (1 - 4 * curvatures**2 * bend.mean(axis=-1)[..., None, None]).clip(0)
        errors = (self._off_plane(planar) ** 2).sum(axis=-1)
        errors += self._length_error(planar @ self._modes, length, stretch)
        return np.asarray((scale**2 * errors).min(axis=-1))

    def _length_error(self, parts: Real, length: Real, stretch: tuple[float, float]) -> Real:
        """Return the squared error added by holding |w|^2 to `length`, from its Lagrange dual."""
        powers = self._extents**2
        multipliers, factors = powers[0] * _MULTIPLIERS, np.full(len(_MULTIPLIERS), stretch[1])
        if len(powers) == 3:
            multipliers = np.r_[multipliers, -powers[2] * _MULTIPLIERS / (1 + _MULTIPLIERS)]
            factors = np.repeat(stretch[::-1], len(_MULTIPLIERS))
        shares = multipliers / (powers[:, None] + multipliers)
        dual = parts**2 @ shares - length * (multipliers * factors**2)
        return np.asarray(dual.max(axis=-1).clip(0))

    def _fit(self, paths: Real, scale: float | Real) -> tuple[Real, Real, Real]:
        """Return d, |p|^2 - d^2 and the best k."""
        paths = paths - paths.mean(axis=-1, keepdims=True)
        bend = self._squares - paths**2
        seen = self._off_plane(bend)
        best = np.vecdot(paths, seen) / (np.vecdot(seen, seen) + 1e-16)
        return paths, bend, best[..., None].clip(0, most_curvature(paths, NEAREST / scale))

    def _off_plane(self, paths: Real) -> Real:
        planar = paths.mean(axis=-1, keepdims=True) + paths @ self._modes @ self._modes.T
        return np.asarray(paths - planar)
