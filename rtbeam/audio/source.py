"""What files, devices and scenes have in common."""

from collections.abc import Generator
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError

Blocks: TypeAlias = Generator[Audio, None, None]
Decoded: TypeAlias = Generator[Audio, None, bool]
"""Blocks, which may be empty, and at their end whether the recording was cut off."""
BLOCK_VALUES = 1 << 20


class Source(Protocol):
    name: str
    rate: int
    channels: int
    samples: int | None
    """The length, where it is known."""
    files: tuple[Path, ...]
    """The files that it reads, which no output may replace."""

    def blocks(self) -> Blocks:
        """Yield (sample, channel) blocks of any size, and let go of all resources when closed."""


class Decoder(Protocol):
    """What reads one kind of file."""

    @property
    def rate(self) -> int: ...
    @property
    def channels(self) -> int: ...
    @property
    def samples(self) -> int | None: ...
    @property
    def warning(self) -> str | None:
        """What the format has lost of the recording."""

    def decode(self, start: int) -> Decoded: ...


@runtime_checkable
class Seekable(Protocol):
    def blocks_from(self, start: int) -> Blocks:
        """Yield the blocks from sample `start` on, without reading those before."""


def blocks_from(source: Source, start: int) -> Blocks:
    """Return any source's blocks from sample `start` on; only a seekable one may start late."""
    if not start:
        return source.blocks()
    if not isinstance(source, Seekable):
        raise RtbeamError(f"{source.name} can only be played from its start")
    return source.blocks_from(start)
