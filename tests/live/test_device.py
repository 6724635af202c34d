"""The `live` command on a real PortAudio device."""

import json
import os
import resource
import signal
import socket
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

    def start(options, **popen):
        command = [*COMMAND, "live", "--device", "virtual_array", *options.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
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
    assert array.load("raw.array.json").wiring == "2-5 of 6"
    assert not Path("raw.gaps.jsonl").exists()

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


@pytest.mark.parametrize(
    "listen", ["", "--listen virtual_speaker", "--listen default --low-latency"]
)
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


def await_message(child, words):
    return next(line for line in child.stderr if words in line)


def recorded_seconds():
    return Path("t.jsonl").read_text().count("\n") * 0.04


@pytest.mark.parametrize(("fault", "cure"), [("unplug", "plug_in"), ("freeze", "thaw")])
def test_a_lost_device_is_reconnected_and_its_outage_is_a_gap(virtual_array, live, fault, cure):
    device, audio = virtual_array(6), save_source(0.5)
    child = live("--array respeaker-usb --record raw.wav --beam-out beam.wav --out t.jsonl")
    began = time.monotonic()
    getattr(device, fault)()
    assert "virtual_array" in await_message(child, "waiting for it to return")
    wait_until(lambda: recorded_seconds() > 2)
    getattr(device, cure)()
    await_message(child, "is back")
    before = time.monotonic() - began
    device.play("in.wav").wait()
    after = time.monotonic() - began
    wait_until(lambda: recorded_seconds() > after + 0.5)
    child.terminate()
    assert "dropouts: 1" in finish(child)[1]

    recorded = soundfile.read("raw.wav", dtype="float32")[0]
    (gap,) = read_tracks(Path("raw.gaps.jsonl"))
    start = np.flatnonzero(recorded[:, 0])[0]
    np.testing.assert_array_equal(recorded[start : start + len(audio)], audio)
    assert (gap["cause"], gap["start"] < 2 < gap["end"] <= start / 16000) == ("device", True)
    assert before - 0.5 < start / 16000 < after + 1
    assert soundfile.info("beam.wav").frames == len(recorded)
    heard = next(line["time"] for line in read_tracks(Path("t.jsonl")) if line["sources"])
    assert 0 < heard - start / 16000 < 0.5


def test_a_named_speaker_returns_and_a_frozen_device_cannot_hold_up_a_stop(virtual_array, live):
    device = virtual_array(6)
    save_source(1)
    child = live("--array respeaker-usb --steer 250,30 --listen virtual_speaker")
    device.unplug()
    await_message(child, '"virtual_speaker" has stopped')
    device.plug_in()
    await_message(child, "is back")
    await_message(child, "is back")
    with device.listening() as heard:
        wait_until(lambda: not device.play("in.wav").wait() and abs(heard()).max(initial=0) > 0.05)
    device.freeze()
    await_message(child, '"virtual_speaker" takes no audio')
    child.terminate()
    finish(child)


def test_a_killed_recording_is_whole_and_carries_its_array_and_its_open_gap(virtual_array, live):
    device = virtual_array(6)
    child = live("--array ring4 --channels 5,4,3,2 --record raw.wav --beam-out b.wav --out t.jsonl")
    device.unplug()
    await_message(child, "waiting for it to return")
    enough = recorded_seconds() + 0.5
    wait_until(lambda: recorded_seconds() > enough)
    child.kill()
    finish(child, -signal.SIGKILL)
    raw, end = soundfile.info("raw.wav"), read_tracks(Path("t.jsonl"))[-1]["time"]
    assert raw.duration >= end
    assert soundfile.info("b.wav").duration > end - 0.1
    assert read_tracks(Path("raw.gaps.jsonl"))[-1]["end"] == pytest.approx(raw.duration, abs=0.26)
    saved = array.load("raw.array.json")
    assert saved.columns(raw.channels).tolist() == [4, 3, 2, 1]
    np.testing.assert_allclose(saved.positions, array.load("ring4").positions, atol=1e-9)


def test_a_full_disk_ends_the_run_and_what_fitted_is_readable(virtual_array, live):
    virtual_array(4)
    child = live("--array ring4 --record raw.wav --out t.jsonl")
    room = Path("raw.wav").stat().st_size + 200_003
    resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (room, room))
    assert "raw.wav cannot be written; is the disk full?" in finish(child, status=1)[1]
    assert len(soundfile.read("raw.wav")[0]) >= (room - 1000) // 16
    assert read_tracks(Path("t.jsonl"))


