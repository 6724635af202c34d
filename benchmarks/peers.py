"""Time rtbeam beside pyroomacoustics and ODAS, on the same audio and one core (Linux).

Figures are CPU seconds per second of audio. Each program runs on a short and on a long file, in
turns and three times; the difference of their least times leaves out the start-up.
"""

import argparse
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import timing  # first: it sets the number of threads

# isort: split
import libconf
import numpy as np
import pyroomacoustics as pra
import soundfile

from rtbeam import array
from rtbeam.pipeline import Pipeline

ARRAYS = "ring4", "ring8", "grid16"
RATE, SHORT, LONG = 16000, 1, 13  # repeats of 15 s
# ODAS's post-filter and the interpolation of its correlations: as it ships for the ReSpeaker USB,
# and the cheapest that it offers. Both separate by delay and sum, which is its cheapest too.
SETTINGS = {"usual": ("ms", 4), "cheapest": ("ss", 1)}


def locating():
    """pyroomacoustics scans 360 azimuths once in 256 ms; rtbeam scans and tracks every 40 ms."""
    print("array | rtbeam | pyroomacoustics: SRP | MUSIC | NormMUSIC | ratio to the fastest")
    for name in ARRAYS:
        audio, mics = timing.two_talkers(name), array.load(name)
        pipeline, seconds = Pipeline(mics, RATE, beam=None, detailed=False), len(audio) / RATE
        ours = timing.cpu_seconds(lambda a=audio, p=pipeline: p.process(a)) / seconds

        def scan(method, audio=audio, mics=mics):
            finder = method(mics.positions[:, :2].T, RATE, 512, num_src=2, n_grid=360)
            spectra = pra.transform.stft.analysis(audio, 512, 256, win=pra.hann(512)).T
            for start in range(0, spectra.shape[2] - 15, 16):
                finder.locate_sources(spectra[..., start : start + 16], freq_range=[300, 7500])

        methods = pra.doa.SRP, pra.doa.MUSIC, pra.doa.NormMUSIC
        theirs = [timing.cpu_seconds(lambda m=m: scan(m)) / seconds for m in methods]
        print(name, *(f"{cost:.4f}" for cost in (ours, *theirs)), sep=" | ", end=" | ")
        print(f"{min(theirs) / ours:.0f}", flush=True)


def separating(binaries, folder):
    """Both read 16-bit samples from a file, and write their tracks and post-filtered streams."""
    print("array | program | CPU | times as long as rtbeam")
    for name in ARRAYS:
        audio, lines = timing.two_talkers(name), defaultdict(list)
        for repeats in SHORT, LONG:
            wav = timing.save(folder / f"{repeats}.wav", audio, RATE, repeats)
            soundfile.read(wav, dtype="int16")[0].tofile(wav.with_suffix(".raw"))
            lines["rtbeam"].append(
                [*timing.COMMAND, "separate", wav, "--array", name, "--out", "o"]
            )
            for binary, kind in product(binaries, SETTINGS):
                values = odas_settings(array.load(name), wav.stem, *SETTINGS[kind])
                (settings := wav.with_suffix(f".{kind}.cfg")).write_text(libconf.dumps(values))
                lines[f"{binary}, {kind}"].append([binary.resolve(), "-s", "-c", settings])
        runs = [
            [[timing.program(line, cwd=folder).cpu for line in pair] for pair in lines.values()]
            for _ in range(3)
        ]
        if binaries and not np.fromfile(folder / "theirs.raw", "<i2").any():
            raise SystemExit("ODAS separated nothing, so its time would mean nothing")
        costs = np.diff(np.min(runs, axis=0))[:, 0] / ((LONG - SHORT) * len(audio) / RATE)
        for program, cost in zip(lines, costs, strict=True):
            print(f"{name} | {program} | {cost:.4f} | {cost / costs[0]:.1f}", flush=True)


