"""Measure CPU time and memory on one core, through the commands and the Python API (Linux).

A command runs on a short and on a long input. The difference gives the CPU seconds per audio
second, and what is left of the short run is start-up. Child processes are included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
import pyroomacoustics as pra
import soundfile

from rtbeam import array
from rtbeam.pipeline import Pipeline
from rtbeam.scene import Scene, SceneSource, load_scene
from running import render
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


def demo(name, rate):
    """Return the demo scene, in which one or two people talk nearly all the time."""
    spec = load_scene("demo").spec.model_copy(update={"rate": rate})
    return np.concatenate(list(SceneSource(Scene(spec, array=array.load(name))).blocks()))


def save(path, audio, rate, repeats):
    with soundfile.SoundFile(path, "w", rate, audio.shape[1], "PCM_16") as file:
        for _ in range(repeats):
            file.write(audio)


def command(*arguments, environment=None):
    """Return CPU seconds, wall seconds and the largest process's peak memory in MB."""
    # A small go-between starts it, since a child's peak memory begins at its parent's.
    probe = (
        "import resource, subprocess as s, sys, time; start = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL, stderr=s.DEVNULL);"
        "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(use.ru_utime + use.ru_stime, time.perf_counter() - start, use.ru_maxrss / 1024)"
    )
    line = [sys.executable, "-c", probe, sys.executable, "-m", "rtbeam", *map(str, arguments)]
    return [*map(float, subprocess.check_output(line, env=environment).split())]


def cpu_seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def commands(folder):
    print("array, rate | locate | enhance | start-up s | MB short | MB long")
    for name, rate in CASES:
        audio = demo(name, rate)
        repeats = max(4, int(3e8 / audio.size) // 2)
        extra, row = (repeats - 1) * len(audio) / rate, []
        save(short := folder / "short.wav", audio, rate, 1)
        save(long := folder / "long.wav", audio, rate, repeats)
        for job, out in ("locate", "out.jsonl"), ("enhance", "out.wav"):
            options = "--array", name, "--out", folder / out
            first, second = (command(job, file, *options) for file in (short, long))
            row.append((second[0] - first[0]) / extra)
        start_up = first[0] - row[1] * len(audio) / rate
        figures = f"{row[0]:.4f} | {row[1]:.4f} | {start_up:.1f} | {first[2]:.0f} | {second[2]:.0f}"
        print(f"{name}, {rate} | {figures}", flush=True)
    print(f"--help: {min(command('--help')[1] for _ in range(5)):.2f} s")


def blocks(_folder):
    print("block at 8 microphones, 16 kHz | localiser and beam | locating only, by each localiser")
    audio = demo("ring8", 16000)
    for size in 128, 1024, len(audio):

        def cost(size=size, **options):
            pipeline = Pipeline(array.load("ring8"), 16000, **options)
            parts = np.split(audio, range(size, len(audio), size))
            return (
                f"{cpu_seconds(lambda: [*map(pipeline.process, parts)]) * 16000 / len(audio):.4f}"
            )

        each = (
            f"{n} {cost(beam=None, localiser=n)}"
            for n in ("universal", "srp-phat", "music", "ring8-real", "ring8-complex")
        )
        print(f"{size} | {cost()} | {', '.join(each)}")


def stages(_folder):
    """Two people talk throughout, so each has a beam all the time. The STFT counts as locating."""
    print("array | localiser and tracker | two adaptive beams")
    talkers = [{"sound": "talker-1", "azimuth": 40}, {"sound": "talker-2", "azimuth": 150}]
    for name in "ring4", "ring8", "grid16":
        audio = np.tile(render(name, seconds=15, room={"size": [6, 5, 3]}, source=talkers), (4, 1))

        def cost(audio=audio, name=name, **options):
            ready = [Pipeline(array.load(name), 16000, beam=None, **options) for _ in range(3)]
            return cpu_seconds(lambda: ready.pop().process(audio)) / 60

        alone = cost()
        print(f"{name} | {alone:.4f} | {cost(separate='adaptive') - alone:.4f}")


def peers(_folder):
    """pyroomacoustics scans 360 azimuths once in 256 ms; rtbeam scans and tracks every 40 ms."""
    print("array | rtbeam | pyroomacoustics SRP | NormMUSIC | ratio to the faster")
    for name in "ring4", "ring8", "grid16":
        audio, mics = demo(name, 16000)[64000:192000], array.load(name)
        pipeline = Pipeline(mics, 16000, beam=None)
        ours = cpu_seconds(lambda a=audio, p=pipeline: p.process(a)) / 8

        def theirs(method, audio=audio, mics=mics):
            finder = method(mics.positions[:, :2].T, 16000, 512, num_src=2, n_grid=360)
            spectra = pra.transform.stft.analysis(audio, 512, 256, win=pra.hann(512)).T
            for start in range(0, spectra.shape[2] - 15, 16):
                finder.locate_sources(spectra[..., start : start + 16], freq_range=[300, 7500])

        srp, music = (
            cpu_seconds(lambda m=m: theirs(m)) / 8 for m in (pra.doa.SRP, pra.doa.NormMUSIC)
        )
        print(f"{name} | {ours:.4f} | {srp:.4f} | {music:.4f} | {min(srp, music) / ours:.0f}")


def forget(folder):
    """`live` never replaces a recording."""
    for name in "r.wav", "b.wav":
        (folder / name).unlink(missing_ok=True)


def live(folder):
    print("array, rate | live | with all three outputs and the speaker | MB")
    outputs = ["--out", folder / "t.jsonl", "--record", folder / "r.wav"]
    outputs += ["--beam-out", folder / "b.wav", "--listen", "virtual_speaker"]
    for name, rate in ("ring8", 16000), ("grid16", 48000):
        audio = demo(name, rate)
        save(folder / "in.wav", audio, rate, 6)
        device, row = VirtualArray(audio.shape[1], rate), []
        player = device.play(folder / "in.wav")
        try:
            for extra in [], outputs:
                line = [
                    "live",
                    "--device",
                    "virtual_array",
                    "--array",
                    name,
                    "--rate",
                    rate,
                    *extra,
                ]
                environment = os.environ | device.environment
                first = command(*line, "--seconds", 2, environment=environment)
                forget(folder)
                second = command(*line, "--seconds", 32, environment=environment)
                forget(folder)
                row.append((second[0] - first[0]) / 30)
        finally:
            player.kill()
            device.close()
        print(f"{name}, {rate} | {row[0]:.3f} | {row[1]:.3f} | {second[2]:.0f}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, stages, blocks, peers, live)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    chosen = [parts[name] for name in parser.parse_args().part or parts]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    Pipeline(array.load("ring4"), 16000)  # compiles, so that no command has to
    with tempfile.TemporaryDirectory() as scratch:
        for part in chosen:
            part(Path(scratch))
            print()
