"""Cells of one frame and one band: their spatial shape, and cues to how far each can be trusted.

With x the microphones' spectra and y = W x, a cell holds y y^H / (x^H W x), summed over its bins
above and below the line, less what a diffuse field would give. Its rows are twice the real part
for each pair, twice the imaginary part for each pair, and the trace.
"""

from typing import Any

import numpy as np
from numpy import float32

from rtbeam.axes import Real, Spectra
from rtbeam.jit import kernel
from rtbeam.locate.phat import FAR_LEAKAGE, NEAR_LEAKAGE, TINY
from rtbeam.locate.universal.layout import BANDS, Layout
from rtbeam.stft import HOPS_PER_FRAME

CUES = 24
# What each frame keeps of the last: of the shape over 20 ms and 0.3 s, and of the amplitude.
QUICK, SLOW = 0.65, 0.975
RECENT, USUAL, RINGING, FLOOR_RISE = 0.8, 0.985, 0.92, 1.006
GAIN_FRAMES, MOST_GAIN = 500, 5.0  # the microphones' gains are evened out over 4 s, by up to 14 dB
SMALL = 1e-12  # keeps fading averages away from slow denormal numbers


class Cells:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._shares = np.ones(len(layout.mics))
        self._shapes = np.zeros((2, 2 * layout.scanned, BANDS + 2), float32)
        self._past = np.zeros((8, BANDS), float32)
        self._frames = 0

    def __call__(self, spectra: Spectra) -> tuple[Real, Real, Real]:
        """Return the cells (frame, row, band), cues (cue, frame, band) and power (frame, band).

        No cue depends on the input's level.
        """
        layout, count = self._layout, len(spectra)
        cells = np.empty((count, len(layout.diffuse), BANDS), float32)
        cues, power = np.empty((CUES, count, BANDS), float32), np.empty((count, BANDS), float32)
        state = self._shares, self._shapes, self._past, self._frames
        _describe(spectra, tuple(layout), *state, cells, cues, power)
        self._frames += count
        return cells, cues, power


@kernel
def _describe(
    spectra: Spectra,
    fields: tuple[Any, ...],
    shares: Real,
    shapes: Real,
    past: Real,
    done: int,
    cells: Real,
    cues: Real,
    power: Real,
) -> None:
    layout = Layout(*fields)
    plain = np.zeros((2, len(layout.mics), 4, BANDS), float32)
    white, whitened = np.zeros_like(plain), np.empty(BANDS, float32)
    work, found = np.zeros((8, BANDS + 8), float32), np.empty((CUES, BANDS), float32)
    for b in range(BANDS):
        found[20, b], found[21, b] = np.log(1 + layout.omega[b] / 2e3), 1 / layout.modes[b]
        found[22, b] = np.log(1 + layout.sharpness[b]) / 3
        found[23, b] = layout.traits[2] - layout.traits[4]
    for frame in range(len(spectra)):
        # The first frames reach back before the input, whose sudden start would sound as a click.
        age = done + frame - (HOPS_PER_FRAME - 1)
        _gather(spectra[frame], layout, shares, age, plain, power[frame], work)
        _whiten(plain, layout, white, whitened)
        _correlate(white, whitened, layout, cells[frame], work)
        _level_cues(power[frame], whitened, layout, past, age, found, work)
        _shape_cues(cells[frame], layout, shapes, found, work)
        for cue in range(CUES):
            for b in range(BANDS):
                cues[cue, frame, b] = found[cue, b]


