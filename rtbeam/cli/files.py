"""The commands that work on files."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rtbeam.cli import display, options
from rtbeam.errors import RtbeamError

log = logging.getLogger(__name__)

AudioOut = Annotated[Path, typer.Option("--out", metavar="WAV", help="A .wav or .flac file.")]


def locate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings.")],
    array: options.Array,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="For the tracks: a .jsonl or .csv file, - for standard output, or a folder that "
            "gets <stem>.jsonl.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="For a picture of direction against time.")
    ] = None,
    channels: options.Channels = None,
    localiser: options.Localiser = None,
    ignore: options.Ignore = None,
    speed: options.Speed = None,
) -> None:
    """Find and track the sound sources in recordings."""
    from rtbeam import offline

    if plot and len(files) > 1:
        raise RtbeamError(f"{plot} holds the picture of one recording; locate them one at a time")
    mics, failed = options.load_array(array, channels), False
    settings = options.given(plot=plot, localiser=localiser, ignore=ignore, speed=speed)
    for file, tracks in zip(files, offline.track_paths(files, out), strict=True):
        try:
            with display.progress(file) as progress:
                found = offline.locate(file, mics, out=tracks, progress=progress, **settings)
        except RtbeamError as error:
            log.error("%s", error)
            failed = True
            continue
        typer.echo(display.sightings(file, found), err=str(out) == "-")
    raise typer.Exit(int(failed))


def enhance(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    array: options.Array,
    out: AudioOut,
    steer: options.Steer = None,
    beam: options.Beam = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="For a picture of before and after.")
    ] = None,
    channels: options.Channels = None,
    localiser: options.Localiser = None,
    ignore: options.Ignore = None,
    speed: options.Speed = None,
) -> None:
    """Beamform a recording into a mono file that lines up with it."""
    from rtbeam import offline

    mics = options.load_array(array, channels)
    settings = options.given(
        steer=options.parse_steer(steer), beam=beam, localiser=localiser, ignore=ignore, speed=speed
    )
    with display.progress(file) as progress:
        effect = offline.enhance(file, mics, out, plot=plot, progress=progress, **settings)
    print(display.sightings(file, effect.sightings))
    print(f"{out}: {display.effect(effect, settings.get('steer'))}")


def separate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    array: options.Array,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the sources and their tracks.")],
    beam: options.Beam = None,
    channels: options.Channels = None,
    localiser: options.Localiser = None,
    ignore: options.Ignore = None,
    speed: options.Speed = None,
) -> None:
    """Write each source in a recording to a file of its own."""
    from rtbeam import offline

    mics = options.load_array(array, channels)
    settings = options.given(beam=beam, localiser=localiser, ignore=ignore, speed=speed)
    with display.progress(file) as progress:
        found = offline.separate(file, mics, out, progress=progress, **settings)
    print(display.sightings(file, found))
    print(f"{out}: {'source-ID.wav for each, ' * bool(found)}sources.json and tracks.jsonl")


def simulate(
    scene: Annotated[
        str, typer.Argument(metavar="SCENE", help="A TOML file, or a shipped one, such as demo.")
    ],
    out: AudioOut,
    array: Annotated[
        str | None, typer.Option("--array", metavar="ARRAY", help="Replaces the scene's array.")
    ] = None,
) -> None:
    """Render a scene's microphone signals, with the true tracks beside them."""
    from rtbeam import offline
    from rtbeam.scene import load_scene

    loaded = load_scene(scene, None if array is None else options.load_array(array, None))
    with display.progress(loaded.name) as progress:
        truth = offline.simulate(loaded, out, progress=progress)
    spec, geometry = loaded.spec, loaded.array.file or loaded.array.name
    speed = f" --speed-of-sound {spec.speed_of_sound:g}" * (
        "speed_of_sound" in spec.model_fields_set
    )
    print(f"{out}: {spec.seconds:g} s at {spec.rate} Hz, for --array {geometry}{speed}")
    print(f"{truth}: the true tracks")
