"""Refusing an argument of the wrong type before it fails somewhere deep."""

import reprlib
from collections.abc import Iterable
from os import PathLike
from typing import Any

from rtbeam.errors import RtbeamError


def check_type(name: str, value: object, kinds: Any, wanted: str) -> None:
    """`kinds` is as for isinstance, and `wanted` says it in words. True is not taken for 1."""
    if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
        raise RtbeamError(f"{name} must be {wanted}, not {reprlib.repr(value)}")


def check_each(name: str, values: object, kinds: Any, wanted: str) -> list[Any]:
    """Return the items of a list, or of any other iterable but text."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise RtbeamError(f"{name} must be a list, not {reprlib.repr(values)}")
    items = list(values)
    for item in items:
        check_type(f"each of {name}", item, kinds, wanted)
    return items


def check_paths(**paths: object) -> None:
    """Each may also be None."""
    for name, path in paths.items():
        check_type(name, path, str | PathLike | None, "a path")


def check_functions(**functions: object) -> None:
    """Each may also be None."""
    for name, function in functions.items():
        if not (function is None or callable(function)):
            raise RtbeamError(f"{name} must be a function, not {reprlib.repr(function)}")
