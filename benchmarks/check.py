"""Count the false alarms of `rtbeam check`, and the faults it finds: check.py CACHE [--seed N].

Each healthy array is checked as it is, and again with some of the faults in turn. The scenes are
kept in the folder CACHE. The voices are the shipped ones, or the FLAC files in --speech DIR.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from check_scenes import RATE, SHAPES, distances, layout, scene
from rtbeam.array import MicArray
from rtbeam.array.geometry import MIN_SPACING
from rtbeam.errors import RtbeamError
from rtbeam.health.survey import survey
from rtbeam_models import SPEECH

FAULTS = (
    "swap",
    "shuffle",
    "scale",
    "unit",
    "geometry",
    "gain",
    "delay",
    "short delay",
    "inverted",
    "dead",
)
RATES = {8000: 0.1, 16000: 0.65, 44100: 0.05, 48000: 0.14, 96000: 0.03, 192000: 0.03}
# A correction is right if it comes this near to the fault.
SCALE_SHARE, GAIN_DB, DELAY_SECONDS = 0.1, 2.0, 15e-6


@dataclass
class Truth:
    """What the right array holds. Channel n carries the microphone at `mics[order[n]]`."""

    order: np.ndarray
    gains_db: np.ndarray
    delays: np.ndarray
    signs: np.ndarray
    """1, or -1 if inverted, or 0 if dead."""
    stated: np.ndarray
    """The positions that the geometry gives."""


def draw(rng, fault, mics):
    """Return a fault, or None for an order that no sound can show, as of a pair."""
    count, mic = len(mics), rng.integers(len(mics))
    truth = Truth(np.arange(count), np.zeros(count), np.zeros(count), np.ones(count), mics)
    if fault in ("swap", "shuffle"):
        for _ in range(20):
            moved = rng.choice(count, 2 if fault == "swap" else count, replace=False)
            truth.order = np.arange(count)
            truth.order[np.sort(moved)] = moved
            if not np.allclose(distances(mics[truth.order]), distances(mics), atol=0.001):
                return truth
        return None
    if fault == "scale":  # radius for diameter, side for diagonal, inches for centimetres
        truth.stated = mics * rng.choice([2, 2**0.5, 2.54]) ** rng.choice([-1, 1])
    elif fault == "unit":  # centimetres read as millimetres
        truth.stated = mics / 10
    elif fault == "geometry":  # another array's, of as many microphones and as wide
        others = (layout(rng, shape) for shape in rng.choice(SHAPES, 200))
        for other in (each for each in others if len(each) == count > 2):
            truth.stated = other * distances(mics).max() / distances(other).max()
            sides = [np.sort(distances(each), axis=None) for each in (mics, truth.stated)]
            if abs(sides[0] - sides[1]).max() > 0.1 * sides[0].max():
                return truth
        return None
    elif fault == "gain":
        truth.gains_db[mic] = rng.uniform(4, 10) * rng.choice([-1, 1])
    elif fault == "delay":
        truth.delays[mic] = rng.choice([-2, -1, 1, 2]) / 16000
    elif fault == "short delay":
        truth.delays[mic] = rng.choice([-2, -1, 1, 2]) / 48000
    elif fault in ("inverted", "dead"):
        truth.signs[mic] = -(fault == "inverted")
    return truth


def recorded(rng, audio, truth, rate, offset):
    """Return what an array with this fault records. A dead channel has a converter's hiss."""
    audio = audio[:, truth.order] * truth.signs * 10 ** (truth.gains_db / 20)
    for mic in np.flatnonzero(truth.delays):
        turns = np.fft.rfftfreq(len(audio), 1 / RATE) * truth.delays[mic]
        shifted = np.fft.rfft(audio[:, mic]) * np.exp(-2j * np.pi * turns)
        audio[:, mic] = np.fft.irfft(shifted, len(audio))
    for mic in np.flatnonzero(truth.signs == 0):
        audio[:, mic] = rng.normal(0, 1e-5, len(audio))
    audio = audio.astype(np.float32)
    return soxr.resample(audio, RATE, rate) + offset.astype(np.float32)


