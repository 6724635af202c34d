"""Numba, with the settings that all inner loops share."""

import logging
import sys
from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core import event

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., object])


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the first run's wait to someone at a terminal."""

    due = True

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("rtbeam.")
        if self.due and ours and sys.stderr and sys.stderr.isatty():
            self.due = False
            log.warning("compiling for this computer, once; it can take a minute")

    def on_end(self, _ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk. The inputs must be finite.

    The copy on disk goes stale if a kernel in another file changes; scripts/setup renews it.
    """
    compiler = numba.njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
    return cast(Function, compiler(function))


def inlined(function: Function) -> Function:
    """Make a short kernel that others call in their loops. It must not create an array.

    It then need not count references to its arguments, which would take longer than its work.
    """
    compiler = numba.njit(fastmath=True, error_model="numpy", _nrt=False, forceinline=True)
    return cast(Function, compiler(function))
