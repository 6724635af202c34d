"""The ReSpeaker HATs' eight slots can begin anywhere."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from physics import hiss, plane_wave, turn
from rtbeam import array
from running import heard, process, render, voice

RING = array.load("respeaker-6-ring")
LINE = replace(array.load("line4"), channels=(1, 2, 3, 4), stream_channels=8)
SPARE = {
    "zeros": lambda: 0,
    "their own noise": lambda: np.random.default_rng(3).normal(0, 1e-5, (32000, 2)),
    "playback": lambda: voice(3, 2)[:, None] / 2,
}


@cache
def talk(name):
    keys = {"room": {"size": [6, 5, 3]}, "noise": {"diffuse_db": -50, "sensor_db": -70}}
    return render(name, seconds=2, source=[{"sound": "talker-1", "azimuth": 70}], **keys)


def stream(mics, shift, spare="zeros"):
    audio = np.pad(talk(mics.name)[:, : len(mics)], ((0, 0), (0, 8 - len(mics))))
    audio[:, 6:] = SPARE[spare]()
    return np.roll(audio, shift, axis=1)


@pytest.mark.parametrize(
    ("mics", "shift", "spare"),
    [*product([RING], range(8), SPARE), (LINE, 2, "zeros"), (LINE, 6, "their own noise")],
)
def test_any_rotation_is_undone_and_named(mics, shift, spare, caplog):
    steps = process(mics, stream(mics, shift, spare), beam=None)[1]
    assert [turn(azimuth, 70) < 5 for azimuth in heard(steps, 1)] == [True]
    said = [f"channel 1 came as {shift + 1}" in message for message in caplog.messages]
    assert said == [True] * bool(shift)


@pytest.mark.parametrize("gap", [0, 3000])
def test_a_new_rotation_is_followed(gap):
    audio = np.vstack([stream(RING, 2), np.zeros((gap, 8)), stream(RING, 0), stream(RING, 0)])
    steps = process(RING, audio, beam=None)[1]
    assert [turn(azimuth, 70) < 5 for azimuth in heard(steps, 1 if gap else 25)] == [True]


@pytest.mark.parametrize("dead", [[0], [5], [0, 1], [4, 5]])
def test_dead_microphones_are_no_rotation(dead, caplog):
    audio = stream(RING, 0)
    audio[:, dead] = 0
    process(RING, audio, beam=None)
    assert "dead" in caplog.text
    assert "rotated" not in caplog.text


def test_a_dead_microphone_hides_no_rotation(caplog):
    audio = stream(RING, 4)
    audio[:, 4] = 0
    assert heard(process(RING, audio)[1]) == [pytest.approx(70, abs=5)]
    assert "channel 1 is dead" in caplog.text


@pytest.mark.parametrize("gain", [0.03, 1, 10])
@pytest.mark.parametrize("mics", [LINE, array.load("line4").on_channels((1, 2, 3, 4))])
def test_a_second_array_on_the_spare_channels_is_not_taken(mics, gain, caplog):
    other = plane_wave(mics, hiss(2), 16000, 150) * gain * talk("line4").std() / 0.1
    assert heard(process(mics, np.hstack([talk("line4"), other]))[1]) == [pytest.approx(70, abs=5)]
    assert caplog.messages == []


@pytest.mark.parametrize("spare", ["hiss", "another array"])
def test_microphones_that_start_late_are_not_given_up_for_the_spare_channels(spare):
    other = np.random.default_rng(0).normal(0, 5e-4, (32000, 4))
    other += plane_wave(LINE, hiss(2), 16000, 150) / 10 * (spare == "another array")
    audio = np.hstack([talk("line4") * (np.arange(32000) > 1600)[:, None], other])
    assert heard(process(LINE, audio)[1], 25) == [pytest.approx(70, abs=5)]


def test_a_dead_first_microphone_and_a_mix_on_the_next_channel_are_no_rotation(caplog):
    audio = stream(LINE, 0)
    audio[:, 4], audio[:, 0] = audio[:, :4].mean(axis=1), 0
    process(LINE, audio, beam=None)
    assert "rotated" not in caplog.text


@given(st.lists(st.integers(0, 16000), max_size=30))
def test_the_output_does_not_depend_on_block_size(cuts):
    audio = np.vstack([stream(RING, 2)[:8000], stream(RING, 5)[8000:16000]])
    beams = (process(RING, audio, cuts=each)[0] for each in ([], sorted(cuts)))
    np.testing.assert_allclose(*beams, atol=1e-5)
