from functools import cache

import numpy as np
import pytest
import soundfile

from physics import diffuse_field, turn
from rtbeam import array, offline
from rtbeam.array import MicArray
from rtbeam.health.bearings import sides
from rtbeam.health.survey import survey
from running import process, render, rtbeam


@cache
def sounds(name, azimuths=(0, 200, 90)):
    """A talker who takes turns from a few places in a room."""
    places = [
        {
            "sound": f"talker-{n + 1}",
            "azimuth": azimuth,
            "distance": 1,
            "start": 3 * n,
            "end": 3 * n + 2.7,
        }
        for n, azimuth in enumerate(azimuths)
    ]
    room, noise = {"size": [6, 5, 3], "rt60": 0.4}, {"diffuse_db": -50, "sensor_db": -70}
    return render(name, seconds=3 * len(places), room=room, noise=noise, source=places)


@pytest.mark.parametrize("name", ["line4", "ring4", "ring8", "grid16", "sphere:6,0.05"])
def test_a_sound_array_has_no_problem(name):
    assert survey(sounds(name), 16000, array.load(name)).problems == []


def test_faults_gains_and_timing_are_found_and_corrected():
    audio = sounds("ring8") * np.array([1, 1, 0, 1, -1, 1, 10 ** (4 / 20), 1], "f")
    audio[:, 1] = np.roll(audio[:, 1], 1)
    found = survey(audio, 16000, array.load("ring8"))
    text = "\n".join(found.problems)
    for words in "3 is dead", "5 has its polarity inverted", "7 is 3.", "2 is about 6":
        assert words in text
    fixed = found.array
    assert (fixed.channels, fixed.inverted) == ((1, 2, 4, 5, 6, 7, 8), (4,))
    assert np.argmax(fixed.delays) == 1
    assert survey(audio, 16000, fixed).problems == []


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("ring4", [0, 2, 1, 3]),
        ("line4", [1, 0, 2, 3]),
        ("ring8", [0, 5, 2, 3, 4, 1, 6, 7]),
        ("ring8", [3, 0, 6, 1, 7, 2, 5, 4]),
    ],
)
def test_channels_in_the_wrong_order_are_put_right(name, order):
    mics = array.load(name)
    found = survey(sounds(name)[:, order], 16000, mics)
    assert "order does not fit" in found.problems[0]
    np.testing.assert_allclose(found.array.distances, mics.distances[order][:, order], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "stated"), [("ring8", 0.5), ("sphere:6,0.05", 0.6), ("sphere:6,0.05", 2)]
)
def test_a_wrong_scale_is_put_right(name, stated):
    mics = array.load(name)
    found = survey(sounds(name), 16000, MicArray(stated * mics.positions))
    assert "scale does not fit" in found.problems[0]
    assert found.array.aperture == pytest.approx(mics.aperture, rel=0.1)


@pytest.mark.parametrize(
    ("name", "order", "words"),
    [
        ("ring4", [0, 1, 2, 3], ""),
        ("ring4", [1, 2, 3, 0], "turned by 90"),
        ("ring4", [0, 3, 2, 1], "mirrored"),
        ("ring8", [5, 4, 3, 2, 1, 0, 7, 6], "mirrored and turned"),
        ("ring8", [3, 0, 6, 1, 7, 2, 5, 4], "order"),
        ("line4", [0, 1, 2, 3], ""),
        ("line4", [3, 2, 1, 0], "mirrored"),
    ],
)
def test_a_guided_check_finds_a_turn_or_a_mirror(name, order, words):
    mics = array.load(name)
    front, left = (round(np.degrees(np.arctan2(way[1], way[0]))) for way in sides(mics))
    audio = sounds(name, (front + 4, left - 3))[:, order]
    found = survey(audio, 16000, mics, guided=True)
    assert words in "".join(found.problems)
    assert bool(found.problems) == bool(words)
    np.testing.assert_allclose(found.array.positions, mics.positions[order], atol=1e-9)
    assert (
        turn(process(found.array, audio[:32000], beam=None)[1][-1].sources[0].azimuth, front + 4)
        < 4
    )


def test_without_a_clear_sound_nothing_is_claimed_of_the_geometry():
    mics = array.load("ring8")
    found = survey(diffuse_field(mics, 2), 16000, mics)
    assert ["no sound came clearly" in problem for problem in found.problems] == [True]


def test_one_direction_is_not_taken_for_proof_of_the_order():
    found = survey(sounds("ring8", (30,)), 16000, array.load("ring8"))
    assert any("one direction" in note for note in found.notes)
    assert found.array.delays is None


def test_the_command_saves_an_array_that_the_others_take(tmp_path):
    audio = sounds("ring8", (4, 87))[:, ::-1] * np.array([1, 1, 1, 0, 1, 1, 2, 1], "f")
    soundfile.write(talk := tmp_path / "talk.wav", audio, 16000, "FLOAT")
    fixed = tmp_path / "fixed.json"
    result = rtbeam("check", talk, "--array", "ring8", "--guided", "--out", fixed)
    assert (result.returncode, result.stderr) == (1, "")
    assert all(
        words in result.stdout for words in ["3 problems", "4 is dead", "louder", "mirrored"]
    )
    assert rtbeam("check", talk, "--array", fixed, "--guided").returncode == 0
    azimuths = [source.azimuth for source in offline.locate(talk, fixed)]
    assert azimuths == pytest.approx([4, 87], abs=3)


@pytest.mark.parametrize(("start", "end", "inverted"), [(130000, None, None), (0, 110000, (5,))])
def test_only_a_lasting_inversion_is_saved(start, end, inverted):
    audio = sounds("ring8").copy()
    audio[start:end, 4] *= -1
    assert survey(audio, 16000, array.load("ring8")).array.inverted == inverted


def test_a_lone_live_channel_is_not_taken_for_a_loud_one():
    found = survey(
        sounds("ring4") * np.array([1, 0.01, 0.01, 0.01], "f"), 16000, array.load("ring4")
    )
    assert "dead" in found.problems[-1]
    assert found.array.gains_db is None
