"""Samples that are read as they come, as a source: from a pipe, or a file of no stated length."""

import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import cast

from rtbeam.audio.file import warn_cut_off
from rtbeam.audio.pcm import Pcm, is_wav, read_wav_header
from rtbeam.audio.source import Blocks
from rtbeam.errors import RtbeamError

STANDARD_INPUT = Path("-")
BLOCK_BYTES = 1 << 19


class PipedSource:
    """Raw samples in the layout `raw`, or else a WAV stream. A pipe can be read only once."""

    def __init__(self, path: Path, raw: Pcm | None = None) -> None:
        self.files: tuple[Path, ...]
        if path == STANDARD_INPUT:
            # The shell may have connected a file, which no output may replace.
            self.name, self.files = "standard input", (Path("/dev/stdin"),)
            if sys.stdin is None or sys.stdin.isatty():
                raise RtbeamError("nothing is piped to standard input; try arecord | rtbeam ...")
            self._stream = cast(BufferedReader, sys.stdin.buffer)
            self._close = weakref.finalize(self, lambda: None)
        else:
            self.name, self.files = str(path), (path,)
            try:
                self._stream = path.open("rb")
            except OSError as error:
                raise RtbeamError(f"{path}: {error.strerror}") from None
            self._close = weakref.finalize(self, self._stream.close)
        if raw and is_wav(self._stream.peek(12)):  # read as samples, it would shift the channels
            raise RtbeamError(f"{self.name} has a WAV header; leave out --raw")
        self._pcm, self._size = (raw, None) if raw else read_wav_header(self._stream, self.name)
        self.rate, self.channels = self._pcm.rate, self._pcm.channels
        size = self._size
        self._file = path if path != STANDARD_INPUT and path.is_file() else None
        if self._file:
            self._header_bytes = self._stream.tell()
            self._close()
            if size is None:
                size = path.stat().st_size - self._header_bytes
        self.samples = None if size is None else size // self._pcm.frame_bytes
        self._is_unfinished = not raw and self._size is None and size is not None

    def __getstate__(self) -> dict[str, object]:
        if self._file is None:
            raise RtbeamError(f"{self.name} passes only once; save it to a file and play that")
        return {key: value for key, value in vars(self).items() if key not in ("_stream", "_close")}

    def blocks(self) -> Blocks:
        return self.blocks_from(0)

    def blocks_from(self, start: int) -> Blocks:
        frame, limit, rest = self._pcm.frame_bytes, self._size or sys.maxsize, b""
        count = min(start * frame, limit)
        with self._opened(count) as stream:
            while arrived := stream.read1(min(BLOCK_BYTES, limit - count)):
                count, rest = count + len(arrived), rest + arrived
                if whole := len(rest) - len(rest) % frame:
                    yield self._pcm.decode(rest[:whole])
                    rest = rest[whole:]
        if count < frame:
            raise RtbeamError(f"{self.name} holds no samples")
        if rest or count < (self._size or 0) or self._is_unfinished:
            warn_cut_off(self.name, count // frame / self.rate)

    @contextmanager
    def _opened(self, skipped: int) -> Iterator[BufferedReader]:
        if self._file:
            with self._file.open("rb") as stream:
                stream.seek(self._header_bytes + skipped)
                yield stream
        elif skipped:
            raise RtbeamError(f"{self.name} can only be read from its start")
        else:
            try:
                yield self._stream
            finally:
                self._close()
