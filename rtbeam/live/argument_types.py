"""The types that the arguments of the live interface may have."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from rtbeam.array import MicArray
from rtbeam.design import Design
from rtbeam.errors import RtbeamError
from rtbeam.locate.sectors import Sector
from rtbeam.run import Files
from rtbeam.scene import Scene
from rtbeam.steering import Lock

Rule: TypeAlias = tuple[Any, str]
"""The types that fit, and the words for them."""

_FLAG: Rule = bool | np.bool_, "True or False"
_NAME: Rule = str | PathLike, "a name or a path"
_OUTPUT: Rule = str | PathLike | None, "a path"

SETUP: dict[str, Rule] = {
    "kind": (str, "a word"),
    "name": _NAME,
    "array": (str | PathLike | MicArray | None, "a name, a path or a MicArray"),
    "rate": (Integral | None, "a whole number of hertz"),
    "loop": _FLAG,
    "beam": (str | PathLike | Design | None, "a name, a path or a Design"),
    "steer": (Real | Iterable | Lock | None, "degrees or a Lock"),
    "separate": _FLAG,
    "localiser": _NAME,
    "ignore": (Sector | Iterable, 'sectors, like ["80-120"]'),
    "speed": (Real, "a number of metres a second"),
    "scene": (Scene | None, "a Scene"),
    "low_latency": _FLAG,
}
RUN: dict[str, Rule] = {
    "sink": (Callable, "a function of a block and its output"),
    "files": (Files | None, 'a Files, like Files(beam="beam.wav")'),
    "listen": (str | None, 'an output device\'s name, or "default"'),
    "seconds": (Real | None, "a number"),
    "stop": (Callable, "a function that returns True to stop"),
}
FILES: dict[str, Rule] = {
    **dict.fromkeys(("tracks", "record", "beam", "sources"), _OUTPUT),
    "odas": (str | None, '"HOST:PORT"'),
}


def check_types(owner: str, rules: Mapping[str, Rule], **values: object) -> None:
    """Refuse the first value that breaks its rule. True and False are not taken for numbers."""
    for name, value in values.items():
        types, words = rule = rules[name]
        if not isinstance(value, types) or (isinstance(value, bool) and rule is not _FLAG):
            raise RtbeamError(f"{owner}'s {name} must be {words}; got {value!r}")
