import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from physics import hiss, plane_wave, turn
from rtbeam import array, batch, offline
from rtbeam.audio.recording import recordings
from rtbeam.errors import RtbeamError
from running import COMMAND, read_tracks, rtbeam, wait_until

RING = array.load("ring4")
QUICK = "--array", "ring4", "--localiser", "srp-phat"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sound(azimuth):
    return plane_wave(RING, hiss(1, 16000), 16000, azimuth, 0)


def record(name, azimuth):
    Path(name).parent.mkdir(exist_ok=True)
    soundfile.write(name, sound(azimuth), 16000)


def last_azimuth(name):
    return read_tracks(Path(name))[-1]["sources"][0]["azimuth"]


def test_workers_keep_equal_stems_apart_and_go_on_past_a_bad_file():
    azimuths = {"a/take.wav": 40, "b/take.wav": 130, "cut.wav": 250}
    for name, azimuth in azimuths.items():
        record(name, azimuth)
    Path("cut.wav").write_bytes(Path("cut.wav").read_bytes()[:100001])
    Path("bad.wav").write_text("not audio")
    done = rtbeam("locate", "bad.wav", *azimuths, *QUICK, "--out", "out", "--jobs", 2)
    assert done.returncode == 1
    assert [line.split()[1:5] for line in done.stderr.splitlines()] == [
        ["bad.wav", "cannot", "be", "read"],
        ["cut.wav", "is", "cut", "off"],
        ["1", "of", "4", "recordings"],
    ]
    for stem, azimuth in zip(["a-take", "b-take", "cut"], azimuths.values(), strict=True):
        assert turn(last_azimuth(f"out/{stem}.jsonl"), azimuth) < 3


def test_a_pipe_is_reported_while_it_is_open_and_ctrl_c_keeps_its_tracks():
    command = [*COMMAND, "locate", "-", "--raw", "f32le,16000,4", *QUICK, "--out", "t.jsonl"]
    with (
        Path("said").open("w") as said,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=said) as process,
    ):
        process.stdin.write(sound(70).astype("<f4").tobytes())
        process.stdin.flush()
        wait_until(lambda: "source 1 at azimuth" in Path("said").read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
    assert "standard input: 1 source" in Path("said").read_text()
    assert turn(last_azimuth("t.jsonl"), 70) < 3


@pytest.mark.parametrize(("name", "files"), [("take.wav", 1), ("take", 4)])
def test_a_recording_opens_with_the_array_beside_it(name, files):
    if files == 1:
        record(name, 200)
    else:
        Path(name).mkdir()
        for number, column in enumerate(sound(200).T, 8):
            soundfile.write(f"take/mic{number}.wav", column, 16000)
    with pytest.raises(RtbeamError, match=r"no take\.array\.json beside it.*--array"):
        offline.locate(name)
    Path("take.array.json").write_text(array.to_json(RING))
    (source,) = offline.locate(name, localiser="srp-phat")
    assert turn(source.azimuth, 200) < 3


def test_a_batch_names_the_file_of_each_warning_and_its_progress_adds_up(caplog):
    def job(recording, out, progress):
        return offline.enhance(
            recording, RING, out, steer=0, beam="delay-and-sum", progress=progress
        )

    for name, level in ("quiet.wav", 0.1), ("loud.wav", 2.0):
        soundfile.write(
            name, level * plane_wave(RING, np.sin(np.arange(8000)), 16000, 0), 16000, "FLOAT"
        )
    inputs, shares = recordings(["quiet.wav", "loud.wav"]), []
    outs = [Path("1.flac"), Path("2.flac")]
    assert not any(o.error for o in batch.run(job, inputs, outs, jobs=1, progress=shares.append))
    assert any(message.startswith("loud.wav: 2.flac is clipped") for message in caplog.messages)
    assert sum(shares) == pytest.approx(1)
