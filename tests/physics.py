"""Sound fields computed from first principles, with none of the product's code."""

import numpy as np

SPEED = 343.0


def towards(azimuth, elevation=0.0):
    a, e = np.radians(azimuth), np.radians(elevation)
    return np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])


def plane_wave(array, signal, rate, azimuth, elevation=0.0):
    """Return (sample, mic) for a wave that is `signal` at the array's centroid."""
    lead = (array.positions - array.positions.mean(0)) @ towards(azimuth, elevation) / SPEED
    shift = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(len(signal), 1 / rate), lead))
    return np.fft.irfft(np.fft.rfft(signal)[:, None] * shift, len(signal), 0).astype(np.float32)


def hiss(seconds, rate=16000, seed=0, band=(0, np.inf)):
    """Return Gaussian noise with an RMS of 0.1."""
    count = round(seconds * rate)
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=count))
    frequencies = np.fft.rfftfreq(count, 1 / rate)
    signal = np.fft.irfft(spectrum * (band[0] <= frequencies) * (frequencies <= band[1]), count)
    return 0.1 * signal / signal.std()


def hum(seconds, mains, harmonics, rate=16000):
    """Return the mains' first harmonics, each as weak as it is high, with an RMS of 0.1."""
    orders = np.arange(1, harmonics + 1)
    angles = 2 * np.pi * mains * np.outer(np.arange(round(seconds * rate)) / rate, orders)
    signal = np.sin(angles + orders**2) @ (1 / orders)
    return 0.1 * signal / signal.std()


def diffuse_field(array, seconds, rate=16000, waves=300, seed=0):
    """Return independent plane waves from all round."""
    rng = np.random.default_rng(1 + seed)
    angles = zip(
        rng.uniform(0, 360, waves), np.degrees(np.arcsin(np.linspace(-1, 1, waves))), strict=True
    )
    parts = (
        plane_wave(array, hiss(seconds, rate, n + seed * waves), rate, *a)
        for n, a in enumerate(angles)
    )
    return sum(parts) / waves**0.5


def turn(first, second):
    """Return the degrees between two azimuths."""
    return abs((first - second + 180) % 360 - 180)


def apart(track, azimuth, elevation=0.0):
    """Return the degrees between a track and a direction."""
    cosine = towards(track.azimuth, track.elevation or 0) @ towards(azimuth, elevation)
    return np.degrees(np.arccos(min(cosine, 1)))


def decibels(signal, reference=1.0):
    return 10 * np.log10(np.mean(np.square(signal)) / np.mean(np.square(reference)) + 1e-30)
