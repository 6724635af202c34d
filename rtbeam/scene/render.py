"""A scene as a source: the microphone signals a tenth of a second at a time, with their truth."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rtbeam.audio.source import Blocks
from rtbeam.axes import Audio, Real
from rtbeam.directions import unit
from rtbeam.scene import noise, sounds
from rtbeam.scene.direct import HALF_TAPS, direct_sound
from rtbeam.scene.layout import Emitter, Scene
from rtbeam.scene.room import Reflections, Room
from rtbeam.scene.tape import Tape
from rtbeam.tracks import Report, Track

BLOCKS_PER_SECOND = 10
EDGE_SECONDS = 0.002  # a source fades out over this time, so that its end is no click
# In the truth, a source sounds while it is within 20 dB of its level, and for a pause after.
AUDIBLE, PAUSE_SECONDS = 0.1, 0.3


class SceneSource:
    """The same scene and seed always give the same samples, on the channels of its array."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.name, self.rate = scene.name, scene.spec.rate
        self.channels, self._columns = scene.array.stream_layout()
        self._length = round(scene.spec.seconds * self.rate)
        self.samples: int | None = self._length
        recordings = [path for e in scene.emitters if e.recording for path in e.recording.files]
        self.files: tuple[Path, ...] = (*filter(None, [scene.path, scene.array.file]), *recordings)

    def blocks(self) -> Blocks:
        for block, _ in self.render():
            yield block

    def render(self) -> Iterator[tuple[Audio, Report]]:
        """Yield each block with the sources that truly sound at its end."""
        scene, spec, rate = self.scene, self.scene.spec, self.rate
        size, count = rate // BLOCKS_PER_SECOND, len(scene.array)
        errors, field, sensors, *own = np.random.default_rng(spec.seed).spawn(3 + len(spec.source))
        mics = scene.centre + scene.array.centred
        mics = mics + errors.normal(0, spec.array.position_error, mics.shape)
        gains = (
            10 ** (errors.normal(0, spec.array.gain_error_db, count) / 20)
            / self.scene.array.factors
        )
        room = None
        if spec.room:
            mics = mics.clip(1e-3, np.array(spec.room.size) - 1e-3)
            room = Room(spec.room, mics, rate, spec.speed_of_sound)
        voices = [
            _Voice(scene, emitter, mics, room, rng, size)
            for emitter, rng in zip(scene.emitters, own, strict=True)
        ]
        diffuse = Tape(noise.noise(field, rate, noise.pink, mics, spec.speed_of_sound), count)
        for start in range(0, self._length, size):
            stop = min(start + size, self._length)
            mix = np.zeros((stop - start, count), np.float32)
            for voice in voices:
                mix += voice.render(start, stop)
            if spec.noise.diffuse_db is not None:
                mix += 10 ** (spec.noise.diffuse_db / 20) * diffuse.read(start, stop)
            mix *= gains
            if spec.noise.sensor_db is not None:
                mix += 10 ** (spec.noise.sensor_db / 20) * sensors.standard_normal(mix.shape)
            truth = [
                Track(number, *scene.array.angles(scene.array.fold(voice.direction)), 1.0)
                for number, voice in enumerate(voices, 1)
                if voice.quiet_seconds <= PAUSE_SECONDS
            ]
            block = np.zeros((len(mix), self.channels), np.float32)
            block[:, self._columns] = mix
            yield block, Report(stop / rate, tuple(truth))


class _Voice:
    """One emitter on its way to the microphones."""

    def __init__(
        self,
        scene: Scene,
        emitter: Emitter,
        mics: Real,
        room: Room | None,
        rng: np.random.Generator,
        size: int,
    ) -> None:
        self._table, self._route, self._mics = emitter.table, emitter.route, mics
        self._rate, self._speed = scene.spec.rate, scene.spec.speed_of_sound
        self._centre = scene.centre
        sound_rng, room_rng = rng.spawn(2)
        if emitter.recording:
            sound = sounds.recording(emitter.recording, self._rate, loop=self._table.loop)
        else:
            sound = sounds.SOUNDS[str(self._table.sound)](sound_rng, self._rate)
        self._tape = Tape(sound, start=round(self._table.start * self._rate))
        self._reflections = room and Reflections(room, self._route, room_rng, size)
        farthest = np.linalg.norm(self._route.points[:, None] - mics, axis=-1).max()
        self._history = math.ceil(farthest / self._speed * self._rate) + HALF_TAPS + 1
        self.direction = unit(self._route.points[0] - self._centre)
        self.quiet_seconds = math.inf

    def render(self, start: int, stop: int) -> Audio:
        first, count = self._history, stop - start
        moments = np.arange(start - first, stop + HALF_TAPS + 1) / self._rate
        dry = self._tape.read(start - first, stop + HALF_TAPS + 1)[:, 0]
        dry *= ((self._table.end - moments) / EDGE_SECONDS).clip(0, 1)
        times = moments[first : first + count]
        # What arrives now left the source a moment ago, from where it then was.
        places = self._route.at(times)
        for _ in range(2):
            distances = np.linalg.norm(places - self._centre, axis=1)
            places = self._route.at(times - distances / self._speed)
        heard = direct_sound(dry, first, places, self._mics, self._rate / self._speed)
        self.direction = unit(places[-1] - self._centre)
        audible = np.sqrt(np.mean((heard[:, 0] * distances) ** 2)) > AUDIBLE
        self.quiet_seconds = 0.0 if audible else self.quiet_seconds + count / self._rate
        if self._reflections:
            heard += self._reflections.add(dry[first : first + count], times)
        heard *= 10 ** (self._table.level_db / 20)
        return heard
