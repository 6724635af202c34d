import json

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from physics import decibels, plane_wave, turn
from rtbeam import array, offline
from rtbeam.errors import RtbeamError
from rtbeam.live import Session, Setup
from rtbeam.pipeline import Pipeline
from rtbeam.run import Files
from running import read_tracks, rtbeam, voice

RING, LENGTH = array.load("ring8"), 16000 * 10 + 77


def placed(talker, *spans):
    dry = np.zeros(LENGTH)
    for start, seconds in spans:
        words = voice(talker, seconds)[: LENGTH - int(16000 * start)]
        dry[int(16000 * start) :][: len(words)] = words
    return dry


# The first falls silent for long enough that its stream does too.
TALKERS = {40: placed(1, (1.0, 2), (8.0, 3)), 200: placed(2, (2.0, 4))}
AUDIO = sum(plane_wave(RING, dry, 16000, azimuth, 15) for azimuth, dry in TALKERS.items())
AUDIO += np.random.default_rng(0).normal(0, 1e-4, AUDIO.shape)


@pytest.fixture
def talk(tmp_path):
    soundfile.write(path := tmp_path / "talk.wav", AUDIO, 16000, "FLOAT")
    return path


def read_streams(folder):
    streams = {}
    for row in json.loads((folder / "sources.json").read_text()):
        audio, rate = soundfile.read(folder / row["file"])
        start = round(row["start"] * rate)
        streams[row["id"]] = np.pad(audio, (start, LENGTH - start - len(audio)))
    return streams


def joined(cuts):
    pipeline, streams = Pipeline(RING, 16000, beam=None, separate="adaptive"), np.zeros((3, LENGTH))
    for output in [*map(pipeline.process, np.split(AUDIO, cuts)), pipeline.flush()]:
        for piece in output.pieces:
            streams[piece.id, piece.start :][: len(piece.audio)] += piece.audio
    return streams


def test_each_talker_gets_a_file_that_lines_up_and_has_the_first_syllables(talk, tmp_path):
    result = rtbeam("separate", talk, "--array", "ring8", "--out", tmp_path / "out")
    assert (result.returncode, result.stderr) == (0, "")
    streams, lines = read_streams(tmp_path / "out"), read_tracks(tmp_path / "out/tracks.jsonl")
    assert list(streams) == [1, 2]
    for number, (azimuth, dry) in enumerate(TALKERS.items(), 1):
        assert decibels(streams[number] - dry, dry) < -13
        assert all(
            turn(s["azimuth"], azimuth) < 5
            for line in lines
            for s in line["sources"]
            if s["id"] == number
        )
    for first in slice(16000, 22000), slice(128000, 134000):
        assert decibels(streams[1][first] - TALKERS[40][first], TALKERS[40][first]) < -13
    assert not streams[1][16000 * 6 : 16000 * 7].any()


@given(st.lists(st.integers(0, LENGTH), max_size=60))
def test_the_streams_do_not_depend_on_block_size(cuts):
    np.testing.assert_allclose(joined(sorted(cuts)), joined([]), atol=1e-3)


def test_a_forgotten_source_returns_in_a_new_file(tmp_path):
    words = plane_wave(RING, voice(1, 2), 16000, 40)
    soundfile.write(
        path := tmp_path / "a.wav", np.vstack([words, np.zeros((16000 * 35, 8)), words]), 16000
    )
    offline.separate(path, RING, tmp_path)
    rows = json.loads((tmp_path / "sources.json").read_text())
    assert [(row["id"], round(row["start"] / 10)) for row in rows] == [(1, 0), (2, 4)]
    assert all(soundfile.info(tmp_path / row["file"]).duration < 5 for row in rows)


def test_a_live_run_writes_the_same_streams(talk, tmp_path):
    offline.separate(talk, RING, tmp_path / "file")
    Session(Setup("file", str(talk), RING, separate=True)).run(
        files=Files(sources=tmp_path / "live"), seconds=3
    )
    live, whole = read_streams(tmp_path / "live"), read_streams(tmp_path / "file")
    assert list(live) == [1, 2]
    np.testing.assert_allclose(live[1][:47000], whole[1][:47000], atol=1e-3)


def test_a_second_run_replaces_the_first_as_a_whole_and_only_on_success(talk, tmp_path):
    def fail(_share):
        raise KeyboardInterrupt

    offline.separate(talk, RING, out := tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(KeyboardInterrupt):
        offline.separate(talk, RING, out, progress=fail)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    offline.separate(talk, RING, out, ignore="180-220")
    assert {path.name for path in out.iterdir()} == before.keys() - {"source-2.wav"}


@pytest.mark.parametrize("name", ["source-7.wav", "sources.json", "tracks.jsonl"])
@pytest.mark.parametrize("text", ["mine", "{}", '""', "[1]"])
def test_a_file_of_the_user_with_one_of_its_names_is_never_replaced(talk, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(RtbeamError, match=name):
        offline.separate(talk, RING, tmp_path)
    assert (tmp_path / name).read_text() == text
