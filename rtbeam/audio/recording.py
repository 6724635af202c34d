"""Whatever a user names as a recording, and how it opens as a source."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import soundfile

from rtbeam.audio.bundle import BundleSource, natural_key
from rtbeam.audio.file import FileSource
from rtbeam.audio.pcm import Pcm
from rtbeam.audio.piped import STANDARD_INPUT, PipedSource
from rtbeam.audio.source import Source
from rtbeam.errors import RtbeamError

RAW_SUFFIXES = {".raw", ".pcm"}
AUDIO_SUFFIXES = {".aif", ".aifc", ".bwf", ".oga", ".opus", ".snd", ".sph"} | {
    f".{name.lower()}" for name in soundfile.available_formats() if name != "RAW"
}
_UNFINISHED_WAV = re.compile(rb"RIFF.{4}WAVE(?:(?!data).)*data\0{4}.{64}", re.DOTALL)

Named: TypeAlias = "str | Path | Sequence[str | Path] | Recording"
"""A file, a folder or list of mono files, a pipe, or "-" for standard input."""


@dataclass(frozen=True)
class Recording:
    """A recording that is not yet open, so that it can go to another process."""

    paths: tuple[Path, ...]
    raw: Pcm | None = None

    @classmethod
    def of(cls, named: Named, raw: Pcm | str | None = None) -> "Recording":
        layout = Pcm.parse(raw) if isinstance(raw, str) else raw
        if isinstance(named, Recording):
            return replace(named, raw=layout or named.raw)
        paths = [Path(named)] if isinstance(named, str | Path) else list(map(Path, named))
        if not paths:
            raise RtbeamError("the list of files is empty; name a recording")
        return cls(tuple(sorted(paths, key=natural_key) if paths[1:] else paths), layout)

    def __str__(self) -> str:
        if self.paths[1:]:
            return f"{self.paths[0]} to {self.paths[-1].name}"
        return "standard input" if self.paths == (STANDARD_INPUT,) else str(self.paths[0])

    @property
    def is_stream(self) -> bool:
        """True for what passes only once."""
        return any(path == STANDARD_INPUT or path.is_fifo() for path in self.paths)

    @property
    def stem(self) -> str:
        """What its results are named after; for a list of files, what their names start with."""
        first = self.paths[0]
        if self.paths[1:]:
            shared = os.path.commonprefix([path.stem for path in self.paths])  # noqa: RUF071
            return shared.rstrip("0123456789-_. ") or first.stem
        if first == STANDARD_INPUT:
            return "stdin"
        return first.resolve().name if first.is_dir() else first.stem

    def array_file(self) -> Path:
        """Return the <stem>.array.json that lies beside it."""
        first = self.paths[0]
        if first == STANDARD_INPUT:
            raise RtbeamError("standard input does not say which array it is from; give --array")
        path = (first.resolve() if first.is_dir() else first).parent / f"{self.stem}.array.json"
        if not path.is_file():
            raise RtbeamError(
                f"{self} has no {path.name} beside it; name its array with --array "
                "(see `rtbeam arrays`)"
            )
        return path


def open_recording(named: Named, raw: Pcm | str | None = None) -> Source:
    """Return a recording as a source. `raw`, like "s16le,16000,6", describes headerless samples."""
    recording = Recording.of(named, raw)
    paths: Sequence[Path] = recording.paths
    if not paths[1:]:
        if paths[0] == STANDARD_INPUT or not paths[0].is_dir():
            return _open(paths[0], recording.raw)
        paths = _audio_files(paths[0], RAW_SUFFIXES if recording.raw else AUDIO_SUFFIXES)
    return BundleSource(str(recording), [_open(path, recording.raw) for path in paths])


def recordings(paths: Sequence[str | Path], raw: Pcm | str | None = None) -> list[Recording]:
    """Return a recording for each path, or one for all if each is a mono file."""
    each = [Recording.of(path, raw) for path in paths]
    return [Recording.of(paths, raw)] if each[1:] and all(map(_is_mono_file, each)) else each


def _open(path: Path, raw: Pcm | None) -> Source:
    if path == STANDARD_INPUT or path.is_fifo():
        return PipedSource(path, raw)
    if raw and path.suffix.lower() in AUDIO_SUFFIXES:
        raise RtbeamError(
            f"{path} has a header, by its name; leave out --raw, or rename it to end in .raw"
        )
    if not raw and path.suffix.lower() in RAW_SUFFIXES and path.exists():
        raise RtbeamError(
            f"{path} has no header; describe it with --raw FORMAT,RATE,CHANNELS, "
            "like --raw s16le,16000,6"
        )
    return PipedSource(path, raw) if raw or _is_unfinished(path) else FileSource(path)


def _is_unfinished(path: Path) -> bool:
    """A recorder that is killed leaves a length of 0 in its header, which libsndfile believes."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(_UNFINISHED_WAV.match(file.read(4096)))


def _audio_files(folder: Path, suffixes: set[str]) -> list[Path]:
    visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    found = sorted((path for path in visible if path.suffix.lower() in suffixes), key=natural_key)
    if not found:
        raise RtbeamError(
            f"{folder} holds no audio files; name a recording, or a folder with one mono file "
            "for each microphone"
        )
    return found


def _is_mono_file(recording: Recording) -> bool:
    try:
        is_file = not recording.is_stream and recording.paths[0].is_file()
        return is_file and open_recording(recording).channels == 1
    except (RtbeamError, OSError):
        return False
