"""Writing results so that neither an input nor an earlier result is lost."""

import logging
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from rtbeam.errors import RtbeamError

log = logging.getLogger(__name__)

Salvage = Callable[[], bool] | None
"""For what cannot be made again, like a live recording: tells whether it holds anything yet."""

_drafts: set[Path] = set()  # that are being written, and are worth nothing unless finished


def check_distinct(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is an input or another output, under whatever name or link."""
    read = {_identity(path): path for path in inputs if path}
    written = set()
    for path in outputs:
        if path is None or _is_stream(path):
            continue
        identity = _identity(path)
        if identity in read:
            raise RtbeamError(f"{path} would overwrite the input {read[identity]}; name another")
        if identity in written:
            raise RtbeamError(f"two results would both be written to {path}; give them own names")
        written.add(identity)


def check_new(recordings: Iterable[Path | None]) -> None:
    """Refuse to replace what cannot be made again. An empty file holds nothing to lose."""
    for path in recordings:
        if path and path.is_file() and path.stat().st_size:
            raise RtbeamError(
                f"{path} exists, and a recording is never overwritten; move it or name another"
            )


@contextmanager
def staged(path: Path, *, salvage: Salvage = None) -> Iterator[Path]:
    """Yield the path to write to. An earlier file at `path` is replaced only on success.

    After a failure the new file is removed, unless `salvage` says to keep it. A file with a
    `salvage` is written in place if there is no earlier one, so that it also survives a kill.
    """
    if path.is_dir():
        raise RtbeamError(f"{path} is a folder; name a file")
    if _is_stream(path):
        yield path
        return
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise RtbeamError(f"{path} is read-only; name another file")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target
    if target.exists() or not salvage:
        draft = target.with_stem(f"{target.stem[:60]}.partial-{secrets.token_hex(3)}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise RtbeamError(f"{path} cannot be written: {error.strerror}") from None
    with _noted(draft) if not salvage else nullcontext():
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
        except BaseException:
            if salvage and salvage():
                log.warning("what was captured so far is in %s", draft)
            else:
                draft.unlink()
            raise
        draft.replace(target)


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace no file until all have been written."""
    with ExitStack() as stack:
        for name, contents in files.items():
            stack.enter_context(staged(folder / name)).write_bytes(contents)


def abandon_drafts(seconds: float) -> None:
    """Before an abrupt exit: give other threads so long to finish writing, and remove the rest."""
    deadline = time.monotonic() + seconds
    while _drafts and time.monotonic() < deadline:
        time.sleep(0.01)
    for draft in _drafts.copy():
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _noted(draft: Path) -> Iterator[None]:
    _drafts.add(draft)
    try:
        yield
    finally:
        _drafts.discard(draft)


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _identity(path: Path) -> object:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
