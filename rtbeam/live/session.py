"""One source played through the pipeline in real time."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rtbeam import array as arrays
from rtbeam.acoustics import SPEED_OF_SOUND
from rtbeam.array import MicArray
from rtbeam.audio.microphone import DeviceSource
from rtbeam.audio.recording import Recording, open_recording
from rtbeam.audio.source import Source
from rtbeam.audio.speaker import Speaker
from rtbeam.axes import Audio
from rtbeam.beam.steered import BEAMS, DEFAULT_BEAM, BeamKind, design_named
from rtbeam.documents import is_name
from rtbeam.errors import RtbeamError
from rtbeam.live.playback import Playback
from rtbeam.live.shedding import Shedder
from rtbeam.locate.catalogue import DEFAULT_LOCALISER, LocaliserKind, make_localiser
from rtbeam.locate.sectors import Sectors, as_sectors
from rtbeam.pipeline import Output
from rtbeam.run import Files, Sink, pipeline_for, run
from rtbeam.scene import SceneSource, load_scene
from rtbeam.steering import Steer
from rtbeam.stft import Framing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """What to play, and how to process it."""

    kind: Literal["scene", "file", "device"]
    name: str
    array: str | Path | MicArray | None = None
    """A scene has its own, which this replaces."""
    rate: int | None = None
    """Of a device; by default the array's own, or else the device's."""
    loop: bool = False
    beam: BeamKind = DEFAULT_BEAM
    steer: Steer = None
    separate: bool = False
    """Whether each source also gets a beam of its own."""
    localiser: LocaliserKind = DEFAULT_LOCALISER
    ignore: Sectors = ()
    speed: float = SPEED_OF_SOUND

    @classmethod
    def of_name(cls, name: str, array: str | Path | MicArray | None = None) -> "Setup":
        """Return the setup that loops a scene (a .toml file or a bare name) or else a recording."""
        is_scene = name.lower().endswith(".toml") or is_name(name)
        return cls("scene" if is_scene else "file", name, array, loop=True)

    def check(self) -> None:
        """Raise what is wrong with the files and names, without waiting for a whole pipeline."""
        source, array, speed = self.open()
        array.columns(source.channels, source.name)
        as_sectors(self.ignore)
        if self.beam not in BEAMS:
            design = design_named(self.beam)
            array.check_same(design.positions, design.name)
        if self.localiser != DEFAULT_LOCALISER:
            make_localiser(self.localiser, array, Framing.at(source.rate), speed)

    def open(self) -> tuple[Source, MicArray, float]:
        """Return the source, not yet started, with its array and the speed of sound."""
        array = None if self.array is None else arrays.load(self.array)
        if self.kind == "scene":
            scene = load_scene(self.name, array)
            playback = Playback(SceneSource(scene), loop=self.loop)
            return playback, scene.array, scene.spec.speed_of_sound
        file = open_recording(self.name) if self.kind == "file" else None
        if array is None and file:
            array = arrays.load(Recording.of(self.name).array_file())
        if array is None:
            raise RtbeamError(f"choose the array that {self.name} comes from (--array)")
        if file is None:
            return DeviceSource(self.name, array, self.rate), array, self.speed
        return Playback(file, loop=self.loop), array, self.speed


class Session:
    """Checks the setup and warms the pipeline up; the audio begins with `run`."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.source, array, speed = setup.open()
        self.pipeline = pipeline_for(
            self.source,
            array,
            beam=setup.beam,
            steer=setup.steer,
            separate=setup.beam if setup.separate else None,
            localiser=setup.localiser,
            ignore=setup.ignore,
            speed=speed,
        )
        self.speaker = Speaker(self.source.rate)
        self._device = self.source if isinstance(self.source, DeviceSource) else None
        self._shedder = Shedder(self._device, self.pipeline) if self._device else None

    @property
    def dropouts(self) -> int:
        """How often input was lost."""
        return self._device.dropouts if self._device else 0

    @property
    def is_waiting(self) -> bool:
        """Whether the device is lost, and silence plays until it returns."""
        return self._device is not None and self._device.is_lost

    @property
    def shed_seconds(self) -> float:
        """How much audio went without localisation, to keep up."""
        return self._shedder.seconds if self._shedder else 0.0

    def run(
        self,
        *sinks: Sink,
        files: Files | None = None,
        listen: str | None = None,
        seconds: float | None = None,
        stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Run until the source ends, `seconds` have passed or `stop` says so.

        `listen` names an output device for the beam; "default" is the system's.
        """
        with ExitStack() as stack:
            stack.callback(self.speaker.turn_off)
            if listen is not None:
                self.speaker.turn_on(listen)
                self.speaker.wait(stop)
            saving = (files or Files()).open(self.source, self.pipeline, live=True)
            write = stack.enter_context(saving)
            if self._shedder:
                sinks = (self._shedder, *sinks)
            run(self.source, self.pipeline, self._play, write, *sinks, seconds=seconds, stop=stop)

    def _play(self, _block: Audio, output: Output) -> None:
        try:
            self.speaker.write(output.beam)
        except RtbeamError as error:  # no reason to end a recording
            log.warning("listening has stopped: %s", error)
