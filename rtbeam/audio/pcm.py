"""How uncompressed samples lie in bytes: as the user states it, or as a WAV header does."""

import io
import struct
from dataclasses import dataclass
from typing import BinaryIO, Self

import soundfile

from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError, unknown

MAX_CHANNELS, MAX_RATE = 1024, 1_000_000
MAX_HEADER_BYTES = 1 << 24
# What cannot know its length writes 0 or about 2 or 4 GiB; the least is SoX's 0x7FFFF000, rounded
# down to whole frames.
_PLACEHOLDER_BYTES = 0x7FFF0000
_WIDTHS = {"PCM_U8": 1, "PCM_S8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_WIDE = {"s16": "PCM_16", "s24": "PCM_24", "s32": "PCM_32", "f32": "FLOAT", "f64": "DOUBLE"}
ENCODINGS = {
    "u8": ("PCM_U8", "LITTLE"),
    "s8": ("PCM_S8", "LITTLE"),
    **{f"{name}le": (subtype, "LITTLE") for name, subtype in _WIDE.items()},
    **{f"{name}be": (subtype, "BIG") for name, subtype in _WIDE.items()},
}
"""FFmpeg's names, with libsndfile's subtype and byte order."""
_ALSA_NAMES = {"s16_le": "s16le", "s24_3le": "s24le", "s32_le": "s32le", "float_le": "f32le"}


@dataclass(frozen=True)
class Pcm:
    """The layout of interleaved samples, such as `Pcm("s16le", 16000, 6)`."""

    encoding: str
    rate: int
    channels: int

    def __post_init__(self) -> None:
        if self.encoding not in ENCODINGS:
            raise unknown("sample format", self.encoding, ENCODINGS)
        if not (0 < self.channels <= MAX_CHANNELS and 0 < self.rate <= MAX_RATE):
            raise RtbeamError(
                f"raw audio cannot have {self.channels} channels at {self.rate} Hz; "
                "give the format, the rate and then the channels, like s16le,16000,6"
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        """Return the layout of "s16le,16000,6". arecord's names, like S16_LE, also do."""
        try:
            name, rate, channels = map(str.strip, text.lower().split(","))
            return cls(_ALSA_NAMES.get(name, name), int(rate), int(channels))
        except ValueError:
            raise RtbeamError(
                f'--raw takes FORMAT,RATE,CHANNELS, like s16le,16000,6; got "{text}"'
            ) from None

    @property
    def frame_bytes(self) -> int:
        return _WIDTHS[ENCODINGS[self.encoding][0]] * self.channels

    def decode(self, frames: bytes) -> Audio:
        """Return the (sample, channel) audio of whole frames."""
        layout = self.rate, self.channels, *ENCODINGS[self.encoding]
        with soundfile.SoundFile(io.BytesIO(frames), "r", *layout, format="RAW") as file:
            audio: Audio = file.read(dtype="float32", always_2d=True)
        return audio


def is_wav(start: bytes) -> bool:
    return start[:4] in (b"RIFF", b"RF64") and start[8:12] == b"WAVE"


def read_wav_header(stream: BinaryIO, name: str) -> tuple[Pcm, int | None]:
    """Read up to the first sample. Return the layout, and the samples' bytes if they are known.

    libsndfile cannot be given the stream itself: it would stop at a placeholder length.
    """
    no_wav = RtbeamError(
        f"{name} does not start with a WAV header; send WAV, or describe raw samples "
        "with --raw, like --raw s16le,16000,6"
    )
    start = stream.read(12)
    if not start:
        raise RtbeamError(f"{name} holds no samples")
    if not is_wav(start):
        raise no_wav
    form, passed = b"", 0
    try:
        while (chunk := struct.unpack("<4sI", stream.read(8)))[0] != b"data":
            if (passed := passed + 8 + chunk[1]) > MAX_HEADER_BYTES:
                raise no_wav
            body = stream.read(chunk[1] + chunk[1] % 2)
            form = body if chunk[0] == b"fmt " else form
        (frame_bytes,) = struct.unpack_from("<H", form, 12)
        empty = b"WAVEfmt " + struct.pack("<I", len(form)) + form + b"data" + bytes(4)
        info = soundfile.info(io.BytesIO(b"RIFF" + struct.pack("<I", len(empty)) + empty))
    except (struct.error, soundfile.LibsndfileError):
        raise no_wav from None
    for encoding, (subtype, _) in ENCODINGS.items():
        if subtype == info.subtype and _WIDTHS[subtype] * info.channels == frame_bytes:
            size = chunk[1] if 0 < chunk[1] < _PLACEHOLDER_BYTES else None
            return Pcm(encoding, info.samplerate, info.channels), size
    raise RtbeamError(
        f"{name} holds compressed or padded samples; send S16_LE, S24_3LE, S32_LE or FLOAT_LE"
    )
