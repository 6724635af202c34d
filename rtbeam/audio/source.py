"""What files, devices and scenes have in common."""

from collections.abc import Generator
from pathlib import Path
from typing import Protocol, TypeAlias

from rtbeam.axes import Audio

Blocks: TypeAlias = Generator[Audio, None, None]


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
