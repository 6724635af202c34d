"""The inputs and the clocks that the speed benchmarks share (Linux)."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
import soundfile

from rtbeam import array
from rtbeam.scene import Scene, SceneSource, load_scene
from running import COMMAND, render


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    """The peak of the largest process."""
    fell_behind: bool
    """Whether it told of a dropout, or of pausing to keep up."""


def use_one_core():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def demo(name, rate):
    """Return the demo scene, in which one or two people talk nearly all the time."""
    spec = load_scene("demo").spec.model_copy(update={"rate": rate})
    return np.concatenate(list(SceneSource(Scene(spec, array=array.load(name))).blocks()))


def two_talkers(name):
    """Return 15 s at 16 kHz in which both talk throughout, so that each always has a beam."""
    talkers = [{"sound": "talker-1", "azimuth": 40}, {"sound": "talker-2", "azimuth": 150}]
    return render(name, seconds=15, room={"size": [6, 5, 3]}, source=talkers)


def save(path, audio, rate, repeats=1):
    with soundfile.SoundFile(path, "w", rate, audio.shape[1], "PCM_16") as file:
        for _ in range(repeats):
            file.write(audio)
    return path


def program(line, **options):
    """Return what a program and its children cost."""
    # A small go-between starts it, since a child's peak memory begins at its parent's.
    probe = (
        "import resource, subprocess as s, sys, time; start = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
        "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(use.ru_utime + use.ru_stime, time.perf_counter() - start, use.ru_maxrss / 1024)"
    )
    whole = [sys.executable, "-c", probe, *map(str, line)]
    ran = subprocess.run(whole, capture_output=True, text=True, **options)
    if ran.returncode:
        sys.exit(ran.stderr)
    return Cost(*map(float, ran.stdout.split()), "dropouts" in ran.stderr or "keep" in ran.stderr)


def command(*arguments, **options):
    return program([*COMMAND, *arguments], **options)


def cpu_seconds(work):
    """Return the least of three runs."""

    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))
