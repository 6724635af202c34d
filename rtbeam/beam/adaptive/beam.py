"""One adaptive beam: the fixed beam, the canceller and the network's post-filter, in a loop."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy import float32

from rtbeam import acoustics
from rtbeam.array import MicArray
from rtbeam.axes import Complex, Direction, Indices, Real, Spectrum
from rtbeam.beam.adaptive import canceller, signs
from rtbeam.beam.adaptive.algebra import (
    TINY,
    add_power,
    add_product,
    add_residue,
    copy,
    planar,
    split,
)
from rtbeam.beam.adaptive.canceller import Canceller
from rtbeam.beam.adaptive.dereverb import BINS, BLOCK, Dereverberator, Dried
from rtbeam.beam.adaptive.signs import BANDS, MEANS, POWERS, SIGNS
from rtbeam.beam.steered import SteeredBeam
from rtbeam.beam.weights import times
from rtbeam.directions import from_angles
from rtbeam.jit import kernel
from rtbeam.stft import Framing

JUMP_CHORD = 0.3  # a turn any wider is to another source, of which nothing is known yet
IDLE_GAIN = 0.1  # until there is something to listen to, all is noise
GAIN, BLEND, MASK, ADVICE = range(4)

Listener: TypeAlias = Callable[[Real, Real | None], tuple[Real, Real]]
"""Takes signs (sign, frame, band) and its memory, at first None. Returns its new memory after the
advice (advice, frame, band): the gain, the canceller's share in the output, and the target's share
in the fixed beam."""


class Ground:
    """What all adaptive beams on one array share."""

    def __init__(self, array: MicArray, framing: Framing, speed: float, listener: Listener) -> None:
        self.array, self.listener, self._framing, self._speed = array, listener, framing, speed
        self.mics, self._hertz = (
            array.far_apart(canceller.MOST_MICS),
            framing.frequencies[1] * np.arange(BINS),
        )
        self._coherence = acoustics.diffuse_coherence(array.centred, self._hertz, speed=speed)
        self.among = np.ascontiguousarray(self._coherence[:, self.mics][..., self.mics].T, float32)
        """(mic, mic, bin): the diffuse coherence of the microphones that adapt."""

    def wave(self, direction: Direction) -> Complex:
        wave: Complex = acoustics.steering_vector(
            self.array.centred, self._hertz, direction, speed=self._speed
        )
        return wave

    def diffuse_signs(self, filters: Real, wave: Complex) -> Real:
        """Return (2, band): how much of a diffuse field the fixed beam passes, and lies aside."""
        beams = np.stack([(filters[:, 0] - 1j * filters[:, 1]).T, wave / len(self.array)])
        passed, bands = (
            np.vecdot(beams, times(self._coherence, beams)).real,
            np.empty((2, BANDS), float32),
        )
        signs.pool(
            np.ascontiguousarray(np.clip([passed[0], 1 - passed[1]], 1e-4, None), float32), bands
        )
        return bands

    def warm_up(self) -> None:
        """Compile now, before any audio waits."""
        beam = SteeredBeam("delay-and-sum", self.array, self._framing, self._speed)
        silence = np.zeros((1, *beam.filters.shape), np.complex64)
        adaptation, dry = Adaptation(beam, self), Dereverberator(self.array)
        for azimuth in 0, 1:
            beam.steer(from_angles(azimuth))
            adaptation.apply(dry(silence))


class Adaptation:
    """Refines a fixed beam, wherever that is steered, for as long as it keeps its microphones."""

    def __init__(self, fixed: SteeredBeam, ground: Ground) -> None:
        self._fixed, self._ground = fixed, ground
        self._look: Direction | None = None
        self._advice: Real | None = None
        self._age = 0
        # These are set with the first look.
        self._filters: Real
        self._steering: Real
        self._diffuse: Real
        self._memory: Real | None

    def apply(self, dried: Dried) -> Spectrum:
        fading, beam, start = self._fixed.fading, self._fixed.apply(dried.spectra), 0
        if self._fixed.look is None:
            return beam * float32(IDLE_GAIN)
        if self._fixed.look is not self._look:
            self._aim(self._fixed.look)
        while start < len(beam):
            cut = slice(start, start + BLOCK - self._age % BLOCK)
            # While the fixed beam fades over from another source, the canceller keeps out.
            waiting = fading - start if self._age < BLOCK else 0
            self._refine(dried.planar[cut], dried.power[cut], beam[cut], waiting)
            start = cut.stop
        return beam

    def weights(self) -> Complex:
        """Return h (frequency, mic): the fixed beam with the canceller's present share."""
        weights, advice = self._fixed.weights.copy(), self._advice
        if advice is not None:
            blend, added = np.empty(BINS, float32), self._state.weights
            signs.spread(advice[BLEND, -1], blend)
            change = (blend * (added[:, 0] - 1j * added[:, 1])).T
            weights[:BINS, self._ground.mics] += change[: len(weights)]
        return weights

    def observe(self, fixed: Spectrum, adapted: Real, found: Real) -> None:
        """Is shown the fixed beam, the canceller's planar output and the signs, for training."""

    def _refine(self, dried: Real, power: Real, beam: Spectrum, waiting: int) -> None:
        ground, state = (
            self._ground,
            (self._means, tuple(self._state)),
        )  # Numba takes a plain tuple faster
        aim = ground.mics, self._filters, self._steering, self._diffuse
        adapted, found, levels = _listen(dried, power, beam, self._age, waiting, *aim, *state)
        advice, self._memory = ground.listener(found, self._memory)
        self.observe(beam, adapted, found)
        _finish(
            beam, adapted, levels, found, advice, self._age, self._steering, ground.among, *state
        )
        self._age, self._advice = self._age + len(beam), advice

    def _aim(self, look: Direction) -> None:
        ground, before = self._ground, self._look
        wave, self._filters = ground.wave(look), planar(self._fixed.filters, BINS)
        steering = planar((wave * self._fixed.working).T[ground.mics], BINS)
        if before is None or np.linalg.norm(ground.array.span @ (look - before)) > JUMP_CHORD:
            self._state, self._means = Canceller.blank(steering), np.zeros((MEANS, BANDS), float32)
            self._age, self._memory = 0, None
            self._diffuse = ground.diffuse_signs(self._filters, wave)
        else:
            canceller.turn(self._state, self._steering, steering)
        self._look, self._steering = look, steering


