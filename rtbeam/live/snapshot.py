"""What a window needs to draw a running session, computed beside the pipeline."""

from collections import deque
from dataclasses import dataclass
from itertools import count

import numpy as np

from rtbeam import acoustics
from rtbeam.array import MicArray
from rtbeam.axes import Audio, Complex, Real
from rtbeam.directions import from_angles, to_angles
from rtbeam.live.session import Session
from rtbeam.locate.grid import PROFILE_AZIMUTHS
from rtbeam.pipeline import Output, Step
from rtbeam.tracks import Track

HISTORY_SECONDS = 8.0
PATTERN_HZ = np.geomspace(500, 3800, 12)  # where speech is understood, and every rate reaches
_NUMBERS = count()


@dataclass(frozen=True)
class Stream:
    """What stays the same throughout a session."""

    number: int
    """Differs from one session to the next."""
    name: str
    array: MicArray
    rate: int
    delay: float
    step_seconds: float
    bins: int


@dataclass(frozen=True)
class Snapshot:
    """The latest step. Levels and gains are in dB."""

    time: float
    sources: tuple[Track, ...]
    spatial_spectrum: Real
    """At each of PROFILE_AZIMUTHS, from 0 to 1."""
    look: tuple[float, float] | None
    beampattern: Real | None
    """At each of PROFILE_AZIMUTHS and the look's elevation, averaged over PATTERN_HZ."""
    spectrogram: Real
    """(step, bin) of the beam, for each step since the last snapshot."""
    rms: Real
    peak: Real
    """Both (mic,). The peak is the highest since the last snapshot."""
    dropouts: int
    is_waiting: bool
    """Whether the device is lost."""


class Observer:
    """A sink that keeps the latest steps, for another thread to take as a snapshot."""

    def __init__(self, session: Session) -> None:
        self._session, self._pipeline = session, session.pipeline
        pipeline = session.pipeline
        self.stream = Stream(
            next(_NUMBERS),
            session.source.name,
            pipeline.array,
            session.source.rate,
            pipeline.delay,
            pipeline.step_seconds,
            len(pipeline.framing.frequencies),
        )
        self._steps: deque[Step] = deque(maxlen=round(HISTORY_SECONDS / pipeline.step_seconds))
        self._full_scale = (pipeline.framing.analysis_window.sum() / 2) ** 2
        self._bins = np.searchsorted(pipeline.framing.frequencies, PATTERN_HZ)
        self._patterned: Complex | None = None
        self._elevation = 0.0
        self._pattern: Real | None = None

    def __call__(self, _block: Audio, output: Output) -> None:
        self._steps.extend(output.steps)

    def take(self) -> Snapshot | None:
        """Return None if no step has ended since the last time."""
        steps = [self._steps.popleft() for _ in range(len(self._steps))]
        if not steps:
            return None
        latest = steps[-1]
        look = None if latest.look is None else to_angles(latest.look)
        power = abs(np.array([step.beam_spectrum for step in steps])) ** 2
        return Snapshot(
            latest.time,
            latest.sources,
            self._pipeline.localiser.grid.profile(latest.spectrum).clip(0, 1),
            look,
            None if look is None else self._beampattern(look[1]),
            acoustics.decibels(power / self._full_scale).astype(np.float32),
            acoustics.decibels(latest.rms**2),
            acoustics.decibels(np.max([step.peak for step in steps], axis=0) ** 2),
            self._session.dropouts + self._session.speaker.dropouts,
            self._session.is_waiting,
        )

    def _beampattern(self, elevation: float) -> Real | None:
        pipeline = self._pipeline
        weights = pipeline.beam.weights if pipeline.beam else None
        if weights is not None and not (
            weights is self._patterned and elevation == self._elevation
        ):
            self._patterned, self._elevation = weights, elevation
            gains = acoustics.beampattern(
                weights[self._bins],
                pipeline.array.centred,
                pipeline.framing.frequencies[self._bins],
                from_angles(PROFILE_AZIMUTHS, elevation),
                speed=pipeline.speed,
            )
            self._pattern = acoustics.decibels(gains.mean(axis=1))
        return self._pattern
