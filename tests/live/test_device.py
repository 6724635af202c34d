"""The `live` command on a real PortAudio device."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from physics import decibels, hiss, plane_wave, turn
from rtbeam import array
from running import COMMAND, process, read_tracks, rtbeam, wait_until

USB = array.load("respeaker-usb")


@pytest.fixture
def live(tmp_path, monkeypatch):
    """Yield a function that starts the command and returns once audio flows."""
    monkeypatch.chdir(tmp_path)
    started = []

    def start(options):
        command = [*COMMAND, "live", "--device", "virtual_array", *options.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(
            child := subprocess.Popen(command, text=True, start_new_session=True, **pipes)
        )
        assert child.stderr.readline().startswith("Running")
        return child

    yield start
    for child in started:
        child.kill()
        child.communicate()


def finish(child, status=0):
    out, messages = child.communicate(timeout=30)
    assert child.returncode == status, messages
    return out, messages


def save_source(seconds, gain=1):
    """Return what a ReSpeaker sends: its microphones between two other channels."""
    other = hiss(seconds, seed=9)[:, None]
    audio = np.hstack([other, gain * plane_wave(USB, hiss(seconds), 16000, 250, 30), -other])
    soundfile.write("in.wav", audio, 16000, "FLOAT")
    return audio.astype(np.float32)


@pytest.mark.parametrize("localiser", ["srp-phat", "respeaker-usb-complex"])
def test_live_records_exactly_and_gives_what_the_file_gives(virtual_array, live, localiser):
    device, audio = virtual_array(6), save_source(2)
    outputs = "--out t.jsonl --record raw.wav --beam-out beam.wav"
    child = live(f"--array respeaker-usb --localiser {localiser} {outputs}")
    device.play("in.wav").wait()
    time.sleep(0.7)
    os.killpg(child.pid, signal.SIGINT)  # as Ctrl-C does
    out, messages = finish(child)
    assert ("1 source" in out, messages) == (True, "")

    recorded = soundfile.read("raw.wav", dtype="float32")[0]
    start = np.flatnonzero(recorded[:, 0])[0]
    np.testing.assert_array_equal(recorded[start : start + len(audio)], audio)
    beam, steps = process(USB, recorded, localiser=localiser)
    np.testing.assert_allclose(soundfile.read("beam.wav")[0], beam, atol=1e-5)
    lines = read_tracks(Path("t.jsonl"))
    azimuths = [source["azimuth"] for line in lines for source in line["sources"]]
    assert azimuths == pytest.approx([t.azimuth for s in steps for t in s.sources], abs=0.05)
    assert turn(np.median(azimuths), 250) < (1 if localiser == "srp-phat" else 3)


def test_seconds_gives_exactly_that_much_at_the_rate_asked_for(virtual_array, live):
    virtual_array(16, 48000)
    finish(live("--array minidsp-uma16 --rate 48000 --seconds 0.5 --record raw.wav"))
    info = soundfile.info("raw.wav")
    assert (info.frames, info.channels, info.samplerate) == (24000, 16, 48000)


@pytest.mark.parametrize("listen", ["", "--listen virtual_speaker"])
def test_the_speaker_is_limited_and_silent_unless_asked_for(virtual_array, live, listen):
    device = virtual_array(6)
    save_source(1, gain=20)
    with device.listening() as heard:
        child = live(f"--array respeaker-usb --steer 250,30 --seconds 2.5 {listen}")
        device.play("in.wav").wait()
        finish(child)
        assert len(heard()) > 16000
        assert abs(heard()).max() == pytest.approx(0.7 if listen else 0, abs=1e-3)
        assert (decibels(heard()) > -25) == bool(listen)


@pytest.mark.parametrize("fault", ["unplug", "freeze"])
def test_a_lost_device_is_reported_and_nothing_is_lost(virtual_array, live, fault):
    device = virtual_array(4)
    Path("raw.wav").write_text("earlier")
    child = live("--array ring4 --record raw.wav --out t.jsonl")
    wait_until(lambda: Path("t.jsonl").read_text().count("\n") > 10)
    getattr(device, fault)()
    messages = finish(child, status=1)[1]
    (kept,) = Path().glob("raw.partial-*.wav")
    assert "virtual_array" in messages.splitlines()[-1]
    assert kept.name in messages
    assert soundfile.info(kept).duration > 0.4
    assert Path("raw.wav").read_text() == "earlier"


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_every_polite_signal_ends_a_recording_cleanly(virtual_array, live, name):
    virtual_array(4)
    Path("raw.wav").write_text("earlier")
    child = live("--array ring4 --record raw.wav")
    os.killpg(child.pid, getattr(signal, name))
    assert finish(child)[1] == ""
    assert soundfile.info("raw.wav").channels == 4


def test_a_stall_is_one_dropout_and_is_reported_when_it_happens(virtual_array, live):
    virtual_array(4)
    child = live("--array ring4 --seconds 5")
    child.send_signal(signal.SIGSTOP)
    time.sleep(4.6)
    child.send_signal(signal.SIGCONT)
    messages = finish(child)[1]
    assert "lost input near 4." in messages
    assert "dropouts: 1" in messages


def test_a_killed_command_leaves_no_process(virtual_array, live):
    device = virtual_array(4)
    child = live("--array ring4 --listen default")
    children = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()
    device.freeze()
    child.kill()

    def is_running(pid):
        try:
            return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return False

    assert len(children) >= 2
    wait_until(lambda: not any(map(is_running, children)), 10)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--device nothing --array ring4", 'no input device "nothing"; choose from virtual_array'),
        ("--device virtual_array --array grid:8,8,0.02", "has 32 channels"),
        ("--device virtual_array --array ring4 --listen nothing", 'no output device "nothing"'),
        ("--device virtual_array --array ring4 --beam-out raw.wav", "both be written"),
        ("--device virtual_array --array ring4 --beam-out beam.mp3", ".wav or .flac"),
        ("--device virtual_array --array ring4 --seconds -1", "positive"),
        ("--device virtual_array --array ring4 --beam-out beam.flac", "cut off"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_file(virtual_array, tmp_path, options, words):
    virtual_array(4)
    result = rtbeam("live", *options.split(), "--record", "raw.wav", cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert words in result.stderr
    assert not list(tmp_path.iterdir())


def test_devices_lists_both_sides(virtual_array):
    virtual_array(4)
    names = {row.split()[0] for row in rtbeam("devices").stdout.splitlines()}
    assert {"virtual_array", "virtual_speaker"} <= names
