"""Writing audio files."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError
from rtbeam.outputs import Salvage, staged

log = logging.getLogger(__name__)

FLAC_CHANNELS = 8
# From sndfile.h; soundfile has no wrapper for these commands.
SFC_SET_UPDATE_HEADER_AUTO, SFC_RF64_AUTO_DOWNGRADE = 0x1061, 0x1210


@contextmanager
def recorder(
    path: Path, rate: int, channels: int, *, salvage: Salvage = None
) -> Iterator[Callable[[Audio], None]]:
    """Yield a function that appends samples to a .wav (32-bit float) or .flac (24-bit) file.

    A WAV file turns into RF64 past 4 GiB, and stays readable if the process is killed.
    """
    flac = path.suffix.lower() == ".flac"
    if not flac and path.suffix.lower() != ".wav" and not path.is_char_device():
        raise RtbeamError(f"{path} must end in .wav or .flac")
    if flac and salvage:
        raise RtbeamError(f"{path}: a FLAC file that is cut off is unreadable; record live to .wav")
    if flac and channels > FLAC_CHANNELS:
        raise RtbeamError(f"{path}: FLAC holds {FLAC_CHANNELS} channels, not {channels}; use .wav")
    container, subtype = ("FLAC", "PCM_24") if flac else ("RF64", "FLOAT")
    with (
        staged(path, salvage=salvage) as draft,
        _blaming(path),
        soundfile.SoundFile(draft, "w", rate, channels, subtype, format=container) as file,
    ):
        if not flac:
            for command in (SFC_RF64_AUTO_DOWNGRADE, SFC_SET_UPDATE_HEADER_AUTO):
                soundfile._snd.sf_command(file._file, command, soundfile._ffi.NULL, 1)
        clipped = False

        def write(block: Audio) -> None:
            nonlocal clipped
            if flac and not clipped and (clipped := abs(block).max(initial=0) > 1):
                log.warning("%s is clipped at full scale; .wav keeps such peaks", path)
            with _blaming(path):  # or a recorder that was opened later would take the blame
                file.write(block)

        yield write


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise RtbeamError(
            f"{path} cannot be written; is the disk full? ({error.error_string.rstrip('.')})"
        ) from None
