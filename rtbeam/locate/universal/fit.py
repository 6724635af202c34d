"""How well cells fit a plane wave from one direction."""

import numpy as np
from numpy import float32

from rtbeam.axes import Real
from rtbeam.jit import inlined, kernel
from rtbeam.locate.universal.layout import BANDS, Layout


@kernel
def workspace(layout: Layout) -> Real:
    return np.empty((4 * len(layout.mics) + 5, BANDS), float32)


@kernel
def fit_wave(cells: Real, layout: Layout, place: Real, ways: Real, fits: Real, work: Real) -> None:
    """Fill `fits` (3, frame, band): the fit, and its slope along each of two ways.

    With d the steering vector, the fit is d^H cell d / d^H W d: 0 on average in a diffuse field,
    and a little under 1 for that wave alone.
    """
    mics, pairs, omega, leads = len(layout.mics), len(layout.pairs), layout.omega, layout.leads
    cos, sin, norm, out, turn = work[-1], work[-2], work[-3], work[-4], work[-5]
    norm[:] = out[:] = turn[:] = 0
    _steer(layout, place, work)
    for mic in range(mics):
        for b in range(BANDS):
            norm[b] += layout.whitening[mic, mic, b]
    for frame in range(len(cells)):
        for b in range(BANDS):
            fits[0, frame, b], fits[1, frame, b], fits[2, frame, b] = cells[frame, -1, b], 0, 0
    for pair in range(pairs):
        i, j = layout.pairs[pair, 0], layout.pairs[pair, 1]
        outward = sideways = float32(0)
        for axis in range(3):
            outward += float32((leads[i, axis] - leads[j, axis]) * ways[0, axis])
            sideways += float32((leads[i, axis] - leads[j, axis]) * ways[1, axis])
        re_i, im_i, re_j, im_j = work[i], work[mics + i], work[j], work[mics + j]
        for b in range(BANDS):
            cos[b] = re_i[b] * re_j[b] + im_i[b] * im_j[b]
            sin[b] = im_i[b] * re_j[b] - re_i[b] * im_j[b]
        for b in range(BANDS):
            twice = float32(2) * layout.whitening[i, j, b]
            norm[b] += twice * cos[b]
            out[b] += twice * sin[b] * outward
            turn[b] += twice * sin[b] * sideways
        for frame in range(len(cells)):
            real, imag = cells[frame, pair], cells[frame, pairs + pair]
            for b in range(BANDS):
                slope = imag[b] * cos[b] - real[b] * sin[b]
                fits[0, frame, b] += real[b] * cos[b] + imag[b] * sin[b]
                fits[1, frame, b] += slope * outward
                fits[2, frame, b] += slope * sideways
    for b in range(BANDS):
        norm[b] = float32(1) / norm[b]
    for frame in range(len(cells)):
        for b in range(BANDS):
            fit = fits[0, frame, b] = fits[0, frame, b] * norm[b]
            fits[1, frame, b] = (fits[1, frame, b] + fit * out[b]) * norm[b] * omega[b]
            fits[2, frame, b] = (fits[2, frame, b] + fit * turn[b]) * norm[b] * omega[b]


@kernel
def cancel_wave(cross: Real, layout: Layout, place: Real, work: Real) -> None:
    """Subtract from summed cells (2, scanned pair, band) as much of a plane wave as they hold."""
    mics, wave = len(layout.mics), np.empty_like(cross)
    white, power, along, size = work[2 * mics :], work[-1], work[-2], work[-3]
    white[:] = 0
    _steer(layout, place, work)
    for row in range(2 * mics):
        part, mic = divmod(row, mics)
        for other in range(mics):
            for b in range(BANDS):
                white[row, b] += layout.whitening[mic, other, b] * work[part * mics + other, b]
        for b in range(BANDS):
            power[b] += white[row, b] * work[row, b]
    for pair in range(layout.scanned):
        i, j = layout.pairs[pair, 0], layout.pairs[pair, 1]
        re_i, im_i, re_j, im_j = white[i], white[mics + i], white[j], white[mics + j]
        for b in range(BANDS):
            diffuse = float32(0.5) * power[b] * layout.diffuse[pair, b]
            wave[0, pair, b] = re_i[b] * re_j[b] + im_i[b] * im_j[b] - diffuse
            wave[1, pair, b] = im_i[b] * re_j[b] - re_i[b] * im_j[b]
        for b in range(BANDS):
            along[b] += cross[0, pair, b] * wave[0, pair, b] + cross[1, pair, b] * wave[1, pair, b]
            size[b] += wave[0, pair, b] ** 2 + wave[1, pair, b] ** 2
    for b in range(BANDS):
        along[b] = max(along[b], float32(0)) / (size[b] + float32(1e-9))
    for part in range(2):
        for pair in range(layout.scanned):
            for b in range(BANDS):
                cross[part, pair, b] -= along[b] * wave[part, pair, b]


@inlined
def _steer(layout: Layout, place: Real, work: Real) -> None:
    """Fill the first rows with the steering vector's real parts, then its imaginary parts."""
    mics, leads, omega = len(layout.mics), layout.leads, layout.omega
    for mic in range(mics):
        lead = leads[mic, 0] * place[0] + leads[mic, 1] * place[1] + leads[mic, 2] * place[2]
        _phasors(lead * omega[0], lead * (omega[1] - omega[0]), work[mic], work[mics + mic])


@inlined
def _phasors(first: float, stride: float, real: Real, imag: Real) -> None:
    """Fill exp(j (first + band * stride)), eight bands at a time from the eight before."""
    phasor, turn = np.exp(1j * first), np.exp(1j * stride)
    for b in range(8):
        real[b], imag[b] = phasor.real, phasor.imag
        phasor *= turn
    for _ in range(3):
        turn *= turn
    cos, sin = float32(turn.real), float32(turn.imag)
    for b in range(BANDS - 8):
        real[b + 8], imag[b + 8] = real[b] * cos - imag[b] * sin, real[b] * sin + imag[b] * cos
