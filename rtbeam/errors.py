"""The error that a user can act on."""

import reprlib
from collections.abc import Iterable
from difflib import get_close_matches
from types import UnionType
from typing import Any, get_args


class RtbeamError(Exception):
    """Bad input or an unusable device. The message names the thing, the cause and the way out."""


def unknown(kind: str, name: str, known: Iterable[str]) -> RtbeamError:
    """Return the error for a name that is none of the known ones."""
    names = list(known)
    guess = "".join(f' (did you mean "{near}"?)' for near in get_close_matches(name, names, n=1))
    return RtbeamError(f'there is no {kind} "{name}"{guess}; choose from {", ".join(names)}')


def check_type(name: str, value: Any, kinds: type | UnionType, wanted: str) -> None:
    """Refuse an argument of another type. True and False are no numbers, but NumPy's are."""
    plain = value.item() if getattr(value, "shape", None) == () else value
    is_flag = isinstance(plain, bool) and bool not in (get_args(kinds) or [kinds])
    if is_flag or not isinstance(plain, kinds):
        raise RtbeamError(f"{name} must be {wanted}, not {reprlib.repr(value)}")


def explain(error: RtbeamError | OSError) -> str:
    """Return the error as one line for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
