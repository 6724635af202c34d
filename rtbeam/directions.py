"""Directions as unit vectors, and as the azimuth and elevation in degrees that users see."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rtbeam.axes import Direction, Real


def from_angles(azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> Real:
    """Return unit vectors (..., 3). Azimuth turns from +x to +y; elevation rises towards +z."""
    turn, rise = np.broadcast_arrays(np.radians(azimuth), np.radians(elevation))
    return np.stack([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)], -1)


def to_angles(direction: Direction | Sequence[float]) -> tuple[float, float]:
    """Return azimuth (0 to under 360) and elevation (-90 to 90), to a hundredth of a degree."""
    x, y, z = direction
    azimuth, elevation = math.atan2(y, x), math.atan2(z, math.hypot(x, y))
    # Adding zero turns -0.0 into 0.0.
    return round(math.degrees(azimuth) % 360, 2) % 360, round(math.degrees(elevation), 2) + 0.0


def unit(vector: Real) -> Direction:
    """Return the vector (3,) scaled to length 1."""
    return vector / math.sqrt(vector @ vector)


def degrees_between(first: Direction, second: Direction) -> float:
    """Return the angle between two directions."""
    return math.degrees(math.acos(max(-1.0, min(1.0, float(first @ second)))))


def turn_between(start: float, end: float) -> float:
    """Return the shorter way from one azimuth to another, in degrees counter-clockwise."""
    return (end - start + 180) % 360 - 180


def around(azimuth: float, elevation: float, turns: ArrayLike) -> Real:
    """Return directions (turn, 3) on the great circle that leaves a direction sideways."""
    angles = np.radians(turns)[:, None]
    ahead, left = from_angles(azimuth, elevation), from_angles(azimuth + 90)
    return np.asarray(np.cos(angles) * ahead + np.sin(angles) * left)


def even_sphere(count: int) -> Real:
    """Return directions (count, 3) on a Fibonacci spiral, each standing for an equal area."""
    index = np.arange(count)
    height = 1 - (2 * index + 1) / count
    return from_angles(index * 180 * (3 - math.sqrt(5)), np.degrees(np.arcsin(height)))
