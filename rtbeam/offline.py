"""Whole jobs on files: locate, enhance and simulate."""

from collections.abc import Callable, Sequence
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
from rtbeam.outputs import check_distinct
from rtbeam.pipeline import Output, Steer
from rtbeam.run import Files, pipeline_for, run
from rtbeam.scene import Scene, SceneSource, load_scene
from rtbeam.tracks import Sighting, Summary

Progress = Callable[[float], None]
"""Is told what share of the whole job each block adds."""


def locate(
    file: str | Path,
    array: str | Path | MicArray,
    *,
    out: str | Path | None = None,
    localiser: LocaliserKind = DEFAULT_LOCALISER,
    speed: float = SPEED_OF_SOUND,
    progress: Progress | None = None,
) -> list[Sighting]:
    """Return the sources in a recording, and write its tracks to `out` (.jsonl or .csv)."""
    files = Files(tracks=out)
    return _process(file, array, files, progress, beam=None, localiser=localiser, speed=speed)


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
    speed: float = SPEED_OF_SOUND,
    progress: Progress | None = None,
) -> list[Sighting]:
    """Write the beam, aligned with the recording and as long, and return the sources found."""
    files = Files(beam=out)
    return _process(
        file, array, files, progress, beam=beam, steer=steer, localiser=localiser, speed=speed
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
    **options: object,
) -> list[Sighting]:
    mics, source, summary = arrays.load(array), FileSource(file), Summary()
    pipeline = pipeline_for(source, mics, **options)

    def follow(block: Audio, output: Output) -> None:
        summary.add(output.steps)
        if progress and source.samples:
            progress(len(block) / source.samples)

    with files.open(source, pipeline) as write:
        run(source, pipeline, write, follow)
    return summary.sightings()
