"""Whole jobs on files: locate, enhance, separate and simulate."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rtbeam import array as arrays
from rtbeam.acoustics import SPEED_OF_SOUND
from rtbeam.array import MicArray
from rtbeam.audio.file import FileSource
from rtbeam.audio.recorder import recorder
from rtbeam.audio.tracklog import STANDARD_OUTPUT, SUFFIXES, track_log
from rtbeam.axes import Audio
from rtbeam.beam.steered import DEFAULT_BEAM, BeamKind
from rtbeam.effect import Effect, Meter
from rtbeam.errors import RtbeamError
from rtbeam.locate.catalogue import DEFAULT_LOCALISER, LocaliserKind
from rtbeam.locate.sectors import Sectors
from rtbeam.outputs import check_distinct, staged
from rtbeam.pipeline import Output
from rtbeam.progress import Progress
from rtbeam.run import Files, Sink, pipeline_for, run
from rtbeam.scene import Scene, SceneSource, load_scene
from rtbeam.steering import Steer
from rtbeam.tracks import Sighting, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = ".png", ".svg", ".pdf"


def locate(
    file: str | Path,
    array: str | Path | MicArray,
    *,
    out: str | Path | None = None,
    plot: str | Path | None = None,
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    ignore: Sectors = (),
    speed: float = SPEED_OF_SOUND,
    progress: Progress | None = None,
) -> list[Sighting]:
    """Return the sources in a recording, and write its tracks (.jsonl or .csv) and a picture."""
    job = _Job(
        file, array, Files(tracks=out), beam=None, localiser=localiser, ignore=ignore, speed=speed
    )
    if plot is None:
        return job.run(progress)
    from rtbeam.chart import TrackChart  # Matplotlib is slow to import

    chart = TrackChart(job.pipeline)
    with job.drawing(Path(plot), chart.figure):
        return job.run(progress, lambda _, output: chart.add(output.steps))


def track_paths(files: Sequence[Path], out: Path | None) -> list[Path | None]:
    """Return where each recording's tracks go: to one file, or to <stem>.jsonl in a folder."""
    if out is None:
        return [None] * len(files)
    paths: list[Path | None] = [out / f"{file.stem}.jsonl" for file in files]
    if not out.is_dir() and (
        out.suffix.lower() in SUFFIXES or out == STANDARD_OUTPUT or out.exists()
    ):
        if len(files) > 1:
            raise RtbeamError(f"{out} holds the tracks of one recording; for more, name a folder")
        paths = [out]
    elif not out.is_dir() and out.suffix[1:].isalpha():
        raise RtbeamError(f"{out} must end in .jsonl or .csv, or be a folder that exists")
    check_distinct(paths, files)
    return paths


def enhance(
    file: str | Path,
    array: str | Path | MicArray,
    out: str | Path,
    *,
    steer: Steer = None,
    beam: BeamKind = DEFAULT_BEAM,
    plot: str | Path | None = None,
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    ignore: Sectors = (),
    speed: float = SPEED_OF_SOUND,
    progress: Progress | None = None,
) -> Effect:
    """Write the beam, aligned with the recording and as long, and return what it did."""
    job = _Job(
        file,
        array,
        Files(beam=out),
        beam=beam,
        steer=steer,
        localiser=localiser,
        ignore=ignore,
        speed=speed,
    )
    meter = Meter(job.pipeline)
    if plot is None:
        return meter.effect(job.run(progress, meter))
    from rtbeam.chart import EffectChart

    chart = EffectChart(job.pipeline)
    meter.watcher = chart.add
    with job.drawing(Path(plot), chart.figure):
        return meter.effect(job.run(progress, meter))


def separate(
    file: str | Path,
    array: str | Path | MicArray,
    out: str | Path,
    *,
    beam: BeamKind = DEFAULT_BEAM,
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    ignore: Sectors = (),
    speed: float = SPEED_OF_SOUND,
    progress: Progress | None = None,
) -> list[Sighting]:
    """Write each source's audio, their list and the tracks to a folder; return the sources."""
    job = _Job(
        file,
        array,
        Files(sources=out),
        beam=None,
        separate=beam,
        localiser=localiser,
        ignore=ignore,
        speed=speed,
    )
    return job.run(progress)


def simulate(
    scene: str | Path | Scene, out: str | Path, *, progress: Progress | None = None
) -> Path:
    """Write a scene's microphone signals, and beside them its true tracks; return their path."""
    source, audio = SceneSource(load_scene(scene)), Path(out)
    truth = audio if audio.is_char_device() else audio.parent / f"{audio.stem}.truth.jsonl"
    check_distinct([audio, truth], source.files)
    with recorder(audio, source.rate, source.channels) as write, track_log(truth) as log:
        for block, report in source.render():
            write(block)
            log([report])
            if progress and source.samples:
                progress(len(block) / source.samples)
    return truth


class _Job:
    """One recording on its way through a pipeline with these options."""

    def __init__(
        self, file: str | Path, array: str | Path | MicArray, files: Files, **options: object
    ) -> None:
        mics = arrays.load(array)
        self._source, self._files = FileSource(file), files
        self.pipeline = pipeline_for(self._source, mics, **options)

    def run(self, progress: Progress | None, *sinks: Sink) -> list[Sighting]:
        source, summary = self._source, Summary()

        def follow(block: Audio, output: Output) -> None:
            summary.add(output.steps)
            if progress and source.samples:
                progress(len(block) / source.samples)

        with self._files.open(source, self.pipeline) as write:
            run(source, self.pipeline, write, follow, *sinks)
        return summary.sightings()

    @contextmanager
    def drawing(self, path: Path, figure: "Callable[[str], Figure]") -> Iterator[None]:
        """Check a picture's path now, and save the figure of this title after the run."""
        if path.suffix.lower() not in PICTURES:
            raise RtbeamError(f"{path} must end in {', '.join(PICTURES)}")
        check_distinct([path, *self._files.paths], [*self._source.files, *self.pipeline.files])
        with staged(path) as draft:
            yield
            figure(self._source.name).savefig(draft, format=path.suffix[1:].lower())
