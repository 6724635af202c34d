"""An audio file as a source."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from rtbeam.audio.source import Blocks
from rtbeam.errors import RtbeamError

log = logging.getLogger(__name__)

BLOCK_VALUES = 1 << 20
SF_COUNT_MAX = (1 << 63) - 1  # from sndfile.h: the length of a file that does not state one
# libsndfile shortens a file that was cut off, and says so only in its log.
_WRONG_SIZE = re.compile(r"(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)")
_OPEN_OGG = "Last page lacks an end-of-stream bit"


def warn_cut_off(name: str, seconds: float) -> None:
    log.warning("%s is cut off after %.2f s; it is processed up to there", name, seconds)


class FileSource:
    """Streams any file that libsndfile reads, a few megabytes at a time, as far as it goes."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)
        self.name = str(path)
        self.files: tuple[Path, ...] = (self._path,)
        with self._open() as file:
            self.rate: int = file.samplerate
            self.channels: int = file.channels
            self.samples: int | None = None if file.frames == SF_COUNT_MAX else file.frames
        if self.samples == 0:
            raise RtbeamError(f"{path} holds no samples")
        self._has_warned = False

    def blocks(self) -> Blocks:
        return self.blocks_from(0)

    def blocks_from(self, start: int) -> Blocks:
        count = start
        with self._open() as file:
            is_cut = _was_shortened(file.extra_info)
            if start and not _reaches(file, start):
                return
            while True:
                # A read that fails does not say how far it came: the NaNs that remain do.
                space = np.full((BLOCK_VALUES // self.channels, self.channels), np.nan, np.float32)
                try:
                    block = file.read(out=space)
                except soundfile.LibsndfileError:
                    block, is_cut = space[~np.isnan(space[:, 0])], True
                    if not count + len(block) or self._has_its_end():
                        raise
                    count += len(block)
                    yield block
                    break
                if not len(block):
                    break
                count += len(block)
                yield block
        if not count:
            raise RtbeamError(f"{self.name} holds no samples")
        if (is_cut or count < (self.samples or 0)) and not self._has_warned:
            self._has_warned = True
            warn_cut_off(self.name, count / self.rate)

    def _has_its_end(self) -> bool:
        """Tell a file that is damaged in the middle from one that is cut off."""
        with self._open() as file:
            return _reaches(file, file.frames - 1)

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        # Python opens the file because libsndfile says only "System error" when it cannot.
        try:
            with self._path.open("rb") as raw, _Onward(raw.fileno(), closefd=False) as file:
                yield file
        except OSError as error:
            raise RtbeamError(f"{self.name}: {error.strerror}") from None
        except soundfile.LibsndfileError as error:
            raise RtbeamError(
                f"{self.name} cannot be read as audio: {error.error_string.rstrip('.')}"
            ) from None


class _Onward(soundfile.SoundFile):  # type: ignore[misc]
    """Keeps soundfile from seeking after each read, which fails in a FLAC file of no length."""

    def seekable(self) -> bool:
        return False


def _reaches(file: soundfile.SoundFile, sample: int) -> bool:
    """Seek, and tell whether the file goes that far."""
    try:
        file.seek(sample)
    except soundfile.LibsndfileError:
        return False
    return True


def _was_shortened(report: str) -> bool:
    sizes = _WRONG_SIZE.findall(report)
    return _OPEN_OGG in report or any(int(stated) > int(found) for stated, found in sizes)
