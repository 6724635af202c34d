"""Writing a folder with a file for each separated source, and their list."""

import json
import logging
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from rtbeam.audio.recorder import recorder
from rtbeam.audio.tracklog import STANDARD_OUTPUT, track_log
from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError
from rtbeam.outputs import Salvage, check_distinct, staged
from rtbeam.tracks import Piece, Report

log = logging.getLogger(__name__)

INDEX, TRACKS = "sources.json", "tracks.jsonl"
_OURS = re.compile(rf"source-\d+\.wav|{re.escape(INDEX)}|{re.escape(TRACKS)}", re.IGNORECASE)


Write = Callable[[Iterable[Piece], Iterable[Report]], None]


@contextmanager
def stream_folder(
    folder: Path, rate: int, others: Sequence[Path | None], *, salvage: Salvage = None
) -> Iterator[Write]:
    """Yield a function that appends. An earlier run's files are replaced only on success.

    `others` are the run's inputs and other outputs. With a `salvage`, files outlast a failure.
    """
    earlier = _earlier_results(folder)
    for path in filter(None, others):
        if path.resolve().parent == folder.resolve() and _OURS.fullmatch(path.name):
            raise RtbeamError(f"{path} would be replaced by the sources in {folder}; name another")
    check_distinct(earlier, others)
    folder.mkdir(parents=True, exist_ok=True)
    draft = (
        Path(tempfile.mkdtemp(prefix="partial-", dir=folder)) if earlier or not salvage else folder
    )
    try:
        with _Streams(draft, rate) as streams:
            yield streams.write
    except BaseException:
        if salvage and salvage():
            log.warning("what was separated so far is in %s", draft)
        elif draft != folder:
            shutil.rmtree(draft)
        raise
    if draft != folder:
        for path in earlier:
            path.unlink()
        for path in list(draft.iterdir()):
            path.replace(folder / path.name)
        draft.rmdir()


def _earlier_results(folder: Path) -> list[Path]:
    """Return an earlier run's files, and refuse a folder in which others have their names."""
    if folder.exists() and not folder.is_dir():
        raise RtbeamError(f"{folder} is a file; the sources need a folder")
    if folder == STANDARD_OUTPUT:
        raise RtbeamError("the sources cannot go to standard output; name a folder")
    found = [path for path in folder.glob("*") if _OURS.fullmatch(path.name)]
    try:
        rows = json.loads((folder / INDEX).read_bytes())
        listed = (
            {INDEX, TRACKS, *(row["file"] for row in rows)} if isinstance(rows, list) else set()
        )
    except (OSError, ValueError, LookupError, TypeError):
        listed = set()
    for path in found:
        if path.name not in listed or not path.is_file():
            raise RtbeamError(
                f"{path} is no earlier result and could be replaced; name another folder"
            )
    return found


def _in_place() -> bool:
    """Be the `salvage` of each file: the folder as a whole is kept or dropped."""
    return True


class _Streams(ExitStack):
    def __init__(self, folder: Path, rate: int) -> None:
        super().__init__()
        self._folder, self._rate = folder, rate
        self._rows: list[dict[str, object]] = []
        self._files: dict[int, tuple[ExitStack, Callable[[Audio], None]]] = {}
        self._ends: dict[int, int] = {}
        self._list()
        self._log = self.enter_context(track_log(folder / TRACKS, salvage=_in_place))

    def write(self, pieces: Iterable[Piece], reports: Iterable[Report]) -> None:
        self._log(reports)
        for piece in pieces:
            if piece.is_last:
                self._files.pop(piece.id)[0].close()
                continue
            if piece.id not in self._files:
                self._open(piece)
            append = self._files[piece.id][1]
            if gap := piece.start - self._ends.get(piece.id, piece.start):
                append(np.zeros(gap, np.float32))
            append(piece.audio)
            self._ends[piece.id] = piece.start + len(piece.audio)

    def _open(self, piece: Piece) -> None:
        name, own = f"source-{piece.id}.wav", self.enter_context(ExitStack())
        self._rows.append({"id": piece.id, "file": name, "start": piece.start / self._rate})
        self._list()
        self._files[piece.id] = (
            own,
            own.enter_context(recorder(self._folder / name, self._rate, 1, salvage=_in_place)),
        )

    def _list(self) -> None:
        with staged(self._folder / INDEX) as draft:
            draft.write_text(json.dumps(self._rows, indent=1) + "\n")
