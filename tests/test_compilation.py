"""Whatever a stream brings, no kernel is compiled or loaded while audio would wait for it."""

import subprocess
import sys
from pathlib import Path

# In a process of its own, where no other test has loaded a kernel.
TRIAL = """
import gc
import numpy as np
from numba.core.dispatcher import Dispatcher
from rtbeam import array
from rtbeam.pipeline import Pipeline
from physics import hiss, plane_wave

def loaded():
    every = [each for each in gc.get_objects() if type(each).__base__ is Dispatcher]
    return {(each.__name__, str(kinds)) for each in every for kinds in each.signatures}

ring = array.load("ring8")
for rate, options in (
    (16000, dict(localiser="srp-phat", beam="fixed")),
    (16000, dict(localiser="ring8-real", beam=None)),
    (16000, dict(localiser="music", separate="adaptive")),
    (8000, dict(low_latency=True)),
    (44100, dict(detailed=False)),
):
    pipeline = Pipeline(ring, rate, **options)
    audio = np.vstack([plane_wave(ring, hiss(1.5, rate), rate, a) for a in (20, 30, 200)])
    audio[rate : 2 * rate, 3], audio[-rate:, 5] = 0, np.nan
    before = loaded()
    assert before
    for block in np.split(audio, [0, 1, 130, 131, 700, rate, rate + 9, 2 * rate]):
        pipeline.process(block)
    assert pipeline.faults
    pipeline.flush()
    assert loaded() == before, (options, dict(loaded() - before).keys())
"""


def test_a_pipeline_is_whole_once_it_is_made():
    result = subprocess.run(
        [sys.executable, "-c", TRIAL], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
