"""The check of each channel by itself: what the running monitor finds in a whole recording."""

from collections import Counter
from dataclasses import replace

import numpy as np

from rtbeam.array import MicArray
from rtbeam.array.geometry import MIN_MICROPHONES
from rtbeam.axes import Audio
from rtbeam.health.findings import Survey
from rtbeam.health.monitor import MAX_SAMPLE, Fault, Monitor, name_channels

WINDOW_SECONDS = 0.2
LASTING_SHARE = 0.45  # of the time; a fault takes a moment and some sound to show


def _monitor(
    mics: Audio, rate: int, array: MicArray, speed: float
) -> dict[tuple[int, Fault], float]:
    """Return the share of the time for which each microphone has each fault."""
    monitor, size = Monitor(array, rate, speed, quiet=True), round(WINDOW_SECONDS * rate)
    counts, windows = Counter[tuple[int, Fault]](), len(mics) // size
    for start in range(0, windows * size, size):
        monitor.add(np.ascontiguousarray(mics[start : start + size].T), 0)
        counts.update(monitor.faults.items())
    return {key: count / windows for key, count in counts.items()}


def check_channels(result: Survey, audio: Audio, rate: int, speed: float) -> Audio | None:
    """Return the microphones that are left, or None if nothing more can be checked."""
    array = result.array
    mics = audio[:, array.columns(audio.shape[1])]
    if not mics.any():
        result.problems.append(
            "the input is all zeros; is it muted, or is permission to use it missing?"
        )
        return None
    shares = _monitor(mics, rate, array, speed)
    for fault in Fault:
        if found := sorted(mic for mic, kind in shares if kind is fault):
            share = max(shares[mic, fault] for mic in found)
            channels = name_channels([array.channel_numbers[mic] for mic in found])
            result.problems.append(
                f"{channels} {fault}" + f", {share:.0%} of the time" * (share < 0.7)
            )
    lasting = [key for key, share in shares.items() if share > LASTING_SHARE]
    if flipped := {mic + 1 for mic, fault in lasting if fault is Fault.INVERTED}:
        array = replace(array, inverted=tuple(sorted(flipped ^ set(array.inverted or ()))) or None)
    kept = np.ones(len(array), bool)
    kept[[mic for mic, fault in lasting if fault not in (Fault.INVERTED, Fault.CLIPPING)]] = False
    if kept.sum() < MIN_MICROPHONES:
        return None
    if not kept.all() and audio.shape[1] < (array.stream_channels or 0):
        result.notes.append(
            f"the corrected array fits recordings of these {audio.shape[1]} channels; for the "
            "device, check it or a recording of all its channels"
        )
    result.array = array if kept.all() else array.keep(kept, audio.shape[1])
    mics[~(abs(mics) < MAX_SAMPLE)] = 0
    return mics if kept.all() else mics[:, kept]
