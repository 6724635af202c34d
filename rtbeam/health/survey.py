"""Testing an array against a recording of sounds from several directions, and correcting it."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from rtbeam.acoustics import SPEED_OF_SOUND, check_speed
from rtbeam.array import MicArray, format_channels
from rtbeam.array.geometry import MIN_MICROPHONES
from rtbeam.axes import Audio, Indices, Real
from rtbeam.errors import RtbeamError
from rtbeam.frontend.samples import MAX_SAMPLE
from rtbeam.health.arrivals import arrivals, misfit, unexplained
from rtbeam.health.bearings import orient
from rtbeam.health.monitor import Fault, Monitor, name_channels
from rtbeam.stft import Analysis, Framing

WINDOW_SECONDS, EVENT_SECONDS = 0.2, 0.4
LASTING_SHARE = 0.45  # of the time; a fault takes a moment and some sound to show
LONE_DB = 25.0
FULL_SEARCH_MICS, MOST_MOVED = 16, 8  # on more microphones, only a few swaps are found for sure
LEAST_EVENTS, LEAST_CLARITY, MOST_SPREAD = 3, 0.15, 20e-6
GAIN_DB, DELAY_SECONDS = 1.5, 15e-6  # worth telling
MISFIT_SHARE, SCALE_ERROR = 0.2, 1.2


@dataclass
class Survey:
    array: MicArray
    """With all the corrections that were found."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was found in order, or could not be told."""

    @property
    def verdict(self) -> str:
        return f"{len(self.problems) or 'no'} problem{'s' * (len(self.problems) > 1)}"

    @property
    def lines(self) -> list[str]:
        return [f"! {line}" for line in self.problems] + [f"- {line}" for line in self.notes]


def survey(
    audio: Audio, rate: int, array: MicArray, *, guided: bool = False, speed: float = SPEED_OF_SOUND
) -> Survey:
    """Take (sample, channel). If `guided`, it holds a sound in front and then on the left."""
    if len(audio) < LEAST_EVENTS * EVENT_SECONDS * rate:
        raise RtbeamError(f"a check needs {LEAST_EVENTS * EVENT_SECONDS:g} s of sound or more")
    check_speed(speed)
    result = Survey(array)
    mics = _sort_out_faults(result, audio, rate, speed)
    if mics is None:
        return result
    if not _even_gains(result, mics, rate):
        return result
    leads = _events(mics * result.array.factors.astype(np.float32), rate, result.array, speed)
    if len(leads) < LEAST_EVENTS:
        result.problems.append(
            "no sound came clearly from one direction; talk or clap a metre away"
        )
        return result
    if _fit_order(result, leads):
        _fit_scale(result, leads * speed)
        _fit_delays(result, leads)
        if guided:
            _fit_bearings(result, leads * speed)
    return result


def _sort_out_faults(result: Survey, audio: Audio, rate: int, speed: float) -> Audio | None:
    """Return the microphones that are left, or None if nothing more can be checked."""
    array, size = result.array, round(WINDOW_SECONDS * rate)
    mics, monitor = audio[:, array.columns(audio.shape[1])], Monitor(array, rate, speed, quiet=True)
    counts, windows = Counter[tuple[int, Fault]](), len(mics) // size
    for start in range(0, windows * size, size):
        monitor.add(np.ascontiguousarray(mics[start : start + size].T), 0)
        counts.update(monitor.faults.items())
    if not mics.any():
        result.problems.append(
            "the input is all zeros; is it muted, or is permission to use it missing?"
        )
        return None
    for fault in Fault:
        if found := sorted(mic for mic, kind in counts if kind is fault):
            share = max(counts[mic, fault] for mic in found) / windows
            channels = name_channels([array.channel_numbers[mic] for mic in found])
            result.problems.append(
                f"{channels} {fault}" + f", {share:.0%} of the time" * (share < 0.7)
            )
    lasting = [key for key, count in counts.items() if count > LASTING_SHARE * windows]
    flipped = {mic + 1 for mic, fault in lasting if fault is Fault.INVERTED}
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
    return np.where(abs(mics) < MAX_SAMPLE, mics, 0)[:, kept]


