"""Watching each channel for faults, in windows of a fifth of a second."""

import logging
from enum import StrEnum

import numpy as np
from scipy import fft

from rtbeam.array import MicArray
from rtbeam.array.geometry import MIN_MICROPHONES
from rtbeam.axes import Audio, Mask, Real
from rtbeam.health.arrivals import arrivals, misfit
from rtbeam.jit import kernel

log = logging.getLogger(__name__)

MAX_SAMPLE = 1e12  # the power of anything larger overflows float32
DEAD_SHARE, ALIVE_SHARE = 0.01, 0.1  # of the usual channel's power
MOST_DEAD_SHARE = 0.1  # of the second loudest's, which the usual power is at least
CLIPPED_SHARE, LEAST_CLIPPED = 0.02, 0.1  # of samples on a flat top, and its least height
CLEAN_WINDOWS = 5  # before a channel is taken back
SILENT_WINDOWS = 15
POLARITY_SECONDS, POLARITY_WINDOWS = 0.064, 2  # looked at, in every so many windows
FREE_MESSAGES, WINDOWS_A_MESSAGE = 20, 300  # a loose contact must not flood the terminal
_POWER, _MEAN, _FLAT, _BAD, _DIGEST = range(5)


class Fault(StrEnum):
    INVALID = "sends values that are not numbers"
    DEAD = "is dead"
    STUCK = "is stuck at one value"
    COPY = "is the same as another"
    CLIPPING = "is clipping"
    INVERTED = "has its polarity inverted"


