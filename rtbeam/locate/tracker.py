"""Turning a localiser's peaks into sources with lasting identities."""

import math
from dataclasses import dataclass

from rtbeam.array import MicArray
from rtbeam.axes import Direction
from rtbeam.directions import unit
from rtbeam.locate.scan import Scan
from rtbeam.tracks import Track

MAX_SOURCES = 4
GATE = 0.3  # how far a peak may lie from its source, as a chord of the unit sphere: 17 degrees
DRIFT = 0.3  # how much further for each second of a pause, in which the source may move on
BIRTH_SECONDS = 0.07  # of peaks in one place, before a source is reported
HOLD_SECONDS = 0.7  # bridges the gaps between words
MEMORY_SECONDS = 10.0  # a source that returns within this time keeps its id
TURN_SECONDS = 0.1  # how far a track lags behind a moving source
STRENGTH_SECONDS = 1.0  # over which sources are compared
TAKEOVER = 1.5  # how much stronger a source must be to become the main one


@dataclass(eq=False)
class _Source:
    direction: Direction
    seen: list[float]  # the direction's parts along the axes that the array observes
    support: float = 0.0  # seconds of peaks, less the seconds without
    silent: float = 0.0
    strength: float = 0.0
    id: int = 0  # 0 until it is first reported
    active: bool = False

    @property
    def gate(self) -> float:
        return GATE + DRIFT * self.silent * self.active


class Tracker:
    """Follows up to four sources, a step at a time, from the past alone."""

    def __init__(self, array: MicArray, step_seconds: float) -> None:
        self._array, self._step = array, step_seconds
        self._sources: list[_Source] = []
        self._last_id = 0
        self._main: _Source | None = None

    @property
    def main(self) -> Direction | None:
        """Where the strongest source is, or last was."""
        return self._main.direction if self._main else None

    def update(self, scan: Scan) -> tuple[Track, ...]:
        """Take the next step's peaks and return the sources that sound, in order of id."""
        heard: list[_Source] = []
        for direction, strength in zip(scan.directions, scan.strengths.tolist(), strict=True):
            source = self._nearest(direction)
            if source not in heard:  # a second peak beside a source is what is left of the first
                heard.append(source)
                self._hear(source, direction, strength)
        for source in self._sources:
            source.strength *= 1 - self._step / STRENGTH_SECONDS
            if source not in heard:
                source.silent += self._step
                source.support = max(0.0, source.support - self._step)
                source.active &= source.silent < HOLD_SECONDS
        self._sources = [s for s in self._sources if _is_remembered(s)]
        active = self._active()
        self._choose_main(active)
        return tuple(self._track(source) for source in sorted(active, key=lambda s: s.id))

    def _nearest(self, direction: Direction) -> _Source:
        """Return the source that a peak belongs to: one that sounds, one that did, or a new one."""
        seen = (self._array.span @ direction).tolist()
        near = [s for s in self._sources if math.dist(s.seen, seen) < s.gate]
        if near:
            return min(near, key=lambda s: (not s.active, math.dist(s.seen, seen)))
        self._sources.append(_Source(direction, seen))
        return self._sources[-1]

    def _hear(self, source: _Source, direction: Direction, strength: float) -> None:
        pull = self._step / TURN_SECONDS if source.active else 0.6
        source.direction = unit(source.direction + pull * (direction - source.direction))
        source.seen = (self._array.span @ source.direction).tolist()
        source.strength += strength * self._step / STRENGTH_SECONDS
        source.support = min(source.support + self._step, HOLD_SECONDS)
        source.silent = 0.0
        if source.support >= BIRTH_SECONDS:
            source.active = True
            if not source.id:
                source.id = self._last_id = self._last_id + 1

    def _active(self) -> list[_Source]:
        """Return the strongest sources that sound; of two that have met, the weaker is dropped."""
        kept: list[_Source] = []
        for source in sorted((s for s in self._sources if s.active), key=lambda s: -s.strength):
            if any(math.dist(source.seen, other.seen) < GATE * 0.7 for other in kept):
                self._sources.remove(source)
            else:
                kept.append(source)
        return kept[:MAX_SOURCES]

    def _choose_main(self, active: list[_Source]) -> None:
        main = self._main
        if active and (main not in active or active[0].strength > TAKEOVER * main.strength):
            self._main = active[0]

    def _track(self, source: _Source) -> Track:
        confidence = (1 + source.support / HOLD_SECONDS) / 2 * (1 - source.silent / HOLD_SECONDS)
        return Track(source.id, *self._array.angles(source.direction), round(confidence, 2))


def _is_remembered(source: _Source) -> bool:
    return source.silent < MEMORY_SECONDS if source.id else source.support > 1e-9
