"""The one pipeline: blocks of audio in; tracks, beam audio and levels out. No I/O, no clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtbeam.acoustics import SPEED_OF_SOUND, check_speed
from rtbeam.array import MicArray
from rtbeam.axes import Audio, Complex, Direction, Indices, Real, Spectra
from rtbeam.beam.steered import DEFAULT_BEAM, BeamKind, SteeredBeam
from rtbeam.directions import degrees_between, from_angles
from rtbeam.errors import RtbeamError
from rtbeam.locate.catalogue import DEFAULT_LOCALISER, LocaliserKind, make_localiser
from rtbeam.locate.sectors import Sector, Sectors, as_sectors
from rtbeam.locate.tracker import Tracker
from rtbeam.stft import Analysis, Framing, Synthesis
from rtbeam.tracks import Report

FRAMES_PER_STEP = 5
RESTEER_DEGREES = 2.0  # a followed source must move this far to be worth new weights
MAX_SAMPLE = 1e12  # the power of anything larger overflows float32
PIECE_VALUES = 1 << 16  # a long block is processed in pieces that stay in the processor's cache

Steer: TypeAlias = float | Sequence[float] | None
"""An azimuth or (azimuth, elevation) in degrees; None follows the main source."""


@dataclass(frozen=True, slots=True)
class Step(Report):
    """A report with all else that the pipeline knows at that moment."""

    spectrum: Real
    """The spatial spectrum on `Pipeline.localiser.grid`."""
    rms: Real
    peak: Real
    """Both (mic,), over the step; full scale is 1."""
    look: Direction | None
    beam_spectrum: Complex | None
    """(bin,): the beam's latest frame."""


@dataclass(frozen=True, slots=True)
class Output:
    beam: Audio
    """(sample,). Joined up, sample n of the beam lines up with sample n of the input."""
    steps: list[Step]