@kernel
def _gather(
    frame: Spectra, layout: Layout, shares: Real, age: int, plain: Real, power: Real, work: Real
) -> None:
    """Fill `plain` (part, mic, bin, band) at even gains, and `power`; update the gains."""
    mics, width = len(layout.mics), layout.width
    bands = min(BANDS, frame.shape[1] // width)
    power[:] = 0
    for mic in range(mics):
        row, gain = frame[layout.mics[mic]], float32((age >= 0) / np.sqrt(shares[mic]))
        for b in range(bands):
            for n in range(width):
                value = row[np.uint64(b * width + n)]
                plain[0, mic, n, b], plain[1, mic, n, b] = gain * value.real, gain * value.imag
        for n in range(width):
            for b in range(BANDS):
                power[b] += plain[0, mic, n, b] ** 2 + plain[1, mic, n, b] ** 2
    for b in range(BANDS):
        work[0, b] = layout.heard[b] / (power[b] + float32(TINY))
    even = float32(0)
    for b in range(BANDS):
        even += power[b] * work[0, b]
    for mic in range(mics):
        share = float32(0)
        for n in range(width):
            for b in range(BANDS):
                share += (plain[0, mic, n, b] ** 2 + plain[1, mic, n, b] ** 2) * work[0, b]
        change = (mics * share - even) / BANDS / min(max(age, 0) + 20, GAIN_FRAMES)
        shares[mic] = min(max(shares[mic] * (1 + change), MOST_GAIN**-2), MOST_GAIN**2)


@kernel
def _whiten(plain: Real, layout: Layout, white: Real, whitened: Real) -> None:
    """Fill y = W x, and x^H W x (band,)."""
    inverse = layout.whitening
    whitened[:] = 0
    for part in range(2):
        for i in range(len(layout.mics)):
            x, y = plain[part], white[part, i]
            y[:] = 0
            for j in range(len(layout.mics)):
                for n in range(4):
                    for b in range(BANDS):
                        y[n, b] += inverse[i, j, b] * x[j, n, b]
            for n in range(4):
                for b in range(BANDS):
                    whitened[b] += y[n, b] * x[i, n, b]


@kernel
def _correlate(white: Real, whitened: Real, layout: Layout, cell: Real, work: Real) -> None:
    pairs, scale, present, trace = len(layout.pairs), work[0], work[1], cell[-1]
    for b in range(BANDS):
        scale[b] = layout.heard[b] / (whitened[b] + float32(TINY))
        present[b] = scale[b] * whitened[b]
        trace[b] = -present[b] * layout.diffuse[-1, b]
    for mic in range(len(layout.mics)):
        for n in range(4):
            for b in range(BANDS):
                trace[b] += scale[b] * (white[0, mic, n, b] ** 2 + white[1, mic, n, b] ** 2)
    for pair in range(pairs):
        i, j = layout.pairs[pair, 0], layout.pairs[pair, 1]
        re_i, im_i, re_j, im_j = white[0, i], white[1, i], white[0, j], white[1, j]
        reals, imags, diffuse = cell[pair], cell[pairs + pair], layout.diffuse[pair]
        for b in range(BANDS):
            real = imag = float32(0)
            for n in range(4):
                real += re_i[n, b] * re_j[n, b] + im_i[n, b] * im_j[n, b]
                imag += im_i[n, b] * re_j[n, b] - re_i[n, b] * im_j[n, b]
            reals[b] = (real + real) * scale[b] - present[b] * diffuse[b]
            imags[b] = (imag + imag) * scale[b]


@kernel
def _contrast(first: float, second: float) -> float:
    """Return -1 to 1, as the first of two positive numbers is the smaller or the larger."""
    return (first - second) / (first + second)


@kernel
def _level_cues(
    power: Real, whitened: Real, layout: Layout, past: Real, age: int, cues: Real, work: Real
) -> None:
    """Fill cues 0 to 12: how a cell's amplitude stands to the past and to its neighbours."""
    now, rise = work[0], work[1]  # band b is at b + 4
    for b in range(BANDS):
        now[b + 4] = np.sqrt(power[b] + float32(TINY))
    now[:4], now[BANDS + 4 :] = now[4], now[BANDS + 3]
    if age <= 0:
        for row in range(7):
            for b in range(BANDS):
                past[row, b] = now[b + 4]
    for row in range(7):
        for b in range(BANDS):
            cues[row, b] = _contrast(now[b + 4], past[row, b])
    last, second, third, recent = past[0], past[1], past[2], past[3]
    usual, ringing, floor, surge = past[4], past[5], past[6], past[7]
    for b in range(BANDS):
        ringing[b] = max(float32(RINGING) * ringing[b], third[b])
        third[b], second[b], last[b] = second[b], last[b], now[b + 4]
    for b in range(BANDS):
        recent[b] += float32(1 - RECENT) * (last[b] - recent[b])
        usual[b] += float32(1 - USUAL) * (last[b] - usual[b])
        floor[b] = max(min(float32(FLOOR_RISE) * floor[b], recent[b]), float32(1e-3) * usual[b])
    rise[:] = 0
    broad, top = float32(0), power.argmax()
    for b in range(BANDS):
        rise[b + 4] = cues[3, b] * layout.heard[b]
        broad += rise[b + 4] / float32(BANDS)
    for b in range(BANDS):
        near = now[b + 2] + now[b + 3] + now[b + 5] + now[b + 6]
        cues[7, b] = _contrast(last[b], float32(0.25) * near)
        cues[8, b] = float32(0.25) * (rise[b + 2] + rise[b + 3] + rise[b + 5] + rise[b + 6])
    for b in range(BANDS):
        cues[9, b], cues[10, b] = broad, surge[b]
        surge[b] = max(float32(RINGING) * surge[b], broad)
    loudest, width = power[top] + float32(TINY), float32(layout.width)
    for b in range(BANDS):
        away = (width * abs(float32(b) - float32(top)) + float32(1)) ** 2
        leaked = loudest * (float32(NEAR_LEAKAGE) / (away * away) + float32(FAR_LEAKAGE))
        cues[11, b] = _contrast(last[b], np.sqrt(leaked) + float32(TINY))
        cues[12, b] = _contrast(whitened[b] + float32(TINY), power[b] + float32(TINY))


@kernel
def _shape_cues(cell: Real, layout: Layout, shapes: Real, cues: Real, work: Real) -> None:
    """Fill cues 13 to 19: how alike cells are. Echoes differ from band to band, a wave does not."""
    work[:] = 0
    now = work[7]
    for row in range(2 * layout.scanned):
        values = cell[row // 2 + row % 2 * len(layout.pairs)]
        quick, slow = shapes[0, row], shapes[1, row]
        for b in range(BANDS):
            now[b] = values[b] + float32(SMALL)
        for b in range(BANDS):
            work[0, b] += now[b] * now[b]
            work[1, b] += now[b] * now[b + 1]
            work[2, b] += now[b] * now[b + 2]
        for b in range(BANDS):
            work[3, b] += now[b] * quick[b]
            quick[b] += float32(1 - QUICK) * (now[b] - quick[b])
        for b in range(BANDS):
            work[4, b] += now[b] * slow[b]
            slow[b] += float32(1 - SLOW) * (now[b] - slow[b])
        for b in range(BANDS):
            work[5, b] += quick[b] * (quick[b + 1] + quick[b + 2])
        for b in range(BANDS):
            work[6, b] += slow[b] * (slow[b + 1] + slow[b + 2])
    for cue in range(7):
        for b in range(BANDS):
            now[b + 2] = work[cue, b] / layout.wave_size[b]
        # A product with the band above also speaks for that band.
        below = (0, 1, 2, 0, 0, 1, 1)[cue]
        now[0] = now[1] = 0
        under = now[2 - below :]
        for b in range(BANDS):
            both = now[b + 2] + under[b]
            cues[13 + cue, b] = both / (float32(1) + float32(0.5) * abs(both))
