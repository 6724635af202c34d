"""Numba, with the settings that all inner loops share."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk. The inputs must be finite."""
    compiler = numba.njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
    return cast(Function, compiler(function))
