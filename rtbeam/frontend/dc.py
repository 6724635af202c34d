"""A DC blocker. An offset would leak from the STFT's first bins as a buzz at the frame rate.

It subtracts a running mean, m[n] = m[n-1] + g (x[n] - m[n-1]), which is the first-order DC blocker
of J. O. Smith, "Introduction to Digital Filters", appendix B. The gain g starts as 1 / n, so that
an offset is gone from the first sample on.
"""

import math

import numpy as np

from rtbeam.axes import Audio, Real
from rtbeam.jit import kernel

CUTOFF_HZ = 1.0  # it turns the phase at 100 Hz by 0.6 degrees
LEAST_MEAN = 1e-15  # what decays further becomes a subnormal number, which is slow


class DcBlocker:
    def __init__(self, rate: int, channels: int) -> None:
        self._least_gain = 2 * math.pi * CUTOFF_HZ / rate
        self._means, self._count = np.zeros(channels), 0
        self(np.zeros((0, channels), np.float32))  # compiles now, before any audio waits

    def __call__(self, audio: Audio) -> Audio:
        """Take C-contiguous (sample, channel). Digital silence has no offset, and stays silent."""
        centred = np.empty_like(audio)
        self._count = _subtract_means(audio, self._means, self._count, self._least_gain, centred)
        return centred


@kernel
def _subtract_means(audio: Audio, means: Real, count: int, least_gain: float, out: Audio) -> int:
    gain = max(1 / max(count, 1), least_gain)
    for n in range(len(audio)):
        channel = 0
        while channel < len(means) and audio[n, channel] == 0:
            channel += 1
        if channel == len(means):
            out[n] = 0
            continue
        count += 1
        if count == 1 or gain > least_gain:
            gain = max(1 / count, least_gain)
        for channel in range(len(means)):
            means[channel] += gain * (audio[n, channel] - means[channel])
            out[n, channel] = audio[n, channel] - means[channel]
        if count % 4096 == 0:
            for channel in range(len(means)):
                means[channel] *= abs(means[channel]) > LEAST_MEAN
    return count
