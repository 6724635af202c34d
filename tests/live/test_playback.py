import os
import signal
import subprocess
import time

import numpy as np
import pytest
import soundfile

from rtbeam.live import Session, Setup
from rtbeam.live.snapshot import Observer
from running import COMMAND


@pytest.mark.parametrize(("loop", "length"), [(False, 7000), (True, 16000)])
def test_a_file_plays_whole_and_no_faster_than_real_time(tmp_path, loop, length):
    audio = np.random.default_rng(0).normal(size=(7000, 4)).astype(np.float32)
    soundfile.write(tmp_path / "in.wav", audio, 16000, "FLOAT")
    session, blocks = Session(Setup("file", str(tmp_path / "in.wav"), "ring4", loop=loop)), []
    start = time.monotonic()
    session.run(lambda block, _: blocks.append(block), seconds=1)
    assert time.monotonic() - start >= length / 16000
    np.testing.assert_array_equal(np.concatenate(blocks), np.tile(audio, (3, 1))[:length])


def test_the_drawn_beampattern_catches_up_with_a_steer_between_two_steps():
    session = Session(Setup("scene", "demo", steer=(90, 50)))
    observer, step = Observer(session), np.zeros((640, 8), np.float32)
    observer(step, session.pipeline.process(step))
    session.pipeline.steer((210, 0))
    observer.take()
    observer(step, session.pipeline.process(step))
    assert observer.take().beampattern[70] == pytest.approx(0, abs=1e-6)


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="other systems always have a display")
@pytest.mark.parametrize("stale", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_with_no_display_the_demo_plays_in_the_terminal(stale):
    screens = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
    blind = {name: value for name, value in os.environ.items() if name not in screens}
    with subprocess.Popen(COMMAND, env=blind | stale, stdout=subprocess.PIPE, text=True) as child:
        first = next(line for line in child.stdout if "source 1" in line)
        child.send_signal(signal.SIGTERM)
        assert "Demo: 1 source" in child.stdout.read()
    assert float(first.split("azimuth ")[1].split(",")[0]) == pytest.approx(45, abs=3)
    assert child.returncode == 0
