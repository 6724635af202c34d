"""Measure CPU time and memory on one core, through the commands and the Python API (Linux).

A command runs on a short and on a long input. The difference gives the CPU seconds per audio
second, without the start-up. Child processes are included.
"""

import argparse
import os
import tempfile
from pathlib import Path

import timing  # first: it sets the number of threads

# isort: split
import numpy as np

from rtbeam import array
from rtbeam.pipeline import Pipeline
from timing import command, cpu_seconds, demo, save
from virtual_array import VirtualArray

CASES = [
    ("linear:2,0.1", 16000),
    ("ring4", 16000),
    ("ring8", 16000),
    ("ring8", 48000),
    ("grid16", 16000),
    ("sphere:32,0.1", 48000),
    ("grid:8,8,0.04", 48000),
]
JOBS = {"locate": "out.jsonl", "enhance": "out.wav", "separate": "out"}


def commands(folder):
    print("array, rate | locate | enhance | separate | MB")
    for name, rate in CASES:
        audio, row = demo(name, rate), []
        repeats = min(40, max(4, int(1e8 / audio.size)))
        files = [save(folder / f"{n}.wav", audio, rate, n) for n in (1, repeats)]
        for job, out in JOBS.items():
            short, long = (command(job, f, "--array", name, "--out", folder / out) for f in files)
            row.append(f"{(long.cpu - short.cpu) * rate / (repeats - 1) / len(audio):.4f}")
        print(f"{name}, {rate}", *row, f"{long.megabytes:.0f}", sep=" | ", flush=True)


def lengths(folder):
    print("seconds of 8 microphones | for each command: CPU s with start-up, and MB")
    audio = demo("ring8", 16000)
    for seconds in 1, 36, 360, 3600:
        piece = audio[: min(seconds, 18) * 16000]
        file = save(folder / "in.wav", piece, 16000, max(1, seconds // 18))
        costs = (command(j, file, "--array", "ring8", "--out", folder / o) for j, o in JOBS.items())
        print(seconds, *(f"{c.cpu:.2f}, {c.megabytes:.0f}" for c in costs), sep=" | ", flush=True)


def starts(folder):
    """Cold is with nothing compiled yet."""
    print("command | cold | warm, in wall seconds")
    file = save(folder / "in.wav", demo("ring8", 16000)[:64000], 16000)
    for line in (
        ["--help"],
        ["locate", file, "--array", "ring8"],
        ["enhance", file, "--array", "ring8", "--out", "out.wav"],
        ["simulate", "demo", "--out", "out.wav"],
        ["design", "line16", "--out", "design"],
    ):
        fresh = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
        cold, *warm = (command(*line, cwd=folder, env=fresh).wall for _ in range(4))
        print(f"{line[0]} | {cold:.1f} | {np.median(warm):.2f}", flush=True)


def blocks(_folder):
    print("Pipeline, 8 microphones | blocks of 8 ms | 64 ms | 20 s")
    audio, localisers = demo("ring8", 16000), "universal srp-phat music ring8-real ring8-complex"
    kinds = {"defaults": {}, "low latency": {"low_latency": True}, "fixed beam": {"beam": "fixed"}}
    kinds |= {f"only {name}": {"beam": None, "localiser": name} for name in localisers.split()}
    for kind, options in kinds.items():

        def cost(size, options=options):
            pipeline = Pipeline(array.load("ring8"), 16000, **options)
            parts = np.split(audio, range(size, len(audio), size))
            return cpu_seconds(lambda: [*map(pipeline.process, parts)]) * 16000 / len(audio)

        print(kind, *(f"{cost(size):.4f}" for size in (128, 1024, len(audio))), sep=" | ")


def live(folder):
    print("array, rate, device | defaults | all outputs | --low-latency | MB")
    outputs = ["--out", "t.jsonl", "--record", os.devnull, "--beam-out", os.devnull]
    for name, rate, kind in (
        ("ring8", 16000, "virtual_array"),
        ("grid16", 48000, "virtual_array"),
        ("grid:8,8,0.04", 48000, "fake"),
    ):
        audio, is_fake = demo(name, rate), kind == "fake"
        file = save(folder / "in.wav", audio, rate, 1 if is_fake else 6)
        device = VirtualArray(2 if is_fake else audio.shape[1], rate)
        player, environment = (
            None if is_fake else device.play(file),
            os.environ | device.environment,
        )
        if is_fake:
            fake = Path(__file__).parents[1] / "tests/fake_device"
            environment |= {"PYTHONPATH": str(fake), "FAKE_DEVICE": str(file)}
        line, row = ["live", "--device", kind, "--array", name, "--rate", rate], []
        try:
            for extra in (
                [],
                outputs + ["--listen", "virtual_speaker"] * (not is_fake),
                ["--low-latency"],
            ):
                short, long = (
                    command(*line, *extra, "--seconds", seconds, cwd=folder, env=environment)
                    for seconds in (2, 22)
                )
                row.append(
                    f"{(long.cpu - short.cpu) / 20:.3f}" + " (fell behind)" * long.fell_behind
                )
        finally:
            if player:
                player.kill()
            device.close()
        print(f"{name}, {rate}, {kind}", *row, f"{long.megabytes:.0f}", sep=" | ", flush=True)


def training(folder):
    print("job | CPU s | MB")
    for line in (
        "design line16-uniform --method gonfb --out design",
        "train --array ring4 --rooms 300 --out ring4.onnx",
    ):
        cost = command(*line.split(), cwd=folder)
        print(f"{line} | {cost.cpu:.0f} | {cost.megabytes:.0f}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, lengths, starts, blocks, live, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    chosen = [parts[name] for name in parser.parse_args().part or parts]
    timing.use_one_core()
    Pipeline(array.load("ring4"), 16000)  # compiles, so that no command has to
    for part in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
        print()
