"""Numba, with the settings that all inner loops share."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba
from numba.core import event

log = logging.getLogger(__name__)
"""Tells at the level INFO how compilation goes."""

Function = TypeVar("Function", bound=Callable[..., object])

NOTICE_SECONDS = 3.0
_PARTS = {"locate": "the localiser", "beam": "the beam", "scene": "the simulator"}


class _Notice(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._count, self._due = 0, 0.0

    def on_start(self, started: event.Event) -> None:
        package, _, module = started.data["dispatcher"].py_func.__module__.partition(".")
        self._count += package == "rtbeam"
        part = _PARTS.get(module.partition(".")[0])
        if package == "rtbeam" and part and time.monotonic() > self._due:
            self._due = time.monotonic() + NOTICE_SECONDS
            log.info("compiling for this computer, once: routine %d, of %s", self._count, part)

    def on_end(self, _ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk. The inputs must be finite.

    The copy on disk goes stale if a kernel in another file changes; scripts/setup renews it.
    """
    compiled = numba.njit(fastmath=True, nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # with nowhere to write, it compiles on each run
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Make a kernel that only others call. It must not create an array.

    It then need not count references to its arguments, which would take longer than its work. And
    it gets no wrappers for Python, which would take longer to compile than it does.
    """
    bare = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiler = numba.njit(fastmath=True, error_model="numpy", forceinline=True, **bare)
    return cast(Function, compiler(function))