def _even_gains(result: Survey, mics: Audio, rate: int) -> bool:
    """Return whether the gains make sense. The median band decides, over the louder moments."""
    array, framing = result.array, Framing.at(rate)
    analysis, starts = Analysis(framing, len(array)), range(0, len(mics), rate)
    power = np.concatenate(
        [abs(analysis.push(mics[at : at + rate])[::4, :, 8:112]) ** 2 for at in starts]
    )
    loudness = power.sum(axis=(1, 2))
    bands = (
        power[loudness >= np.median(loudness)].sum(axis=0).reshape(len(array), -1, 8).sum(axis=2)
    )
    levels = 10 * np.log10(bands + 1e-30)
    gains = np.median(levels - np.median(levels, axis=0), axis=1).clip(-40, 40)
    left = gains.astype(float) - (array.gains_db or 0)
    if (lead := left.max() - np.sort(left)[-2]) > LONE_DB:
        loud = array.channel_numbers[left.argmax()]
        result.problems.append(f"channel {loud} is {lead:.0f} dB over the rest; are they dead?")
        return False
    for mic in np.flatnonzero(abs(left - np.median(left)) > GAIN_DB):
        more = "louder" if left[mic] > 0 else "quieter"
        result.problems.append(
            f"channel {array.channel_numbers[mic]} is {abs(left[mic]):.1f} dB {more} than the rest"
        )
    if abs(left - np.median(left)).max() <= GAIN_DB:
        result.notes.append(f"the gains lie within {np.ptp(left):.1f} dB of each other")
    result.array = replace(array, gains_db=tuple((gains.astype(float).round(2) + 0.0).tolist()))
    return True