class Pipeline:
    """Locates, tracks and beamforms causally, with the same result for any size of block.

    Decisions fall on a grid of steps of 40 ms. With `beam=None` it only locates.
    """

    def __init__(
        self,
        array: MicArray,
        rate: int,
        *,
        beam: BeamKind | None = DEFAULT_BEAM,
        steer: Steer = None,
        localiser: LocaliserKind = DEFAULT_LOCALISER,
        ignore: Sectors = (),
        speed: float = SPEED_OF_SOUND,
    ) -> None:
        check_speed(speed)
        self.array, self.speed = array, speed
        self.framing = framing = Framing.at(rate)
        self.beam = None if beam is None else SteeredBeam(beam, array, framing, speed)
        self.steer(steer)
        self.localiser = make_localiser(localiser, array, framing, speed)
        self._step_samples = FRAMES_PER_STEP * framing.hop
        self.step_seconds = self._step_samples / rate
        self._tracker = Tracker(array, self.step_seconds)
        self.ignore(ignore)
        self._analysis, self._synthesis = Analysis(framing, len(array)), Synthesis(framing)
        self._frames, self._samples = _Batches(FRAMES_PER_STEP), _Batches(self._step_samples)
        self._columns: dict[int, Indices] = {}
        self._steps_done = self._owed = 0
        self._flushed = False

    @property
    def delay(self) -> float:
        """Seconds from a sample going in to its output being ready, at most.

        That is the two hops that are synthesised, and one more in which to compute them.
        """
        return 3 * self.framing.hop / self.framing.rate

    @property
    def following(self) -> bool:
        """Whether the beam follows the main source. A design with a single look never does."""
        return not self._holds and self.beam is not None and self.beam.is_steerable

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that it was made from, which no output may replace."""
        design = self.beam.design if self.beam else None
        return tuple(
            filter(None, [self.array.file, design.file if design else None, self.localiser.file])
        )

    @property
    def ignored(self) -> Sequence[Sector]:
        return self._tracker.ignored

    def steer(self, steer: Steer) -> None:
        """Hold a direction from the next frame on, or with None follow the main source."""
        if steer is not None:
            direction = look_direction(steer)
            if self.beam:
                self.beam.steer(direction)
        self._holds = steer is not None

    def ignore(self, sectors: Sectors) -> None:
        """From the next step on, neither report nor follow what sounds in these sectors."""
        self._tracker.ignored = as_sectors(sectors)

    def process(self, block: ArrayLike) -> Output:
        """Take the next (sample, channel) block, and return all that it completes."""
        if self._flushed:
            raise RtbeamError("this pipeline was flushed; make a new one for more audio")
        audio = self._admit(block)
        size = max(1, PIECE_VALUES // len(self.array) // self._step_samples) * self._step_samples
        if len(audio) <= size:
            return self._process(audio)
        parts = [self._process(audio[at : at + size]) for at in range(0, len(audio), size)]
        beam = np.concatenate([part.beam for part in parts])
        return Output(beam, [step for part in parts for step in part.steps])

    def flush(self) -> Output:
        """End the stream, and return the samples that make the beam as long as the input."""
        self._flushed = True
        if self.beam is None:
            return Output(np.zeros(0, np.float32), [])
        silence = np.zeros((2 * self.framing.hop, len(self.array)), np.float32)
        beam = self._synthesis.push(self.beam.apply(self._analysis.push(silence)))
        owed, self._owed = self._owed, 0
        return Output(beam[:owed], [])

    def _admit(self, block: ArrayLike) -> Audio:
        audio = np.asarray(block)
        if audio.ndim != 2:
            raise RtbeamError(f"audio must be (sample, channel), not of shape {audio.shape}")
        if audio.dtype.kind == "i":
            audio = audio / -float(np.iinfo(audio.dtype).min)
        return audio.astype(np.float32, copy=False)

    def _pick(self, audio: Audio) -> Audio:
        """Return the microphones, with any value that is not a number silenced."""
        width = audio.shape[1]
        if width not in self._columns:
            self._columns[width] = self.array.columns(width)
        mics = audio.T[self._columns[width]].T
        if not abs(mics).max(initial=0) < MAX_SAMPLE:
            mics[~(abs(mics) < MAX_SAMPLE)] = 0
        return mics

    def _process(self, audio: Audio) -> Output:
        mics = self._pick(audio)
        spectra = self._analysis.push(mics)
        end = FRAMES_PER_STEP - self._frames.waiting
        frames, samples = self._frames.push(spectra), self._samples.push(mics)
        steps, beamed, start = [], [], 0
        if frames is not None and samples is not None:
            rms, peak = _levels(samples)
            for index, scan in enumerate(self.localiser.scan(frames)):
                sources = self._tracker.update(scan.peaks)
                self._steps_done += 1
                time = self._steps_done * self._step_samples / self.framing.rate
                look = latest = None
                if self.beam:
                    beamed.append(self.beam.apply(spectra[start:end]))
                    look, latest = self.beam.look, beamed[-1][-1]
                    self._follow(self.beam)
                steps.append(
                    Step(time, sources, scan.spectrum, rms[index], peak[index], look, latest)
                )
                start, end = end, end + FRAMES_PER_STEP
        if self.beam is None:
            return Output(np.zeros(0, np.float32), steps)
        beam = self._synthesis.push(np.concatenate([*beamed, self.beam.apply(spectra[start:])]))
        self._owed += len(audio) - len(beam)
        return Output(beam, steps)

    def _follow(self, beam: SteeredBeam) -> None:
        number = self._tracker.main
        if not (self.following and number) or (main := self._tracker.direction(number)) is None:
            return
        if beam.look is None or degrees_between(main, beam.look) > RESTEER_DEGREES:
            beam.steer(main)


def look_direction(steer: float | Sequence[float]) -> Direction:
    """Return the unit vector for an azimuth or an (azimuth, elevation) in degrees."""
    azimuth, *rest = np.atleast_1d(steer).tolist()
    elevation = rest[0] if rest else 0.0
    if len(rest) > 1 or not math.isfinite(azimuth) or not -90 <= elevation <= 90:
        raise RtbeamError(
            f"cannot steer to {steer}; give an azimuth and an elevation of -90 to 90, in degrees"
        )
    return from_angles(azimuth, elevation)


def _levels(samples: Audio) -> tuple[Real, Real]:
    """Return the RMS and the peak (step, mic) of samples (step, sample, mic)."""
    size = np.abs(samples.transpose(0, 2, 1), order="C")
    return np.sqrt(np.vecdot(size, size) / size.shape[-1]), size.max(axis=-1)


class _Batches:
    """Regroups rows that arrive in any number into whole batches."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._parts: list[NDArray[Any]] = []
        self.waiting = 0

    def push(self, rows: Audio | Spectra) -> NDArray[Any] | None:
        """Return (batch, row, ...), or None while no batch is whole."""
        if len(rows):
            self._parts.append(rows)
        count, self.waiting = divmod(self.waiting + len(rows), self._size)
        if not count:
            return None
        joined = np.concatenate(self._parts) if len(self._parts) > 1 else self._parts[0]
        self._parts = [joined[-self.waiting :]] if self.waiting else []
        return joined[: count * self._size].reshape(count, self._size, *rows.shape[1:])
