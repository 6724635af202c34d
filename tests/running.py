"""Running the pipeline and the command, as tests of all kinds do."""

import json
import subprocess
import sys
import time

import numpy as np

from rtbeam.pipeline import Pipeline

COMMAND = [sys.executable, "-m", "rtbeam"]


def process(array, audio, rate=16000, cuts=(), **options):
    """Return the whole beam and all the steps, with the audio cut into blocks at `cuts`."""
    pipeline = Pipeline(array, rate, **options)
    outputs = [*map(pipeline.process, np.split(audio, cuts)), pipeline.flush()]
    return np.concatenate([o.beam for o in outputs]), [s for o in outputs for s in o.steps]


def rtbeam(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def read_tracks(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