def _events(mics: Audio, rate: int, array: MicArray, speed: float) -> Real:
    """Return the leads (event, mic) of the clearest sounds, in order of time and as calibrated."""
    size, longest = round(EVENT_SECONDS * rate), (3 * array.aperture + 0.1) / speed
    found = [
        arrivals(mics[at : at + size], rate, longest)
        for at in range(0, len(mics) - size + 1, size // 2)
    ]
    leads = [
        leads
        for leads, clarity, spread in found
        if clarity > LEAST_CLARITY and spread < MOST_SPREAD
    ]
    return np.asarray(np.reshape(leads, (-1, len(array))) + (array.delays or 0))


def _places(array: MicArray) -> Real:
    return np.asarray(array.centred @ array.span.T)


def _fit_order(result: Survey, leads: Real) -> bool:
    """Return whether the leads fit the geometry, in its own order or a better one."""
    from scipy.optimize import quadratic_assignment  # a slow import

    array, mics = result.array, len(result.array)
    if mics <= len(array.span) + 1:
        result.notes.append("with so few microphones any order fits; a guided check can tell")
        return True
    places, size = _places(array), np.sqrt(np.mean(leads**2))

    def error(order: Indices) -> float:
        each = np.sqrt(np.mean(misfit(leads, places[order]) ** 2, axis=1))
        return float(np.percentile(each, 85) / (size + 1e-5))

    plain = np.arange(mics)
    if error(plain) < MISFIT_SHARE / 2:
        is_varied = len(_by_direction(leads)) >= 2
        doubt = "" if is_varied else ", but sound from one direction can fit a wrong order"
        result.notes.append(f"the channels' order fits the geometry{doubt}")
        return True
    rng, matrices = np.random.default_rng(0), (leads.T @ leads / size**2, unexplained(places))
    starts = [plain, *(rng.permutation(mics) for _ in range(60 * (mics <= FULL_SEARCH_MICS)))]
    orders = [
        quadratic_assignment(
            *matrices, "2opt", {"partial_guess": np.c_[plain, start], "rng": rng}
        ).col_ind
        for start in starts
    ]
    least = min(map(error, orders))
    order = max(
        (o for o in orders if error(o) <= 1.2 * least + 1e-6), key=lambda o: (o == plain).sum()
    )
    is_better = least < min(MISFIT_SHARE, 0.4 * error(plain))
    if is_better and mics > FULL_SEARCH_MICS and (order != plain).sum() > MOST_MOVED:
        result.problems.append("the order does not fit, in too many channels to put right")
        return False
    if is_better:
        moved = (
            np.array(array.channel_numbers)[order != plain],
            np.array(array.channel_numbers)[order][order != plain],
        )
        heard, listed = (format_channels(tuple(channels.tolist())) for channels in moved)
        result.problems.append(
            f"the order does not fit: channels {heard} lie where the geometry has {listed}, or "
            "a turn or mirror image of that"
        )
        result.array = replace(array, positions=array.positions[order], design=None)
        return True
    if error(plain) < MISFIT_SHARE * 1.5:
        result.notes.append("the channels' order fits the geometry, though not closely")
        return True
    result.problems.append(
        "the sound does not fit the geometry in any order; is it the right array?"
    )
    return False


def _waves(array: MicArray, paths: Real) -> Real:
    """Return each event's direction (event, 3) along the axes seen, from its leads in metres."""
    return np.asarray(paths @ np.linalg.pinv(_places(array)).T @ array.span)


def _fit_scale(result: Survey, paths: Real) -> None:
    """A direction has length 1. A flat array sees a part of it, so it can only prove too small."""
    array = result.array
    lengths = np.linalg.norm(_waves(array, paths), axis=1)
    scale = float(np.median(lengths) if array.shape == "3-D" else np.percentile(lengths, 80))
    if scale > SCALE_ERROR or (scale < 1 / SCALE_ERROR and array.shape == "3-D"):
        result.problems.append(
            f"the scale does not fit: the array is about {scale:.2f} times the size stated"
        )
        centre = array.positions.mean(axis=0)
        result.array = replace(array, positions=centre + scale * array.centred, design=None)
    elif scale < 0.6:
        result.notes.append(
            f"all sound came from off the array's {array.shape}, or it is {scale:.2f} times the "
            "size stated; make a sound in line with it to tell"
        )
    else:
        result.notes.append("the scale fits")


def _by_direction(leads: Real) -> list[Real]:
    """Return the events in groups of two or more, each from about one direction."""
    groups, reach = [], 0.5 * np.linalg.norm(leads, axis=1).max()
    while len(leads):
        near = np.linalg.norm(leads[:, None] - leads, axis=2) <= reach
        groups.append(leads[most := near[near.sum(axis=1).argmax()]])
        leads = leads[~most]
    return [group for group in groups if len(group) > 1]


def _sparsest(delays: Real, places: Real) -> Real:
    """A part of the delays looks like a direction. Take what leaves most channels right."""
    columns, left = np.column_stack([np.ones(len(places)), places]), delays
    for _ in range(40):
        weights = (abs(left) + 1e-7) ** -0.5
        left = delays - columns @ np.linalg.lstsq(columns * weights[:, None], delays * weights)[0]
    return np.asarray(left)


def _fit_delays(result: Survey, leads: Real) -> None:
    """From one place, a room's echoes shift the leads as a delay would; so it takes several."""
    array = result.array
    rows = [-misfit(np.median(place, axis=0), _places(array)) for place in _by_direction(leads)]
    if len(rows) < 2 or len(array) <= len(array.span) + 1:
        result.notes.append(
            "timing needs sounds from two directions or more, and spare microphones"
        )
        return
    agreed = (np.sign(rows) == np.sign(np.median(rows, axis=0))).mean(axis=0) > 0.7
    delays = _sparsest(np.median(rows, axis=0) * agreed, _places(array))
    for mic in np.flatnonzero(abs(delays) > DELAY_SECONDS):
        when = "late" if delays[mic] > 0 else "early"
        result.problems.append(
            f"channel {array.channel_numbers[mic]} is about "
            f"{abs(delays[mic]) * 1e6:.0f} microseconds {when}"
        )
    result.notes.append(f"the timing lies within {max(2, np.ptp(delays) * 1e6):.0f} microseconds")
    total = (delays + (array.delays or 0)).clip(-1e-3, 1e-3).round(7) + 0.0
    result.array = replace(array, delays=tuple(total.tolist()))


def _fit_bearings(result: Survey, paths: Real) -> None:
    waves, quarter = _waves(result.array, paths), max(1, len(paths) // 4)
    turned, finding = orient(
        result.array, np.median(waves[:quarter], axis=0), np.median(waves[-quarter:], axis=0)
    )
    (result.notes if turned is result.array else result.problems).append(finding)
    result.array = result.array if turned is None else turned
