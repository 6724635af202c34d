"""Running the pipeline and the command, as tests of all kinds do."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from rtbeam.pipeline import Pipeline
from rtbeam.scene import Scene, SceneSource
from rtbeam.scene.schema import SceneFile
from rtbeam_models import SPEECH

COMMAND = [sys.executable, "-m", "rtbeam"]


def process(array, audio, rate=16000, cuts=(), **options):
    """Return the whole beam and all the steps, with the audio cut into blocks at `cuts`."""
    pipeline = Pipeline(array, rate, **options)
    outputs = [*map(pipeline.process, np.split(audio, cuts)), pipeline.flush()]
    return np.concatenate([o.beam for o in outputs]), [s for o in outputs for s in o.steps]


def heard(steps, least=10):
    """Return the median azimuth of each source that is in at least so many steps."""
    seen = {}
    for track in (track for step in steps for track in step.sources):
        seen.setdefault(track.id, []).append(track.azimuth)
    return [float(np.median(azimuths)) for azimuths in seen.values() if len(azimuths) >= least]


def rtbeam(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def examples(page, language):
    text = (Path(__file__).parents[1] / page).read_text()
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return found


def read_tracks(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def render(array="ring8", **keys):
    """Return a scene's audio."""
    scene = Scene(SceneFile.parse({"array": {"geometry": array}, **keys}, "test"))
    return np.concatenate(list(SceneSource(scene).blocks()))


def voice(talker, seconds):
    """Return the start of a shipped talker at 16 kHz, with an RMS of 0.1."""
    (path,) = SPEECH.glob(f"talker-{talker}.*")
    speech = soxr.resample(*soundfile.read(path, round(seconds * 22050) + 99), 16000)
    return 0.1 * speech[: round(seconds * 16000)] / speech.std()
