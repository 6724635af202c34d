"""Whole jobs on files: locate, enhance and simulate."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rtbeam import array as arrays
from rtbeam.acoustics import SPEED_OF_SOUND
from rtbeam.array import MicArray
from rtbeam.audio.file import FileSource
from rtbeam.audio.recorder import recorder
from rtbeam.audio.tracklog import STANDARD_OUTPUT, SUFFIXES, track_log
from rtbeam.axes import Audio
from rtbeam.beam.steered import DEFAULT_BEAM, BeamKind
from rtbeam.errors import RtbeamError
from rtbeam.locate.catalogue import DEFAULT_LOCALISER, LocaliserKind
from rtbeam.locate.sectors import Sectors
from rtbeam.outputs import check_distinct, staged
from rtbeam.pipeline import Output, Pipeline, Steer
from rtbeam.run import Files, Sink, pipeline_for, run
from rtbeam.scene import Scene, SceneSource, load_scene
from rtbeam.tracks import Sighting, Summary

Progress = Callable[[float], None]
"""Is told what share of the whole job each block adds."""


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
    files = Files(tracks=out)
    return _process(
        file,
        array,
        files,
        progress,
        plot,
        beam=None,
        localiser=localiser,
        ignore=ignore,
        speed=speed,
    )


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
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    ignore: Sectors = (),
    speed: float = SPEED_OF_SOUND,
    progress: Progress | None = None,
) -> list[Sighting]:
    """Write the beam, aligned with the recording and as long, and return the sources found."""
    files = Files(beam=out)
    return _process(
        file,
        array,
        files,
        progress,
        beam=beam,
        steer=steer,
        localiser=localiser,
        ignore=ignore,
        speed=speed,
    )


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


def _process(
    file: str | Path,
    array: str | Path | MicArray,
    files: Files,
    progress: Progress | None,
    plot: str | Path | None = None,
    **options: object,
) -> list[Sighting]:
    mics, source, summary = arrays.load(array), FileSource(file), Summary()
    pipeline = pipeline_for(source, mics, **options)

    def follow(block: Audio, output: Output) -> None:
        summary.add(output.steps)
        if progress and source.samples:
            progress(len(block) / source.samples)

    with ExitStack() as stack:
        sinks = [follow, stack.enter_context(files.open(source, pipeline))]
        if plot:
            sinks.append(stack.enter_context(_plotting(Path(plot), source, pipeline, files)))
        run(source, pipeline, *sinks)
    return summary.sightings()


@contextmanager
def _plotting(path: Path, source: FileSource, pipeline: Pipeline, files: Files) -> Iterator[Sink]:
    from rtbeam import chart  # Matplotlib is slow to import

    chart.check_format(path)
    check_distinct([path, *files.paths], [*source.files, *pipeline.files])
    picture = chart.TrackChart(pipeline)
    with staged(path) as draft:
        yield lambda _, output: picture.add(output.steps)
        picture.figure(source.name).savefig(draft, format=path.suffix[1:].lower())
