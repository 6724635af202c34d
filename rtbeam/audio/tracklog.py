"""Writing tracks as JSON Lines or CSV."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import FileIO
from pathlib import Path

from rtbeam.audio.outlet import text_output
from rtbeam.errors import RtbeamError
from rtbeam.outputs import Salvage, staged
from rtbeam.tracks import Report

STANDARD_OUTPUT = Path("-")
SUFFIXES = (".jsonl", ".csv")
_FIELDS = ("id", "azimuth", "elevation", "confidence")


def json_line(report: Report) -> str:
    sources = [{key: getattr(track, key) for key in _FIELDS} for track in report.sources]
    return json.dumps({"time": report.time, "sources": sources}) + "\n"


def csv_rows(report: Report) -> str:
    """Return a row per source, or one row with only the time when nothing sounds."""
    rows = [[getattr(track, key) for key in _FIELDS] for track in report.sources]
    return "".join(
        ",".join("" if value is None else str(value) for value in [report.time, *row]) + "\n"
        for row in rows or [[None] * len(_FIELDS)]
    )


@contextmanager
def track_log(
    path: Path, *, salvage: Salvage = None
) -> Iterator[Callable[[Iterable[Report]], None]]:
    """Yield a function that appends reports to a .jsonl or .csv file; "-" is standard output.

    A log with a `salvage` is live, and does not wait for the reader of standard output.
    """
    suffix = path.suffix.lower()
    if suffix and suffix not in SUFFIXES:
        raise RtbeamError(f"{path} must end in .jsonl or .csv")
    with ExitStack() as stack:
        append: Callable[[str], None]
        if path != STANDARD_OUTPUT:
            draft = stack.enter_context(staged(path, salvage=salvage))
            append = partial(_append_whole, path, stack.enter_context(FileIO(draft, "w")))
        elif salvage:
            append = stack.enter_context(text_output())
        else:
            append = partial(print, end="", flush=True)
        if suffix == ".csv":
            append(",".join(["time", *_FIELDS]) + "\n")

        def write(reports: Iterable[Report]) -> None:
            if text := "".join(map(csv_rows if suffix == ".csv" else json_line, reports)):
                append(text)

        yield write


def _append_whole(path: Path, file: FileIO, text: str) -> None:
    """Leave no half of a line behind when the disk fills."""
    data, done = text.encode(), 0
    try:
        while done < len(data):
            done += file.write(data[done:])
    except BrokenPipeError:
        raise
    except OSError as error:
        with suppress(OSError):
            file.truncate(file.tell() - done)
        raise RtbeamError(
            f"{path} cannot be written; is the disk full? ({error.strerror})"
        ) from None
