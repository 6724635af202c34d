"""Turning a localiser's peaks into sources with lasting identities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rtbeam.array import MicArray
from rtbeam.axes import Direction
from rtbeam.directions import to_angles
from rtbeam.locate.scan import Peak
from rtbeam.locate.sectors import Sector
from rtbeam.tracks import Track

MAX_SOURCES = 4
# Distances are chords of the unit sphere, along the axes that the array observes.
GATE = 0.3  # how far a peak may lie from its source: 17 degrees
APART = 0.21  # two sources any nearer are one
UPRIGHT = 0.5  # what height counts on a 3-D array, where the floor's echo splits a source in two
DRIFT, DRIFT_SECONDS = 0.35, 1.2  # how much further for each second of a pause, and for how long
MEMORY_SECONDS = 30.0  # a source that returns within this time keeps its id
# The chance that a peak needs to start a track, to wake a known one, and to keep one going.
BIRTH_CHANCE, RETURN_CHANCE, DEATH_CHANCE = 0.75, 0.55, 0.4
KNOWN_SECONDS = 0.5  # of sound, after which a source is more than a blip
# Other peaks must last before they count, and their track outlasts the gaps between words.
BIRTH_SECONDS, HOLD_SECONDS = 0.07, 0.7
TURN_SECONDS = 0.1  # how far such a track lags behind a moving source
STRENGTH_SECONDS = 1.0  # over which sources are compared
TAKEOVER = 1.5  # how much stronger a source must be to become the main one
TURN_TAKING_SECONDS, OVERLAP = 1.2, (5.0, 1.0)  # after that long: how much, or after what silence
HINT_CHANCE, HINT_SECONDS = 0.1, 2.5  # a voice too faint to report is still worth listening to
RIVAL_HINT_CHANCE = 0.3  # but a machine's echoes must not draw the beam off that machine
LOYAL_SECONDS = 8.0  # that a silent talker stays the main source, if no other talks

Vector = tuple[float, float, float]


@dataclass(eq=False, slots=True)
class _Source:
    direction: Vector
    seen: Vector
    support: float = 0.0  # seconds of peaks, less the seconds without
    heard: float = 0.0  # seconds of peaks in all
    lasted: float = 0.0  # seconds since its track last began
    silent: float = 0.0
    strength: float = 0.0
    speech: float = 0.0
    confidence: float | None = None  # the localiser's own
    id: int = 0  # 0 until it is first reported
    active: bool = False

    @property
    def is_known(self) -> bool:
        return self.heard > KNOWN_SECONDS

    @property
    def least_chance(self) -> float:
        return DEATH_CHANCE if self.active else RETURN_CHANCE if self.is_known else BIRTH_CHANCE

    @property
    def is_voice(self) -> bool:
        return self.speech > 0.5


class Tracker:
    """Follows up to four sources, a step at a time, from the past alone."""

    def __init__(self, array: MicArray, step_seconds: float) -> None:
        self._step, self._raised = step_seconds, array.sees_elevation
        axes = np.diag([1, 1, UPRIGHT]) if array.facing is None else array.span
        self._axes = np.pad(axes, ((0, 3 - len(axes)), (0, 0))).tolist()
        self._sources: list[_Source] = []
        self._hint: Vector = (0, 0, 0)
        self._hint_age = math.inf
        self._last_id = 0
        self._main: _Source | None = None
        self.ignored: Sequence[Sector] = ()

    @property
    def main(self) -> int | None:
        """The main source's id, even if it is silent: a voice before others, then the louder."""
        return self._main.id if self._main else None

    @property
    def hint(self) -> Direction | None:
        """Where a voice may lately have been, if the main source is none."""
        main = self._main
        if self._hint_age > HINT_SECONDS:
            return None
        if main and (main.is_voice or math.dist(main.seen, self._see(*self._hint)) < GATE):
            return None
        return np.array(self._hint)

    def direction(self, id: int) -> Direction | None:
        """Return where a source is or last was, or None once it is forgotten."""
        return next((np.array(s.direction) for s in self._sources if s.id == id), None)

    def ignores(self, direction: Sequence[float]) -> bool:
        return any(sector.holds(*direction) for sector in self.ignored)

    def update(self, peaks: Sequence[Peak]) -> tuple[Track, ...]:
        """Take the next step's peaks and return the sources that sound, in order of id."""
        self._hint_age += self._step
        for source in self._sources:
            source.silent += self._step
            source.lasted = source.lasted + self._step if source.active else 0.0
            source.strength *= 1 - self._step / STRENGTH_SECONDS
        for peak in peaks:
            self._note_voice(peak)
        for source, peak in self._match([p for p in peaks if (p.chance or 1) > DEATH_CHANCE]):
            self._hear(source, peak)
        for source in [source for source in self._sources if source.silent]:
            source.support = max(0.0, source.support - self._step)
            source.active &= source.confidence is None and source.silent < HOLD_SECONDS
            if source.silent > MEMORY_SECONDS or not (source.id or source.support > 1e-9):
                self._sources.remove(source)
        active = self._active()
        self._choose_main(active)
        if self._main and self._main.active and not self._main.is_known:
            self._hint_age = math.inf  # as a sound begins, its echoes may pass for a voice
        return tuple([self._track(source) for source in sorted(active, key=lambda s: s.id)])

    def _note_voice(self, peak: Peak) -> None:
        least = RIVAL_HINT_CHANCE if self._main and self._main.active else HINT_CHANCE
        is_voice = (peak.chance or 0) > least and peak.speech > 0.5
        is_free = self._hint_age > 0.5 or math.dist(peak[:3], self._hint) < GATE
        if is_voice and is_free and not self.ignores(peak[:3]):
            self._hint, self._hint_age = peak[:3], 0.0

    def _see(self, x: float, y: float, z: float) -> Vector:
        (a, b, c), (d, e, f), (g, h, i) = self._axes
        return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z

    def _match(self, peaks: Sequence[Peak]) -> list[tuple[_Source, Peak]]:
        """Pair peaks with sources, the likeliest first; a peak that is left over gets a new one."""
        seen, options = [self._see(peak.x, peak.y, peak.z) for peak in peaks], []
        for index, place in enumerate(seen):
            options.append((math.inf, -peaks[index].strength, index, -1))
            for number, source in enumerate(self._sources):
                gap, pause = math.dist(place, source.seen), source.silent - self._step
                if gap < GATE + DRIFT * pause * (pause < DRIFT_SECONDS) * source.is_known:
                    # One that sounds comes before one that did, and a known one before a blip.
                    doubt = 0.15 * (not source.active) + 0.15 / (1 + source.heard)
                    options.append((gap + doubt, 0.0, index, number))
        taken: dict[int, int] = {}
        for *_, index, number in sorted(options):
            if index in taken or number in taken.values():
                continue
            if any(math.dist(seen[index], seen[other]) < APART for other in taken):
                continue  # it is what is left of the other
            if number < 0:
                number = len(self._sources)
                self._sources.append(_Source(peaks[index][:3], seen[index]))
            taken[index] = number
        return [(self._sources[number], peaks[index]) for index, number in taken.items()]

    def _hear(self, source: _Source, peak: Peak) -> None:
        step = self._step
        if peak.chance is None:
            source.support = min(source.support + step, HOLD_SECONDS)
            pull = step / TURN_SECONDS if source.active else 0.6
            source.active |= source.support >= BIRTH_SECONDS
        elif peak.chance > source.least_chance:
            pull = 0.6 if source.active else 1.0
            source.active, source.confidence = True, peak.confidence
        else:
            return
        x, y, z = source.direction
        x, y, z = x + pull * (peak.x - x), y + pull * (peak.y - y), z + pull * (peak.z - z)
        length = math.hypot(x, y, z)
        source.direction = x / length, y / length, z / length
        source.seen = self._see(*source.direction)
        source.silent, source.heard = 0.0, source.heard + step
        source.strength += peak.strength * step / STRENGTH_SECONDS
        source.speech += (peak.speech - source.speech) * step / min(source.heard, STRENGTH_SECONDS)
        if source.active and not source.id and not self.ignores(source.direction):
            source.id = self._last_id = self._last_id + 1

    def _active(self) -> list[_Source]:
        """Return the strongest sources to report; of two that have met, the newer is dropped."""
        kept: list[_Source] = []
        for source in sorted([s for s in self._sources if s.active], key=lambda s: -s.heard):
            if any(math.dist(source.seen, other.seen) < APART for other in kept):
                self._sources.remove(source)
            else:
                kept.append(source)
        kept = [s for s in kept if s.id and not (self.ignored and self.ignores(s.direction))]
        return sorted(kept, key=lambda s: -s.strength)[:MAX_SOURCES]

    def _choose_main(self, active: list[_Source]) -> None:
        main = self._main
        if main and (main not in self._sources or self.ignores(main.direction)):
            main = self._main = None
        if not active:
            return
        best = next((source for source in active if source.is_voice), active[0])
        if main is None or best.is_voice > main.is_voice:
            self._main = best
        elif best.is_voice < main.is_voice:
            self._main = main if main.silent < LOYAL_SECONDS else best
        else:
            # One who has just begun may be taking a turn; one who talks over the other is not.
            takeover, pause = (TAKEOVER, 0.0) if best.lasted < TURN_TAKING_SECONDS else OVERLAP
            gone = not main.active and main.silent > pause
            if gone or best.strength > takeover * main.strength:
                self._main = best

    def _track(self, source: _Source) -> Track:
        confidence = source.confidence
        if confidence is None:
            confidence = (
                (1 + source.support / HOLD_SECONDS) / 2 * (1 - source.silent / HOLD_SECONDS)
            )
        azimuth, elevation = to_angles(source.direction)
        return Track(source.id, azimuth, elevation if self._raised else None, round(confidence, 2))
