"""Turning a localiser's peaks into sources with lasting identities."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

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

Vector = tuple[float, float, float]
_ID, _HEARD, _STRENGTH = map(attrgetter, ["id", "heard", "strength"])


@dataclass(eq=False, slots=True)
class Source:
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
        self.step_seconds, self._raised = step_seconds, array.sees_elevation
        axes = np.diag([1, 1, UPRIGHT]) if array.facing is None else array.span
        self._axes = np.pad(axes, ((0, 3 - len(axes)), (0, 0))).tolist()
        self._last_id = 0
        self.ignored: Sequence[Sector] = ()
        self.sources: list[Source] = []
        """All that it remembers."""
        self.sounding: list[Source] = []
        self.peaks: Sequence[Peak] = ()
        """Those of the latest step: the sources reported, the strongest first, and the peaks."""

    def direction(self, id: int) -> Direction | None:
        """Return where a source is or last was, or None once it is forgotten."""
        for source in self.sources:
            if source.id == id:
                return np.array(source.direction)
        return None

    def ignores(self, direction: Sequence[float]) -> bool:
        return bool(self.ignored) and any(sector.holds(*direction) for sector in self.ignored)

    def update(self, peaks: Sequence[Peak]) -> tuple[Track, ...]:
        """Take the next step's peaks and return the sources that sound, in order of id."""
        step, self.peaks = self.step_seconds, peaks
        for source in self.sources:
            source.silent += step
            source.lasted = source.lasted + step if source.active else 0.0
            source.strength *= 1 - step / STRENGTH_SECONDS
        for source, peak in self._match([p for p in peaks if (p.chance or 1) > DEATH_CHANCE]):
            self._hear(source, peak)
        for source in [source for source in self.sources if source.silent]:
            source.support = max(0.0, source.support - step)
            source.active &= source.confidence is None and source.silent < HOLD_SECONDS
            if source.silent > MEMORY_SECONDS or not (source.id or source.support > 1e-9):
                self.sources.remove(source)
        self.sounding = self._active()
        return tuple(map(self._track, sorted(self.sounding, key=_ID)))

    def see(self, x: float, y: float, z: float) -> Vector:
        """Return a direction along the axes that the array observes."""
        (a, b, c), (d, e, f), (g, h, i) = self._axes
        return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z

    def _match(self, peaks: Sequence[Peak]) -> list[tuple[Source, Peak]]:
        """Pair peaks with sources, the likeliest first; a peak that is left over gets a new one."""
        seen, options = [self.see(peak.x, peak.y, peak.z) for peak in peaks], []
        for number, source in enumerate(self.sources):
            pause = source.silent - self.step_seconds
            reach = GATE + DRIFT * pause if pause < DRIFT_SECONDS and source.is_known else GATE
            for index, place in enumerate(seen):
                if (gap := math.dist(place, source.seen)) < reach:
                    # One that sounds comes before one that did, and a known one before a blip.
                    doubt = 0.15 * (not source.active) + 0.15 / (1 + source.heard)
                    options.append((gap + doubt, 0.0, index, number))
        options += [(math.inf, -peak.strength, index, -1) for index, peak in enumerate(peaks)]
        taken: dict[int, int] = {}
        for _, _, index, number in sorted(options):
            if index in taken or number in taken.values():
                continue
            if _is_near(seen[index], map(seen.__getitem__, taken)):
                continue  # it is what is left of the other
            if number < 0:
                number = len(self.sources)
                self.sources.append(Source(peaks[index][:3], seen[index]))
            taken[index] = number
        return [(self.sources[number], peaks[index]) for index, number in taken.items()]

    def _hear(self, source: Source, peak: Peak) -> None:
        step = self.step_seconds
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
        source.seen = self.see(*source.direction)
        source.silent, source.heard = 0.0, source.heard + step
        source.strength += peak.strength * step / STRENGTH_SECONDS
        source.speech += (peak.speech - source.speech) * step / min(source.heard, STRENGTH_SECONDS)
        if source.active and not source.id and not self.ignores(source.direction):
            source.id = self._last_id = self._last_id + 1

    def _active(self) -> list[Source]:
        """Return the strongest sources to report; of two that have met, the newer is dropped."""
        kept: dict[Vector, Source] = {}
        for source in sorted([s for s in self.sources if s.active], key=_HEARD, reverse=True):
            if _is_near(source.seen, kept):
                self.sources.remove(source)
            else:
                kept[source.seen] = source
        heeded = [s for s in kept.values() if s.id and not self.ignores(s.direction)]
        return sorted(heeded, key=_STRENGTH, reverse=True)[:MAX_SOURCES]

    def _track(self, source: Source) -> Track:
        confidence = source.confidence
        if confidence is None:
            confidence = (
                (1 + source.support / HOLD_SECONDS) / 2 * (1 - source.silent / HOLD_SECONDS)
            )
        azimuth, elevation = to_angles(source.direction)
        return Track(source.id, azimuth, elevation if self._raised else None, round(confidence, 2))


def _is_near(place: Vector, others: Iterable[Vector]) -> bool:
    for other in others:  # noqa: SIM110, as `any` takes twice as long
        if math.dist(place, other) < APART:
            return True
    return False