def outcome(mics, stated, found, truth):
    """Return whether the array was changed, is now right, or has a change that is not due.

    A scale that is nearer to the truth, and still short of it, is neither right nor wrong.
    """
    kept = np.array(found.channel_numbers) - 1
    true = distances(mics[truth.order][kept])
    gains, delays = (np.zeros(len(kept)) + (each or 0) for each in (found.gains_db, found.delays))
    is_moved = not np.array_equal(found.positions, stated.positions[kept])
    slack = 0.001 + SCALE_SHARE * true * (truth.stated is not mics)
    before = distances(stated.positions[kept])
    low, high = np.minimum(before, true - slack), np.maximum(before, true + slack)
    is_between = ((low <= found.distances) & (found.distances <= high)).all()
    is_nearer = is_moved and is_between and np.allclose(before / before.max(), true / true.max())
    checks = [  # whether each part was changed, and whether it is right
        (is_moved, (abs(found.distances - true) <= slack).all()),
        (gains.any(), np.ptp(gains - truth.gains_db[kept]) <= GAIN_DB),
        (delays.any(), np.ptp(delays - truth.delays[kept]) <= DELAY_SECONDS),
        (bool(found.inverted), np.ptp(np.sign(found.factors) * truth.signs[kept]) == 0),
        (len(kept) < len(stated), np.array_equal(kept, np.flatnonzero(truth.signs))),
    ]
    return {
        "moved": is_moved,
        "calibrated": found.is_calibrated,
        "corrected": all(is_right for _, is_right in checks),
        "nearer": is_nearer and not checks[0][1],
        "wrongly changed": any(
            is_changed and not is_right for is_changed, is_right in checks[int(is_nearer) :]
        ),
    }


def scenes(cache, seed, count, speech):
    """Yield each scene's number, positions, audio and facts."""
    files = sorted(speech.glob("*.flac") if speech else SPEECH.glob("*.ogg"))
    voices = [soxr.resample(*soundfile.read(file), RATE) for file in files]
    cache.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        file = cache / f"{speech.name if speech else 'shipped'}-{seed}-{number}.npz"
        if not file.exists():
            rng = np.random.default_rng([seed, number])
            mics, audio, facts = scene(rng, SHAPES[number % len(SHAPES)], voices)
            np.savez(file, mics=mics, audio=audio, facts=json.dumps(facts))
        with np.load(file) as saved:
            yield number, saved["mics"], saved["audio"], json.loads(str(saved["facts"]))


def main(args):
    counts, seconds = defaultdict(Counter), []
    for number, mics, audio, facts in scenes(args.cache, args.seed, args.arrays, args.speech):
        rng = np.random.default_rng([args.seed, number, 1])
        rate = int(rng.choice(list(RATES), p=list(RATES.values())))
        offset = rng.uniform(-0.1, 0.1, len(mics)) * (rng.random() < 0.25)
        first = number // len(SHAPES) * args.faults
        for fault in "healthy", *(FAULTS[(first + n) % len(FAULTS)] for n in range(args.faults)):
            truth = draw(rng, fault, mics)
            if truth is None or np.sort(distances(truth.stated))[:, 1].min() < MIN_SPACING:
                continue
            stated, heard = MicArray(truth.stated), recorded(rng, audio, truth, rate, offset)
            start = time.process_time()
            try:
                found = survey(heard, rate, stated)
            except RtbeamError:
                counts[fault]["refused"] += 1
                continue
            seconds.append(time.process_time() - start)
            result = {"reported": bool(found.problems), **outcome(mics, stated, found.array, truth)}
            if fault == "healthy":
                result = {
                    "false alarms": result["reported"] or result["moved"],
                    "moved": result["moved"],
                    "calibrated": result["calibrated"],
                    "wrongly changed": result["wrongly changed"],
                    "with a doubt": any(line[0] == "?" for line in found.lines),
                }
            else:
                del result["moved"], result["calibrated"]
            result = {"cases": 1} | {key: int(value) for key, value in result.items()}
            counts[fault].update(result)
            if len(facts["places"]) == 3 and len(mics) >= 4:
                counts[f"{fault}, 3 places and 4 microphones or more"].update(result)
            if result.get("false alarms") or result.get("wrongly changed"):
                print(f"scene {number}, {fault}:", "; ".join(found.problems), flush=True)
    for name in sorted(counts, key=lambda name: ("," in name, name != "healthy", name)):
        print(f"{name}:", ", ".join(f"{count} {key}" for key, count in counts[name].items()))
    print(f"CPU seconds a check: median {np.median(seconds):.2f}, most {max(seconds):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--speech", type=Path, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--arrays", type=int, default=200)
    parser.add_argument("--faults", type=int, default=4, help="tried on each array, of 10")
    main(parser.parse_args())