@kernel
def _listen(
    dried: Real,
    heard: Real,
    fixed: Spectrum,
    age: int,
    waiting: int,
    mics: Indices,
    filters: Real,
    steering: Real,
    diffuse: Real,
    means: Real,
    fields: tuple[Any, ...],
) -> tuple[Real, Real, Real]:
    """Return the canceller's output (frame, 2, bin), the signs, and its power (frame, band)."""
    state, frames, bins = Canceller(*fields), len(dried), min(BINS, fixed.shape[1])
    adapted, found = np.zeros((frames, 2, BINS), float32), np.empty((SIGNS, frames, BANDS), float32)
    levels, row = np.empty((frames, BANDS), float32), np.empty((SIGNS, BANDS), float32)
    power, bands = np.empty((POWERS, BINS), float32), np.empty((POWERS, BANDS), float32)
    plain, summed = np.zeros((2, BINS), float32), np.empty((2, BINS), float32)
    share = 1 / max(1, steering[:, 0, 0].sum())  # a microphone that is out has zeros there
    for frame in range(frames):
        x, y, (half, odd) = dried[frame], adapted[frame], divmod((age + frame) % BLOCK, 2)
        split(fixed[frame], bins, plain)
        if frame < waiting:
            copy(y, plain)
        else:
            for mic in range(len(x)):
                add_product(y, filters[mic], x[mic], 1, 1)
        if odd:
            copy(state.rows[half, -1], y)
        summed[:] = power[:] = 0
        for index, mic in enumerate(mics):
            add_product(y, state.weights[index], x[mic], 1, 1)
            add_product(summed, x[mic], steering[index], share, -1)
            if odd:
                copy(state.rows[half, index], x[mic])
        for index, mic in enumerate(mics):
            add_residue(power[signs.ASIDE], x[mic], steering[index], summed, share)
            add_residue(power[signs.UNLIKE], x[mic], state.transfer[index], y, share)
        add_power(power[signs.ADAPTED], y, 1)
        add_power(power[signs.FIXED], plain, 1)
        for b in range(BINS):
            power[signs.CHANGE, b] = (y[0, b] - plain[0, b]) ** 2 + (y[1, b] - plain[1, b]) ** 2
        copy(power[signs.RAW : signs.DRIED + 1], heard[frame])
        pace, usual = float32(1 / min(age + frame + 1, 100)), state.usual
        for b in range(BINS):
            usual[b] += pace * (heard[frame, 1, b] + float32(TINY) - usual[b])
        if odd:
            copy(state.powers[half, 0], power[signs.ADAPTED])
            copy(state.powers[half, 1], usual)
        signs.pool(power, bands)
        signs.describe(bands, age + frame, diffuse, means, row)
        copy(levels[frame], bands[signs.ADAPTED])
        for sign in range(SIGNS):
            copy(found[sign, frame], row[sign])
    return adapted, found, levels


@kernel
def _finish(
    beam: Spectrum,
    adapted: Real,
    levels: Real,
    found: Real,
    advice: Real,
    age: int,
    steering: Real,
    coherence: Real,
    means: Real,
    fields: tuple[Any, ...],
) -> None:
    """Turn the fixed beam into the output, and learn if that ends a block."""
    state, bins = Canceller(*fields), min(BINS, beam.shape[1])
    gain, blend = np.empty(BINS, float32), np.empty(BINS, float32)
    for frame in range(len(beam)):
        signs.spare_tones(found[:, frame], means, advice[:, frame])
        signs.spread(advice[GAIN, frame], gain)
        signs.spread(advice[BLEND, frame], blend)
        values, y = beam[frame].view(float32), adapted[frame]
        for b in range(bins):
            values[2 * b] = gain[b] * (values[2 * b] + blend[b] * (y[0, b] - values[2 * b]))
            values[2 * b + 1] = gain[b] * (
                values[2 * b + 1] + blend[b] * (y[1, b] - values[2 * b + 1])
            )
        values[2 * bins :] *= min(advice[GAIN, frame, -4:].mean(), float32(1))
        half, odd = divmod((age + frame) % BLOCK, 2)
        if odd:
            signs.spread(advice[MASK, frame], state.masks[half])
        signs.note_noise(levels[frame], advice[MASK, frame], means)
    blocks, rest = divmod(age + len(beam), BLOCK)
    if not rest:
        signs.end_block(means)
        canceller.learn(state, blocks, steering, coherence)
