from pathlib import Path

import numpy as np
import soundfile

from physics import apart, hiss, plane_wave
from rtbeam import array
from rtbeam.tracks import Track
from running import read_tracks, rtbeam


def test_64_channels_at_48_khz_are_located_and_recorded_unchanged(tmp_path, monkeypatch):
    name = "grid:8,8,0.04"
    audio = plane_wave(array.load(name), hiss(2, 48000), 48000, 130, 30)
    soundfile.write(tmp_path / "in.wav", audio, 48000, "FLOAT")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "fake_device"), prepend=":")
    monkeypatch.setenv("FAKE_DEVICE", str(tmp_path / "in.wav"))
    options = ["--seconds", "1", "--record", "raw.wav", "--out", "tracks.jsonl"]
    result = rtbeam("live", "--device", "fake", "--array", name, *options, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    np.testing.assert_array_equal(soundfile.read(tmp_path / "raw.wav")[0], audio[:48000])
    (found,) = read_tracks(tmp_path / "tracks.jsonl")[-1]["sources"]
    assert apart(Track(**found), 130, 30) < 5
