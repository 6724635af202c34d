"""Testing an array against a recording of sounds from several directions, and correcting it."""

from numbers import Real
from pathlib import Path

import numpy as np

from rtbeam.acoustics import SPEED_OF_SOUND, check_speed
from rtbeam.array import MicArray, load
from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError
from rtbeam.health import sounds
from rtbeam.health.bearings import check_bearings
from rtbeam.health.findings import Survey
from rtbeam.health.gains import check_gains
from rtbeam.health.layout import check_layout
from rtbeam.health.places import by_place, unlocated
from rtbeam.health.wiring import check_channels
from rtbeam.stft import Framing

__all__ = ["Survey", "survey"]

LEAST_SECONDS = 1.2


def survey(
    audio: Audio,
    rate: int,
    array: MicArray | str | Path,
    *,
    guided: bool = False,
    speed: float = SPEED_OF_SOUND,
) -> Survey:
    """Take (sample, channel). If `guided`, it holds a sound in front and then on the left."""
    _check_types(rate, array, guided, speed)
    check_speed(speed)
    audio, rate, array = _samples(audio), int(Framing.at(rate).rate), load(array)
    result = Survey(array, array)
    if len(audio) < LEAST_SECONDS * rate:
        raise RtbeamError(f"a check needs {LEAST_SECONDS:g} s of sound or more")
    mics = check_channels(result, audio, rate, speed)
    if mics is None:
        return result
    heard = sounds.measure(mics, rate, result.array, speed)
    diffuse = sounds.diffuse_share(result.array, rate, speed)
    clear = sounds.clear(heard, result.array, diffuse)
    places = by_place(clear)
    result.is_heard = bool(len(places))
    if not (result.is_heard or sounds.has_common_sound(mics, heard)):
        result.problems.append(
            "the microphones heard nothing but their own noise; see that they are connected, and "
            "talk or clap a metre away"
        )
        return result
    if not check_gains(result, places if result.is_heard else unlocated(heard)):
        return result
    before = result.array
    if not result.is_heard:
        result.doubts.append(
            "cannot tell the order, the scale or the timing, as no sound came clearly from one "
            "direction; talk or clap a metre away"
        )
    elif check_layout(result, places, diffuse, speed) and guided:
        delays = np.subtract(result.array.delays or 0, before.delays or 0)
        check_bearings(result, np.array([sound.paths for sound in clear]) - speed * delays)
    return result


def _check_types(rate: object, array: object, guided: object, speed: object) -> None:
    for name, value, kinds, wanted in (
        ("rate", rate, Real, "a number of hertz"),
        ("array", array, (MicArray, str, Path), "a MicArray, or an array's name or file"),
        ("guided", guided, (bool, np.bool_), "True or False"),
        ("speed", speed, Real, "a number of metres a second"),
    ):
        if not isinstance(value, kinds):
            raise RtbeamError(f"{name} must be {wanted}, not {type(value).__name__}")


def _samples(audio: object) -> Audio:
    """Return float32 audio. Integers count from their full scale."""
    if not (isinstance(audio, np.ndarray) and audio.ndim == 2 and audio.dtype.kind in "fiu"):
        raise RtbeamError("audio must be a NumPy array of real samples, as (sample, channel)")
    if 0 < len(audio) < audio.shape[1]:
        raise RtbeamError(
            f"audio is (sample, channel), but its shape is {audio.shape}; give audio.T"
        )
    if audio.dtype.kind == "f":
        return audio.astype(np.float32, copy=False)
    half = 2.0 ** (8 * audio.itemsize - 1)
    return np.asarray(audio / half - (audio.dtype.kind == "u"), np.float32)
