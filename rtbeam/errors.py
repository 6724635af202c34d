"""The error that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class RtbeamError(Exception):
    """Bad input or an unusable device. The message names the thing, the cause and the way out."""


def unknown(kind: str, name: str, known: Iterable[str]) -> RtbeamError:
    """Return the error for a name that is none of the known ones."""
    names = list(known)
    guess = "".join(f' (did you mean "{near}"?)' for near in get_close_matches(name, names, n=1))
    return RtbeamError(f'there is no {kind} "{name}"{guess}; choose from {", ".join(names)}')


def explain(error: RtbeamError | OSError) -> str:
    """Return the error as one line for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