@pytest.mark.parametrize("option", ["--record", "--beam-out"])
def test_an_existing_recording_is_never_overwritten(virtual_array, tmp_path, option):
    virtual_array(4)
    (tmp_path / "old.wav").write_text("earlier")
    options = f"--device virtual_array --array ring4 --seconds 0.1 {option} old.wav"
    result = rtbeam("live", *options.split(), cwd=tmp_path)
    assert (result.returncode, "old.wav exists" in result.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_other_programs_get_the_beam_as_pcm_and_the_tracks_over_tcp(virtual_array, live):
    device = virtual_array(6)
    save_source(1)
    with socket.create_server(("127.0.0.1", 0)) as server, Path("beam.raw").open("wb") as pcm:
        outputs = f"--record raw.wav --beam-out - --odas 127.0.0.1:{server.getsockname()[1]}"
        child = live(f"--array respeaker-usb {outputs}", stdout=pcm)
        device.play("in.wav").wait()
        server.settimeout(30)
        with server.accept()[0] as link, link.makefile() as lines:
            link.settimeout(30)
            slots = (json.loads(line.rstrip(",\n")) for line in lines if "dynamic" in line)
            slot = next(slots)
            child.terminate()
            lines.read()
        finish(child)
    assert turn(np.degrees(np.arctan2(slot["y"], slot["x"])), 250) < 10
    beam = process(USB, soundfile.read("raw.wav", dtype="float32")[0])[0]
    assert abs(beam).max() > 0.01
    np.testing.assert_allclose(np.fromfile("beam.raw", "<i2") / 32768, beam, atol=1e-4)


def test_a_reader_that_stalls_holds_up_neither_recording_nor_exit(virtual_array, live):
    virtual_array(4, 48000)
    child = live("--array ring4 --rate 48000 --seconds 1.5 --beam-out - --record raw.wav")
    assert child.wait(30) == 0
    assert soundfile.info("raw.wav").frames == 72000
    assert "standard output missed a part" in child.stderr.read()
    child.stdout.close()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_every_polite_signal_ends_a_recording_cleanly(virtual_array, live, name):
    virtual_array(4)
    child = live("--array ring4 --record raw.wav")
    os.killpg(child.pid, getattr(signal, name))
    assert finish(child)[1] == ""
    assert soundfile.info("raw.wav").channels == 4


def test_a_stall_sheds_localisation_and_is_one_gap_of_its_length(virtual_array, live):
    virtual_array(4)
    child = live("--array ring4 --seconds 5.5 --record raw.wav")
    child.send_signal(signal.SIGSTOP)
    time.sleep(5)
    child.send_signal(signal.SIGCONT)
    messages = finish(child)[1]
    (gap,) = read_tracks(Path("raw.gaps.jsonl"))
    assert (gap["cause"], 3.9 < gap["start"] < gap["end"], gap["end"] > 4.8) == (
        "overload",
        True,
        True,
    )
    assert f"lost input near {gap['start']:.1f}" in messages
    assert "dropouts: 1" in messages
    assert "locating paused for" in messages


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
        ("--device virtual_array --array grid:8,8,0.02", "has 4 channels"),
        ("--device virtual_array --array ring4 --listen nothing", 'no output device "nothing"'),
        ("--device virtual_array --array ring4 --beam-out raw.wav", "both be written"),
        ("--device virtual_array --array ring4 --beam-out beam.mp3", ".wav or .flac"),
        ("--device virtual_array --array ring4 --seconds -1", "positive"),
        ("--device virtual_array --array ring4 --beam-out beam.flac", "cut off"),
        ("--device virtual_array --array ring4 --beam-out - --out -", "share standard output"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_file(virtual_array, tmp_path, options, words):
    virtual_array(4)
    result = rtbeam("live", *options.split(), "--record", "raw.wav", cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert words in result.stderr
    assert not list(tmp_path.iterdir())
