"""A recording as a source."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from rtbeam.audio.source import Blocks
from rtbeam.errors import RtbeamError

BLOCK_VALUES = 1 << 18


class FileSource:
    """Streams any file that libsndfile reads, a megabyte at a time."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)
        self.name = str(path)
        self.files: tuple[Path, ...] = (self._path,)
        with self._open() as file:
            self.rate: int = file.samplerate
            self.channels: int = file.channels
            self.samples: int | None = file.frames
        if not self.samples:
            raise RtbeamError(f"{path} holds no samples")

    def blocks(self) -> Blocks:
        with self._open() as file:
            while len(block := file.read(BLOCK_VALUES // self.channels, "float32", always_2d=True)):
                yield block

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        # Python opens the file because libsndfile says only "System error" when it cannot.
        try:
            with (
                self._path.open("rb") as raw,
                soundfile.SoundFile(raw.fileno(), closefd=False) as file,
            ):
                yield file
        except OSError as error:
            raise RtbeamError(f"{self.name}: {error.strerror}") from None
        except soundfile.LibsndfileError as error:
            raise RtbeamError(
                f"{self.name} cannot be read as audio: {error.error_string.rstrip('.')}"
            ) from None
