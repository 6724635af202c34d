"""Random healthy arrays in random rooms, for check.py. The scenes use none of rtbeam's code."""

import numpy as np
import pyroomacoustics as pra
from pyroomacoustics.directivities import CardioidFamily
from scipy.signal import fftconvolve

from scenes import RATE, hear, ring

SHAPES = "line", "ring", "grid", "upright", "tablet", "3-D", "random plane", "random line"
TURN_SECONDS, TAPS = 3, 8000
MOST_ORDER, EARLY_ORDER, MOVING_STEPS = 40, 2, 60


def layout(rng, shape):
    """Return the positions of 2 to 16 microphones, or 32, from 3 cm to 1 m across."""
    count = 32 if rng.random() < 0.05 else rng.choice([2, 3, 4, 4, 4, 5, 6, 6, 7, 8, 8, 12, 16])
    rows = max(2, int(np.sqrt(count)))
    columns = max(2, count // rows)
    grid = np.array([[x, y, 0.0] for y in range(rows) for x in range(columns)])
    if shape == "line":
        mics = np.outer(np.arange(count), [1.0, 0, 0])
    elif shape == "ring":
        mics = ring(count - 1, 1) if count % 2 and count > 4 else ring(count, 1)
        mics = np.vstack([mics, np.zeros((count - len(mics), 3))])
    elif shape == "grid":
        mics = grid
    elif shape == "upright":
        mics = (grid if rng.random() < 0.5 else ring(max(3, count), 1))[:, [0, 2, 1]]
    elif shape == "tablet":  # along two edges, with one microphone on the back
        edge = np.linspace(-1, 1, np.clip(count // 2, 2, 4))
        height = rng.uniform(0.6, 1)
        mics = np.array([[x, 0, z] for z in (height, -height) for x in edge])
        mics[1, 1] = -rng.uniform(0, 0.2)
    else:
        axes = np.arange(3) < {"random line": 1, "random plane": 2, "3-D": 3}[shape]
        tries = rng.uniform(-1, 1, (30, max(count, axes.sum() + 1), 3)) * axes
        mics = max(tries, key=lambda each: np.sort(distances(each))[:, 1].min())
    spacing = np.sort(distances(mics))[:, 1].min() / distances(mics).max()
    across = max(np.exp(rng.uniform(np.log(0.03), 0)), min(1, 0.005 / spacing))
    return (mics - mics.mean(axis=0)) * across / distances(mics).max()


def distances(mics):
    return np.linalg.norm(mics[:, None] - mics, axis=-1)


class Room:
    """A shoebox with an RT60 of 0.2 to 0.8 s, around microphones misplaced by 0.5 mm."""

    def __init__(self, rng, mics):
        self.rng, self.size = rng, rng.uniform([4, 3.5, 2.5], [8, 6.5, 3.2])
        self.rt60 = rng.uniform(0.2, 0.8)
        self.absorption, order = pra.inverse_sabine(self.rt60, self.size)
        self.order = min(order, MOST_ORDER)
        self.centre = rng.uniform([0.8, 0.8, 0.7], [*self.size[:2] - 0.8, 1.5])
        self.mics = self.centre + mics + rng.normal(0, 0.0005, mics.shape)
        self.omni_share = rng.choice([1, 0.7])  # a talker is some 8 dB quieter from behind

    def holds(self, place):
        is_inside = (place > 0.3).all() and (place < self.size - 0.3).all()
        return is_inside and np.linalg.norm(self.mics - place, axis=1).min() > 0.1

    def at(self, azimuth, elevation, distance):
        level = np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)])
        return self.centre + distance * np.r_[level, np.sin(elevation)]

    def path(self, distance, turn=0.0):
        """Return places along an arc of `turn` radians, at about this distance from the array."""
        while True:
            azimuth, elevation = self.rng.uniform([0, -0.15], [2 * np.pi, 0.6])
            turns = np.linspace(0, turn, MOVING_STEPS if turn else 1)
            places = [self.at(azimuth + each, elevation, distance) for each in turns]
            if all(map(self.holds, places)):
                return np.array(places)
            distance += 0.01 if distance < 0.7 else -0.01

    def response(self, place, order):
        room = pra.ShoeBox(
            self.size, fs=RATE, materials=pra.Material(self.absorption), max_order=order
        )
        room.add_microphone_array(self.mics.T)
        pattern = CardioidFamily(self.centre - place, p=self.omni_share)
        room.add_source(place, directivity=pattern if self.omni_share < 1 else None)
        room.compute_rir()
        return np.array([np.pad(h[0], (0, TAPS))[:TAPS] for h in room.rir])

    def hear(self, signal, path):
        """Return (mic, sample). Along a path, the direct sound and the early reflections move."""
        middle = path[len(path) // 2]
        heard = hear(signal, self.response(middle, self.order))
        if len(path) > 1:
            heard -= hear(signal, self.response(middle, EARLY_ORDER))
            steps = np.linspace(0, len(path) - 1, len(signal))
            for step, place in enumerate(path):
                (span,) = np.nonzero(abs(steps - step) < 1)
                faded = signal[span] * (1 - abs(steps[span] - step))
                part = fftconvolve(faded[None], self.response(place, EARLY_ORDER), axes=1)
                part = part[:, : len(signal) - span[0]]
                heard[:, span[0] : span[0] + part.shape[1]] += part
        return heard


def claps(rng, count):
    sound, length = np.zeros(count), RATE // 20
    for start in range(RATE // 5, count - RATE // 2, RATE // 2):
        start += rng.integers(RATE // 5)
        sound[start : start + length] = rng.normal(size=length) * np.exp(-np.arange(length) / 80)
    return sound


def diffuse_noise(rng, mics, count):
    """Return (mic, sample) of pink noise with the coherence sin(k r) / (k r), and an RMS of 1."""
    hertz = np.fft.rfftfreq(count, 1 / RATE)
    spectra = np.fft.rfft(rng.normal(size=(len(mics), count))) / np.sqrt(hertz + 50)
    for band in np.array_split(np.arange(len(hertz)), 400):
        powers, modes = np.linalg.eigh(np.sinc(2 * hertz[band].mean() * distances(mics) / 343))
        spectra[:, band] = (modes * np.sqrt(powers.clip(0))) @ modes.T @ spectra[:, band]
    noise = np.fft.irfft(spectra, count)
    return noise / noise.std()


def scene(rng, shape, voices):
    """Return the stated positions, the audio (sample, mic) and what the scene holds."""
    mics = layout(rng, shape)
    room = Room(rng, mics)
    sound = rng.choice(["turns", "together", "claps", "moving"], p=[0.55, 0.15, 0.15, 0.15])
    turns = 1 if sound == "moving" else rng.integers(1, 4)
    count, heard, paths = (
        TURN_SECONDS * RATE * (3 if sound in ("moving", "together") else 1),
        [],
        [],
    )
    usual = np.exp(rng.uniform(np.log(0.3), np.log(3)))
    for _ in range(turns):
        distance = np.clip(usual * rng.uniform(0.75, 1.33), 0.3, 3)
        paths.append(room.path(distance, rng.uniform(1, 3) * (sound == "moving")))
        voice = voices[rng.integers(len(voices))]
        voice = np.resize(np.roll(voice, rng.integers(len(voice))), count)
        dry = claps(rng, count) if sound == "claps" else voice
        heard.append(room.hear(np.pad(dry / dry.std(), (0, RATE // 4)), paths[-1]))
    audio = sum(heard) if sound == "together" else np.hstack(heard)
    audio /= audio.std()
    snr = rng.uniform(10, 40)
    audio += 10 ** (-snr / 20) * diffuse_noise(rng, mics, audio.shape[1])
    if rng.random() < 0.2:
        fan = room.hear(rng.normal(size=audio.shape[1]), room.path(2))
        audio += 10 ** (-rng.uniform(15, 30) / 20) * fan / fan.std()
    audio *= 10 ** (rng.uniform(-0.75, 0.75, (len(mics), 1)) / 20)
    audio += 10 ** (-rng.uniform(30, 55) / 20) * rng.normal(size=audio.shape)
    facts = {
        "shape": shape,
        "sound": str(sound),
        "rt60": room.rt60,
        "snr": snr,
        "places": [(path[len(path) // 2] - room.centre).tolist() for path in paths],
    }
    return mics, (0.5 * audio / abs(audio).max()).T.astype(np.float32), facts
