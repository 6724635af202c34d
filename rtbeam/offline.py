"""Whole jobs on files: locate, enhance, separate and simulate.

A recording is whatever `open_recording` takes, with `raw` for samples that have no header. With an
`array` of None it is from the <stem>.array.json beside it. `channels` replaces the array's own map.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rtbeam import array as arrays
from rtbeam.acoustics import SPEED_OF_SOUND
from rtbeam.array import MicArray
from rtbeam.audio.pcm import Pcm
from rtbeam.audio.recorder import recorder
from rtbeam.audio.recording import Named, Recording, open_recording
from rtbeam.audio.tracklog import track_log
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
from rtbeam.tracks import Report, Sighting, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = ".png", ".svg", ".pdf"

Watch = Callable[[Report], None]
"""Is given each report as soon as it is made."""


def locate(
    file: Named,
    array: str | Path | MicArray | None = None,
    *,
    out: str | Path | None = None,
    plot: str | Path | None = None,
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    ignore: Sectors = (),
    speed: float = SPEED_OF_SOUND,
    raw: Pcm | str | None = None,
    channels: tuple[int, ...] | None = None,
    watch: Watch | None = None,
    progress: Progress | None = None,
) -> list[Sighting]:
    """Return the sources in a recording, and write its tracks (.jsonl or .csv) and a picture."""
    job = _Job(
        Recording.of(file, raw),
        array,
        channels,
        watch,
        Files(tracks=out),
        detailed=plot is not None,
        beam=None,
        localiser=localiser,
        ignore=ignore,
        speed=speed,
    )
    if plot is None:
        return job.run(progress)
    from rtbeam.chart import TrackChart  # Matplotlib is slow to import

    chart = TrackChart(job.pipeline)
    with job.drawing(Path(plot), chart.figure):
        return job.run(progress, lambda _, output: chart.add(output.steps))


def enhance(
    file: Named,
    array: str | Path | MicArray | None,
    out: str | Path,
    *,
    steer: Steer = None,
    beam: BeamKind = DEFAULT_BEAM,
    plot: str | Path | None = None,
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    ignore: Sectors = (),
    speed: float = SPEED_OF_SOUND,
    low_latency: bool = False,
    raw: Pcm | str | None = None,
    channels: tuple[int, ...] | None = None,
    watch: Watch | None = None,
    progress: Progress | None = None,
) -> Effect:
    """Write the beam, aligned with the recording and as long, and return what it did."""
    job = _Job(
        Recording.of(file, raw),
        array,
        channels,
        watch,
        Files(beam=out),
        detailed=False,
        beam=beam,
        steer=steer,
        localiser=localiser,
        ignore=ignore,
        speed=speed,
        low_latency=low_latency,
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
    file: Named,
    array: str | Path | MicArray | None,
    out: str | Path,
    *,
    beam: BeamKind = DEFAULT_BEAM,
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    ignore: Sectors = (),
    speed: float = SPEED_OF_SOUND,
    low_latency: bool = False,
    raw: Pcm | str | None = None,
    channels: tuple[int, ...] | None = None,
    watch: Watch | None = None,
    progress: Progress | None = None,
) -> list[Sighting]:
    """Write each source's audio, their list and the tracks to a folder; return the sources."""
    job = _Job(
        Recording.of(file, raw),
        array,
        channels,
        watch,
        Files(sources=out),
        detailed=False,
        beam=None,
        separate=beam,
        localiser=localiser,
        ignore=ignore,
        speed=speed,
        low_latency=low_latency,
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
        self,
        recording: Recording,
        array: str | Path | MicArray | None,
        channels: tuple[int, ...] | None,
        watch: Watch | None,
        files: Files,
        **options: object,
    ) -> None:
        self._source, self._is_stream = open_recording(recording), recording.is_stream
        self._files, self._watch = files, watch
        mics = arrays.load(recording.array_file() if array is None else array)
        self.pipeline = pipeline_for(self._source, mics.on_channels(channels), **options)

    def run(self, progress: Progress | None, *sinks: Sink) -> list[Sighting]:
        source, summary = self._source, Summary()

        def follow(block: Audio, output: Output) -> None:
            summary.add(output.steps)
            if self._watch:
                for report in output.steps:
                    self._watch(report)
            if progress:
                progress(len(block) / source.samples if source.samples else 0)

        with self._files.open(source, self.pipeline, live=self._is_stream) as write:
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
