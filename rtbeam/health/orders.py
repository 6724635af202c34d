"""Searching the orders of an array's channels.

In an order (mic,), channel n carries the microphone at `positions[order[n]]`.
"""

from collections.abc import Callable

import numpy as np

from rtbeam.array import MicArray
from rtbeam.axes import Indices, Real

SAME_METRES = 0.001  # distances that differ by less cannot be told apart by sound


def swaps(order: Indices) -> Indices:
    """Return (swap, mic): every order that has two channels exchanged."""
    first, second = np.triu_indices(len(order), 1)
    orders, rows = np.tile(order, (len(first), 1)), np.arange(len(first))
    orders[rows, first], orders[rows, second] = order[second], order[first]
    return orders


def descend(order: Indices, cost: Callable[[Indices], Real]) -> Indices:
    """Make the best swap until none lowers the cost (2-opt)."""
    least = cost(order)
    for _ in range(2 * len(order)):
        costs = cost(orders := swaps(order))
        if costs.min() >= least:
            break
        order, least = orders[costs.argmin()], costs.min()
    return order


def symmetries(array: MicArray) -> Indices:
    """Return (symmetry, mic): the orders that only turn or mirror the array."""
    distances, orders = array.distances, np.zeros((1, 0), int)
    tolerance = min(SAME_METRES, np.sort(distances)[:, 1].min() / 4)
    for mic in range(len(array)):
        fits = (abs(distances[orders] - distances[:mic, mic, None]) < tolerance).all(axis=1)
        rows, choices = np.nonzero(fits)
        orders = np.c_[orders[rows], choices]
    return orders


def plainest(order: Indices, equivalents: Indices) -> Indices:
    """Return the turn or mirror image of an order that moves the fewest channels."""
    orders = equivalents[:, order]
    ranks = np.lexsort([*orders.T[::-1], (orders != np.arange(len(order))).sum(axis=1)])
    return np.asarray(orders[ranks[0]])
