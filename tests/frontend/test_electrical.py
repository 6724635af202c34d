import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from physics import apart, hiss, hum, plane_wave, turn
from rtbeam import array
from rtbeam.pipeline import Pipeline
from running import heard, process, render

ROOM = {"size": [6, 5, 3]}
NOISES = {
    "faint hiss": lambda: hiss(4, seed=7) / 50,
    "loud hiss": lambda: hiss(4, seed=7) / 10,
    "a low rumble": lambda: hiss(4, seed=7, band=(100, 1500)) / 10,
    "buzz": lambda: hum(4, 60, 80) / 5,
}


@pytest.fixture(scope="module", params=["ring4", "ring8", "line4", "tetrahedron:0.04"])
def talk(request):
    source = [{"sound": "talker-1", "azimuth": 60}]
    audio = render(request.param, seconds=2, room=ROOM, source=source)
    audio = np.pad(audio, ((32000, 0), (0, 0)))
    return request.param, audio + np.random.default_rng(0).normal(0, 5e-4, audio.shape)


@pytest.mark.parametrize("noise", NOISES)
def test_noise_on_all_channels_is_named_and_is_no_source(talk, noise, caplog):
    name, audio = talk
    pipeline = Pipeline(name, 16000, beam=None)
    gains = np.linspace(0.9, 1.1, audio.shape[1])
    steps = pipeline.process(audio[:32000] + NOISES[noise]()[:32000, None] * gains).steps
    assert pipeline.has_electrical_noise
    steps += pipeline.process(audio[32000:] + NOISES[noise]()[32000:, None] * gains).steps
    assert [turn(azimuth, 60) < 8 for azimuth in heard(steps, 1)] == [True]
    assert ["electrical" in message for message in caplog.messages] == [True]


def test_a_talker_as_quiet_as_the_noise_at_high_tones_is_still_tracked(talk):
    name, audio = talk
    steps = process(name, audio + hiss(4, seed=7)[:, None] * audio.std() * 2, beam=None)[1]
    assert [turn(azimuth, 60) < 8 for azimuth in heard(steps, 30)] == [True]


def test_it_is_forgotten_once_it_ends(talk):
    name, audio = talk
    pipeline = Pipeline(name, 16000, beam=None)
    pipeline.process(audio[:32000] + NOISES["loud hiss"]()[:32000, None])
    pipeline.process(audio[:32000])
    assert not pipeline.has_electrical_noise


@pytest.mark.parametrize(("name", "elevation"), [("ring8", 90), ("line4", 0)])
@pytest.mark.parametrize(("sound", "room"), [("fan", ROOM), ("talker-2", ROOM), ("talker-2", None)])
def test_a_real_source_on_the_axis_is_still_found(name, elevation, sound, room, caplog):
    source = [{"sound": sound, "azimuth": 90, "elevation": elevation, "distance": 1}]
    keys = {"noise": {"sensor_db": -60}, "source": source} | ({"room": room} if room else {})
    steps = process(name, render(name, seconds=3, **keys) / 10, beam=None)[1]
    assert sum(apart(t, 90, elevation) < 6 for step in steps for t in step.sources) > 45
    assert caplog.messages == []


@pytest.mark.parametrize(("azimuth", "gain"), [(90, 1), (88, 0.01)])
def test_with_no_room_a_steady_sound_ahead_is_found_if_loud_or_off_the_axis(azimuth, gain, caplog):
    line = array.load("line4")
    audio = plane_wave(line, hiss(2), 16000, azimuth)
    audio += np.random.default_rng(1).normal(0, 0.003, audio.shape)
    assert heard(process(line, gain * audio)[1]) == [pytest.approx(azimuth, abs=1)]
    assert caplog.messages == []


def test_one_noisy_channel_is_not_called_electrical(caplog):
    audio = np.random.default_rng(0).normal(0, [1e-4, 1e-4, 1e-4, 1e-2], (48000, 4))
    process("ring4", audio, beam=None)
    assert "electrical" not in caplog.text


@given(st.lists(st.integers(0, 16000), max_size=20))
def test_the_masking_does_not_depend_on_block_size(cuts):
    audio = hiss(1)[:, None] + np.random.default_rng(1).normal(0, 0.01, (16000, 4))
    runs = (process("ring4", audio, cuts=each, beam=None)[1] for each in ([], sorted(cuts)))
    np.testing.assert_allclose(*([step.spectrum for step in run] for run in runs), atol=1e-4)
