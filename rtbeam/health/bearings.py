"""Finding a turn or a mirror image of an array, from a sound in front and one on the left."""

from dataclasses import replace

import numpy as np

from rtbeam.array import MicArray
from rtbeam.axes import Direction, Real

TURN_STEP = 15  # degrees; people place themselves no more exactly
UNCLEAR = "the two sounds were not a quarter turn apart; try again, a metre away and level"


def sides(array: MicArray) -> tuple[Direction, Direction]:
    """Return the array's front and its own left: +x and +y, unless it faces sideways."""
    facing = array.facing
    front = facing if facing is not None and abs(facing[2]) < 0.7 else np.array([1.0, 0, 0])
    return front, np.cross([0, 0, 1.0], front)


def orient(array: MicArray, ahead: Real, aside: Real) -> tuple[MicArray | None, str]:
    """Take the directions heard, along the axes seen. Return the right array, and why.

    That is the same array if it was right, and None if the sounds do not tell.
    """
    front, left = sides(array)
    if array.facing is front:
        across = float((aside - ahead) @ left)
        if abs(across) < 0.4:
            return None, UNCLEAR
        mirrored, turn = across < 0, 0
    else:
        first, second = (complex(*wave[:2]) for wave in (ahead, aside))
        between = np.angle(second * first.conjugate(), deg=True)
        if not 50 < abs(between) < 130:
            return None, UNCLEAR
        if mirrored := bool(between < 0):
            first, second = first.conjugate(), second.conjugate()
        heard = np.angle(first / abs(first) - 1j * second / abs(second), deg=True)
        turn = -TURN_STEP * round(heard / TURN_STEP)
    if not (mirrored or turn):
        return array, "front and left are where the geometry says"
    flip = np.eye(3) - mirrored * 2 * np.outer(left, left) / (left @ left)
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    change = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ flip
    found = ["mirrored"] * mirrored + [f"turned by {turn} degrees"] * bool(turn)
    fixed = replace(array, positions=array.positions @ change.T, design=None)
    return fixed, f"against its geometry, the array is {' and '.join(found)}"
