"""Specs for tests, and measuring a beam through the real pipeline."""

import math

import numpy as np
from scipy import signal

from physics import SPEED, hiss, plane_wave
from rtbeam_designer.spec import Spec
from running import process

NO_FLOOR = {"min_wng_db": -math.inf}


def spec(array, band=None, look=(0, 0), **goal):
    array = {"kind": "fixed", "file": array} if isinstance(array, str) else array
    keys = {"look": look, "array": array, "band": band or {"low": 300, "step": 500}, "goal": goal}
    return Spec.parse(keys, "test")


def measure(array, rate, look, frequencies, seconds=40, **options):
    """Return the look gain, DF and WNG in dB, from a plane wave, diffuse noise and white noise."""
    count, length = seconds * rate, rate // 25
    white = np.random.default_rng(0).normal(size=(count, len(array)))
    # A diffuse field: each stretch of 5 Hz is mixed by the root of its coherence.
    spectrum = np.fft.rfft(white, axis=0)[:-1].reshape(-1, 5 * seconds, len(array))
    hertz = 5 * np.arange(len(spectrum)) + 2.5
    values, vectors = np.linalg.eigh(np.sinc(2 * hertz[:, None, None] * array.distances / SPEED))
    root = (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.mT
    diffuse = np.fft.irfft((spectrum @ root).reshape(-1, len(array)), count, axis=0)
    wave = hiss(4, rate)

    def gain(audio, reference):
        beam = process(array, audio, rate, steer=look, **options)[0]
        bins, out = signal.welch(beam, rate, nperseg=length)
        given = signal.welch(reference, rate, nperseg=length)[1] if reference is wave else 2 / rate
        return 10 * np.log10(np.interp(frequencies, bins, out / given))

    passed = gain(plane_wave(array, wave, rate, *look), wave)
    return passed, passed - gain(diffuse, None), passed - gain(white, None)
