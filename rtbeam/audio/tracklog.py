"""Writing tracks as JSON Lines or CSV."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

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
    """Yield a function that appends reports to a .jsonl or .csv file; "-" is standard output."""
    suffix = path.suffix.lower()
    if suffix and suffix not in SUFFIXES:
        raise RtbeamError(f"{path} must end in .jsonl or .csv")
    with ExitStack() as stack:
        file = sys.stdout
        if path != STANDARD_OUTPUT:
            draft = stack.enter_context(staged(path, salvage=salvage))
            file = stack.enter_context(draft.open("w", encoding="utf-8"))
        if suffix == ".csv":
            file.write(",".join(["time", *_FIELDS]) + "\n")

        def write(reports: Iterable[Report]) -> None:
            if text := "".join(map(csv_rows if suffix == ".csv" else json_line, reports)):
                file.write(text)
                file.flush()

        yield write