class Monitor:
    """Takes one whole window at a time, so its findings do not depend on the size of blocks."""

    def __init__(self, array: MicArray, rate: int, speed: float, *, quiet: bool = False) -> None:
        self._array, self._rate, self._speed, self._quiet = array, rate, speed, quiet
        self.faults: dict[int, Fault] = {}
        """By microphone, counted from 0."""
        self.working: Mask = np.ones(len(array), bool)
        """The microphones to use. It is replaced, and not changed, when they change."""
        self._due, self._dead_power = np.zeros(len(array), int), np.zeros(len(array))
        self._windows = self._messages = 0
        self._heard, self._doubted = False, set[int]()
        self._polarity = _Polarity(array, rate, speed)
        self._gains = abs(array.factors) ** 2
        _measure(np.zeros((len(array), 1), np.float32))  # compiles now, before any audio waits

    def add(self, window: Audio, time: float) -> None:
        """Take the (mic, sample) that end at this time, with their bad values as they came."""
        self._windows += 1
        measures = _measure(window)
        self._heard |= bool(measures[[_POWER, _MEAN, _BAD]].any())
        if self._windows == SILENT_WINDOWS:
            self.explain_silence()
        found = self._find(window, measures)
        # A sound that starts as a window ends has reached only some microphones, so ask twice.
        doubted, self._doubted = self._doubted, {m for m, f in found.items() if f is Fault.DEAD}
        found = {
            m: f for m, f in found.items() if m not in self._doubted - doubted - {*self.faults}
        }
        if not (found or self.faults):
            return
        before = self.faults
        self._due[list(found)] = self._windows + CLEAN_WINDOWS
        self._due += not measures[_POWER].any()  # silence shows nothing
        self.faults = {
            mic: f for mic, f in before.items() if self._due[mic] > self._windows
        } | found
        working = self._choose()
        if not np.array_equal(working, self.working):
            self.working = working
        self._tell(before, time)

    def explain_silence(self) -> None:
        if self._windows and not (self._heard or self._quiet):
            self._heard = True
            log.warning(
                "the input is all zeros; if it is a microphone, see that it is not muted and that "
                "this program has permission to use it"
            )

    def _find(self, window: Audio, measures: Real) -> dict[int, Fault]:
        found = dict.fromkeys(np.flatnonzero(measures[_BAD]).tolist(), Fault.INVALID)
        power = (measures[_POWER] * self._gains).tolist()
        for mic in np.flatnonzero(measures[_FLAT] > CLIPPED_SHARE).tolist():
            found.setdefault(mic, Fault.CLIPPING)
        for mic in np.flatnonzero((measures[_POWER] == 0) & (measures[_MEAN] != 0)).tolist():
            found[mic] = Fault.STUCK
        alive = sorted(value for mic, value in enumerate(power) if value and mic not in found)
        if not alive:
            return found
        # If most are dead, so is the median one.
        usual = max(alive[len(alive) // 2], MOST_DEAD_SHARE * alive[max(0, len(alive) - 2)])
        for mic, value in enumerate(power):
            least = DEAD_SHARE * usual
            if self.faults.get(mic) is Fault.DEAD:
                # In a pause a dead channel's hiss is as loud as the rest, so it must have risen.
                self._dead_power[mic] = min(self._dead_power[mic], value)
                least = max(ALIVE_SHARE * usual, 4 * self._dead_power[mic])
            else:
                self._dead_power[mic] = value
            if value < least:
                found.setdefault(mic, Fault.DEAD)
        if len(set(digests := measures[_DIGEST].tolist())) < len(power):
            sound = [mic for mic in range(len(power)) if mic not in found]
            found |= dict.fromkeys(self._copies(window, sound, digests), Fault.COPY)
        if self._windows % POLARITY_WINDOWS == 0:
            self._polarity.add(window, list(found))
        return dict.fromkeys(self._polarity.inverted, Fault.INVERTED) | found

    def _copies(self, window: Audio, mics: list[int], digests: list[float]) -> list[int]:
        """Return the channels that repeat another, unless a lone wave explains it.

        In a simulation without noise, a wave reaches some microphones at the very same time.
        """
        twins = [(a, b) for a in mics for b in mics if a < b and digests[a] == digests[b]]
        known = [mic for pair in twins for mic in pair if self.faults.get(mic) is Fault.COPY]
        if not twins or known:
            return known
        places = self._array.centred[mics] @ self._array.span.T
        leads = arrivals(window[mics].T, self._rate, self._array.aperture / self._speed)[0]

        def error(without: int = -1) -> float:
            kept = np.array(mics) != without
            return float(abs(misfit(leads[kept], places[kept])).max()) * self._speed

        close, can_tell = 0.02 * self._array.aperture, len(mics) > places.shape[1] + 1
        if can_tell and len({digests[mic] for mic in mics}) > 1 and error() < close:
            return []
        # The copy is the one without which a wave fits. Where that does not show, both must go.
        errors = {mic: error(mic) for pair in twins for mic in pair}
        cleared = {
            a for pair in twins for a, b in (pair, pair[::-1]) if errors[a] > 3 * errors[b] + close
        }
        return sorted(errors.keys() - cleared)

    def _choose(self) -> Mask:
        """Leave out each kind of fault, the worst first, while enough microphones remain."""
        working = np.ones(len(self._array), bool)
        for kind in Fault:
            mics = [mic for mic, fault in self.faults.items() if fault is kind]
            is_loud = kind is Fault.CLIPPING and len(mics) > len(working) / 3
            if not is_loud and working.sum() - len(mics) >= MIN_MICROPHONES:
                working[mics] = False
        return working

    def _tell(self, before: dict[int, Fault], time: float) -> None:
        news: dict[str, list[int]] = {}
        for mic in sorted({*before, *self.faults}):
            if (fault := self.faults.get(mic)) != before.get(mic):
                text = (
                    f"{fault}{'' if self.working[mic] else ', and is left out'}"
                    if fault
                    else "works again"
                )
                news.setdefault(text, []).append(self._array.channel_numbers[mic])
        for text, channels in news.items():
            if (
                not self._quiet
                and self._messages < FREE_MESSAGES + self._windows // WINDOWS_A_MESSAGE
            ):
                self._messages += 1
                log.warning("at %.1f s, %s %s", time, name_channels(channels), text)


def name_channels(channels: list[int]) -> str:
    """Return a subject that takes a singular verb."""
    listed = ", ".join(map(str, channels))
    return f"channel {listed}" if len(channels) == 1 else f"each of channels {listed}"


class _Polarity:
    """Where a wavelength is six times their distance, two microphones hear any sound in phase."""

    def __init__(self, array: MicArray, rate: int, speed: float) -> None:
        self._size = fft.prev_fast_len(round(POLARITY_SECONDS * rate))
        hertz = fft.rfftfreq(self._size, 1 / rate)
        self._bins = np.flatnonzero((hertz > 70) & (hertz < 1000))
        near = np.argsort(array.distances, axis=1, kind="stable")[:, 1:5]
        self._pairs = np.unique(
            np.sort([(a, b) for a, row in enumerate(near) for b in row]), axis=0
        ).T
        self._usable = np.outer(array.distances[*self._pairs], hertz[self._bins]) < speed / 6
        self._taper = (np.blackman(self._size) * np.sign(array.factors)[:, None]).astype(np.float32)
        self._sums = np.zeros((2, self._pairs.shape[1]))  # of the cosines, and their count
        self.inverted: list[int] = []

    def add(self, window: Audio, faulty: list[int]) -> None:
        recent = window[:, -self._size :] * self._taper
        recent[faulty] = 0
        spectra = fft.rfft(recent)
        sizes = abs(spectra)
        # What leaks from a loud tone has that tone's phases.
        low = np.where(
            sizes[:, self._bins] > 0.003 * sizes.max(), np.sign(spectra[:, self._bins]), 0
        )
        cross = low[self._pairs[0]] * low[self._pairs[1]].conj() * self._usable
        self._sums = 0.6 * self._sums + [cross.real.sum(axis=1), (cross != 0).sum(axis=1)]
        agreement = self._sums[0] / (self._sums[1] + 6)
        # It takes clear sound to change the finding either way.
        if agreement.min() < -0.55 or (self.inverted and agreement.min() > 0.3):
            self.inverted = self._minority(agreement)

    def _minority(self, agreement: Real) -> list[int]:
        matrix = np.zeros((len(self._taper),) * 2)
        matrix[*self._pairs] = agreement
        shape = np.linalg.eigh(matrix + matrix.T)[1][:, -1].round(9)
        against, along = np.flatnonzero(shape < 0).tolist(), np.flatnonzero(shape > 0).tolist()
        fewer: list[int] = min(against, along, key=lambda mics: (len(mics), 0 in mics))
        return fewer


@kernel
def _measure(window: Audio) -> Real:
    """Return (5, mic). The bad values are told by their bits, as kernels assume there are none."""
    measures, count = np.zeros((5, len(window))), window.shape[1]
    limit = np.array([MAX_SAMPLE], np.float32).view(np.int32)[0]
    for mic in range(len(window)):
        samples, bits = window[mic], window[mic].view(np.int32)
        top, digest = np.int32(0), np.int64(0)
        for n in range(count):
            top = max(top, np.int32(bits[n] & 0x7FFFFFFF))
            digest += bits[n]
        if top >= limit:
            measures[_BAD, mic], measures[_DIGEST, mic] = 1, mic
            continue
        first, total, squares, flat = samples[0], np.float32(0), np.float32(0), 0
        for n in range(count):
            total += samples[n] - first
            squares += (samples[n] - first) ** 2
        peak = np.array([top], np.int32).view(np.float32)[0]
        if peak > LEAST_CLIPPED:
            for n in range(count - 1):
                flat += (samples[n] == samples[n + 1]) & (abs(samples[n]) > np.float32(0.99) * peak)
        measures[_POWER, mic] = max(squares / count - (total / count) ** 2, 0.0)
        measures[_MEAN, mic], measures[_FLAT, mic] = first + total / count, flat / count
        measures[_DIGEST, mic] = digest + measures[_POWER, mic] / (peak * peak + 1e-30)
    return measures