def odas_settings(mics, stem, post_filter, finer):
    """Return values with which ODAS reads and writes files, and opens no socket."""

    def file(path):
        return {"type": "file", "path": path}

    def normal(mean, variance, **more):
        return {"mu": mean, "sigma2": variance, **more}

    nowhere, upwards = {"type": "blackhole"}, {"direction": (0.0, 0.0, 1.0), "angle": (80.0, 100.0)}
    stream = {"fS": RATE, "hopSize": 128, "nBits": 16}
    unused = {"format": "undefined", "interface": nowhere}
    return {
        "version": "2.1",
        "raw": stream | {"nChannels": len(mics), "interface": file(f"{stem}.raw")},
        "mapping": {"map": mics.channel_numbers},
        "general": {
            "epsilon": 1e-20,
            "size": {"hopSize": 128, "frameSize": 256},
            "samplerate": normal(RATE, 0.01),
            "speedofsound": normal(343.0, 25.0),
            "mics": tuple(
                normal(tuple(place), (0.0,) * 9, **upwards)
                for place in mics.centred.round(6).tolist()
            ),
            "spatialfilters": (upwards,),
            "nThetas": 181,
            "gainMin": 0.25,
        },
        "sne": _table("b alphaS L delta alphaD", 3, 0.1, 150, 3.0, 0.1),
        "ssl": _table("nPots nMatches probMin nRefinedLevels interpRate", 4, 10, 0.5, 1, finer)
        | {"scans": tuple({"level": n, "delta": -1} for n in (2, 4)), "potential": unused},
        "sst": _table("mode add target N_inactive", "kalman", "dynamic", (), (250,) * 4)
        | _table("sigmaR2_prob sigmaR2_active sigmaR2_target", 0.0025, 0.0225, 0.0025)
        | _table("Pfalse Pnew Ptrack N_prob", 0.1, 0.1, 0.8, 5)
        | _table("theta_new theta_prob theta_inactive", 0.9, 0.8, 0.9)
        | {
            "active": (normal(0.3, 0.0025, weight=1.0),),
            "inactive": (normal(0.15, 0.0025, weight=1.0),),
            "kalman": {"sigmaQ": 0.001},
            "particle": _table("nParticles Nmin", 1000, 0.7)
            | _table("st_alpha st_beta st_ratio", 2.0, 0.04, 0.5)
            | _table("ve_alpha ve_beta ve_ratio", 0.05, 0.2, 0.3)
            | _table("ac_alpha ac_beta ac_ratio", 0.5, 0.2, 0.2),
            "tracked": {"format": "json", "interface": file("theirs.json")},
        },
        "sss": _table(
            "mode_sep mode_pf gain_sep gain_pf dds dmvdr", "dds", post_filter, 1.0, 10.0, {}, {}
        )
        | {
            "dgss": {"mu": 0.01, "lambda": 0.5},
            "ms": _table("alphaPmin eta alphaZ thetaWin alphaWin", 0.07, 0.5, 0.8, 0.3, 0.3)
            | _table("maxAbsenceProb Gmin", 0.9, 0.01)
            | _table("winSizeLocal winSizeGlobal winSizeFrame", 3, 23, 256),
            "ss": _table("Gmin Gmid Gslope", 0.01, 0.9, 10.0),
            "separated": stream | {"interface": nowhere},
            "postfiltered": stream | {"gain": 10.0, "interface": file("theirs.raw")},
        },
        "classify": _table("frameSize winSize tauMin tauMax deltaTauMax", 1024, 3, 32, 200, 7)
        | _table("alpha gamma phiMin r0 category", 0.3, 0.05, 0.15, 0.2, unused),
    }


def _table(keys, *values):
    return dict(zip(keys.split(), values, strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("odaslive", nargs="*", type=Path, help="binaries of ODAS to run beside it")
    binaries = parser.parse_args().odaslive
    timing.use_one_core()
    with tempfile.TemporaryDirectory() as scratch:
        separating(binaries, Path(scratch))
    print()
    locating()
