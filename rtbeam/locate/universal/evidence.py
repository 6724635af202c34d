"""Sharing a step's cells out among the candidates, and adding up what each gets."""

import numpy as np
from numpy import float32

from rtbeam.axes import Real
from rtbeam.jit import kernel
from rtbeam.locate.universal.layout import BANDS
from rtbeam.locate.universal.slots import SLOTS, Slot, Slots

GROUPS = 0, 8, 20, 38, BANDS  # edges, in bands
FAIR_FIT = 0.35  # a candidate that fits a cell this well shares it evenly with nobody
LEAST_PRIOR = 0.15  # of a candidate with no worth; a worthy one's is 1


@kernel
def share_out(fits: Real, slots: Slots, shares: Real) -> None:
    """Fill `shares` (slot + 1, frame, band), by the fit's sixth power. The last is nobody's."""
    flat = shares.reshape(SLOTS + 1, -1)
    total, nobody = flat[SLOTS], float32(FAIR_FIT**6)
    total[:] = nobody
    for index in range(SLOTS):
        worth = max(slots[index].worth, 0)
        prior = float32((worth + LEAST_PRIOR) / (worth + 1))
        fit, share = fits[index, 0].reshape(-1), flat[index]
        for cell in range(len(total)):
            square = max(fit[cell], float32(1e-3)) ** 2
            share[cell] = prior * square * square * square
            total[cell] += share[cell]
    for cell in range(len(total)):
        total[cell] = float32(1) / total[cell]
    for index in range(SLOTS):
        for cell in range(len(total)):
            flat[index, cell] *= total[cell]
    total *= nobody


@kernel
def tally(
    fits: Real, shares: Real, votes: Real, steady: Real, power: Real, sharpness: Real, slots: Slots
) -> None:
    """Fill each slot's fields for this step. Votes, steady votes and power are (frame, band)."""
    frames = len(votes)
    best, second = np.zeros((frames, BANDS), float32), np.zeros((frames, BANDS), float32)
    for index in range(SLOTS):
        for frame in range(frames):
            for b in range(BANDS):
                value = fits[index, 0, frame, b]
                second[frame, b] = max(second[frame, b], min(best[frame, b], value))
                best[frame, b] = max(best[frame, b], value)
    won, clean = np.empty(BANDS, float32), np.empty(BANDS, float32)
    sums = np.empty((11, BANDS), float32)
    for index in range(SLOTS):
        sums[:] = 0
        for frame in range(frames):
            fit, vote, share = fits[index, 0, frame], votes[frame], shares[index, frame]
            when = float32(frame / (frames - 1) - 0.5)
            for b in range(BANDS):
                won[b] = vote[b] * share[b]
                clean[b] = won[b] * vote[b] * fit[b] * fit[b]
            for b in range(BANDS):
                sums[0, b] += vote[b] * fit[b]
                sums[1, b] += won[b] * fit[b]
                sums[2, b] += clean[b] * fit[b]
            for b in range(BANDS):
                sums[3, b] += vote[b] * max(fit[b] - second[frame, b], float32(0))
                sums[4, b] += steady[frame, b] * share[b] * fit[b]
            for way in range(2):
                slope = fits[index, 1 + way, frame]
                for b in range(BANDS):
                    sums[5 + way, b] += won[b] * slope[b]
                    sums[7 + way, b] += clean[b] * slope[b]
            for b in range(BANDS):
                sums[9, b] += when * won[b] * fit[b]
                sums[10, b] += share[b] * max(fit[b], float32(0)) * power[frame, b]
        _add_up(sums, sharpness, slots[index])


@kernel
def _add_up(sums: Real, sharpness: Real, slot: Slot) -> None:
    slot.curve[:] = slot.slope[:] = slot.timing = slot.power = 0
    for group in range(4):
        voted = won = clean = lead = steady = curve = clean_curve = float32(0)
        out = turn = clean_out = clean_turn = when = power = float32(0)
        for band in range(GROUPS[group], GROUPS[group + 1]):
            b = np.uint64(band)
            voted, won, clean = voted + sums[0, b], won + sums[1, b], clean + sums[2, b]
            lead, steady = lead + sums[3, b], steady + sums[4, b]
            curve += sums[1, b] * sharpness[b]
            clean_curve += sums[2, b] * sharpness[b]
            out, turn = out + sums[5, b], turn + sums[6, b]
            clean_out, clean_turn = clean_out + sums[7, b], clean_turn + sums[8, b]
            when, power = when + sums[9, b], power + sums[10, b]
        slot.voted[group], slot.won[group], slot.clean[group] = voted, won, clean
        slot.lead[group], slot.steady[group] = lead, steady
        for part, bend, outward, sideways in (
            (group // 3, curve, out, turn),
            (2, clean_curve, clean_out, clean_turn),
        ):
            slot.curve[part] += max(bend, 0)
            slot.slope[0, part] += outward
            slot.slope[1, part] += sideways
        slot.timing += when
        slot.power += power
