"""What a source in a scene emits: mono (sample, 1) blocks with an RMS of 1."""

from collections.abc import Callable
from functools import partial

import numpy as np
import soxr

from rtbeam.audio.file import FileSource
from rtbeam.audio.source import Blocks
from rtbeam.axes import Audio
from rtbeam.scene import noise
from rtbeam_models import SPEECH

CLAP_EVERY, CLAP_DECAY = 1.5, 0.008


def recording(file: FileSource, rate: int, *, loop: bool) -> Blocks:
    """Yield a file's channels mixed to one, at the scene's rate."""
    sums = np.array([(mono @ mono, len(mono)) for mono in map(_mono, file.blocks())], float)
    energy, count = sums.sum(axis=0)
    scale = float(np.sqrt(count / energy)) if energy else 0.0
    resampler = soxr.ResampleStream(file.rate, rate, 1)
    while True:
        for block in file.blocks():
            yield resampler.resample_chunk(scale * _mono(block))[:, None]
        if not loop:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)[:, None]
            return


def _mono(block: Audio) -> Audio:
    mono: Audio = np.nan_to_num(block.mean(axis=1), posinf=0, neginf=0)
    return mono


def _talker(name: str, _rng: np.random.Generator, rate: int) -> Blocks:
    return recording(FileSource(SPEECH / f"{name}.ogg"), rate, loop=True)


def _claps(rng: np.random.Generator, rate: int) -> Blocks:
    """Yield bursts whose RMS is 1 over their first 0.1 s."""
    envelope = np.exp(-np.arange(round(CLAP_EVERY * rate)) / (CLAP_DECAY * rate))
    envelope *= np.sqrt(0.1 * rate / (envelope @ envelope)) * (envelope > 1e-6)
    while True:
        yield (envelope * rng.standard_normal(len(envelope))).astype(np.float32)[:, None]


SOUNDS: dict[str, Callable[[np.random.Generator, int], Blocks]] = {
    **{name: partial(_talker, name) for name in ("talker-1", "talker-2", "talker-3")},
    "white": partial(noise.noise, colour=noise.white),
    "pink": partial(noise.noise, colour=noise.pink),
    "fan": partial(noise.noise, colour=noise.rumble),
    "claps": _claps,
}
