import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from physics import decibels, diffuse_field, hiss, plane_wave, turn
from rtbeam import array, offline
from rtbeam.errors import RtbeamError
from rtbeam.health.monitor import Fault
from rtbeam.pipeline import Pipeline
from running import process, render, voice

RING = array.load("ring8")
FAULTS = {
    "zeros": (Fault.DEAD, lambda x: 0),
    "hiss": (Fault.DEAD, lambda x: np.random.default_rng(0).normal(0, 0.003 * x.std(), len(x))),
    "stuck": (Fault.STUCK, lambda x: 0.3),
    "copy": (Fault.COPY, lambda x: x[:, 0]),
    "clipping": (Fault.CLIPPING, lambda x: (x[:, 2] * 10 / x.std()).clip(-1, 1)),
    "inverted": (Fault.INVERTED, lambda x: -x[:, 2]),
    "nan": (Fault.INVALID, lambda x: np.where(np.arange(len(x)) % 999, x[:, 2], np.nan)),
}


@pytest.fixture(scope="module")
def talk():
    source = [{"sound": "talker-1", "azimuth": 70}]
    return render(
        seconds=9,
        room={"size": [6, 5, 3]},
        noise={"diffuse_db": -45, "sensor_db": -70},
        source=source,
    )


def broken(audio, fault, start=0, end=None):
    audio = audio.copy()
    audio[start:end, 2] = FAULTS[fault][1](audio[start:end])
    return audio


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_channel_is_named_left_out_and_taken_back(talk, fault, caplog):
    pipeline, faults, steps = Pipeline(RING, 16000), [], []
    for second in np.split(broken(talk, fault, 16000, 80000), 9):
        steps.append(pipeline.process(second).steps[-1])
        faults.append(pipeline.faults)
    assert [faults[n] for n in (0, 3, 4, 8)] == [{}, *[{3: FAULTS[fault][0]}] * 2, {}]
    assert [message.partition(", ")[2] for message in caplog.messages] == [
        f"channel 3 {FAULTS[fault][0]}, and is left out",
        "channel 3 works again",
    ]
    assert all(
        [turn(track.azimuth, 70) < 5 for track in steps[n].sources] == [True] for n in (3, 4, 8)
    )


@pytest.mark.parametrize("beam", ["adaptive", "fixed", "delay-and-sum"])
@pytest.mark.parametrize("name", ["ring4", "ring8", "bank8"])
def test_the_beam_keeps_its_target_with_a_microphone_out(name, beam):
    mics, speech = array.load(name), voice(2, 3)
    audio = broken(plane_wave(mics, speech, 16000, 45, 20), "stuck")
    out = process(mics, audio, steer=(45, 20), beam="default" if name == "bank8" else beam)[0]
    assert decibels((out - speech)[16000:], speech) < -18


@given(st.lists(st.integers(0, 64000), max_size=30), st.sampled_from(["zeros", "nan"]))
def test_with_a_fault_the_output_does_not_depend_on_block_size(talk, cuts, fault):
    audio = broken(talk[:64000], fault, 9000, 30000)
    np.testing.assert_allclose(
        process(RING, audio, cuts=sorted(cuts))[0], process(RING, audio)[0], atol=1e-5
    )


HEALTHY = {
    "a wave that some hear at once": lambda mics: plane_wave(mics, hiss(2), 16000, 0),
    "a high tone": lambda mics: plane_wave(mics, np.sin(np.arange(32000) * 1.3), 16000, 10),
    "a loud low tone": lambda mics: (
        plane_wave(mics, np.sin(np.arange(32000) / 40), 16000, 10) * 32000
    ).astype(np.int16),
    "the last bit": lambda mics: np.random.default_rng(0).integers(
        -1, 2, (32000, len(mics)), np.int16
    ),
    "diffuse noise": lambda mics: diffuse_field(mics, 2, waves=60),
    "speech between silences": lambda mics: np.pad(
        plane_wave(mics, voice(3, 1), 16000, 200), ((9595, 9000), (0, 0))
    ),
}


@pytest.mark.parametrize("name", ["linear:2,0.1", "line4", "ring4", "grid16", "circular:6,0.6"])
@pytest.mark.parametrize("sound", HEALTHY)
def test_no_fault_is_found_in_a_sound_array(name, sound, caplog):
    mics = array.load(name)
    process(mics, HEALTHY[sound](mics), beam=None)
    assert caplog.messages == []


@pytest.mark.parametrize("name", ["linear:2,0.1", "circular:3,0.04", "ring4", "ring8"])
@pytest.mark.parametrize(("source", "copy"), [(0, 1), (1, 0)])
def test_a_copy_is_never_kept_in_place_of_its_source(name, source, copy):
    keys = {"noise": {"sensor_db": -70}, "source": [{"sound": "talker-1", "azimuth": 10}]}
    audio, pipeline = render(name, seconds=1, **keys), Pipeline(array.load(name), 16000, beam=None)
    audio[:, copy] = audio[:, source]
    pipeline.process(audio)
    assert pipeline.faults[copy + 1] is Fault.COPY


@pytest.mark.parametrize(
    ("fault", "change", "count"),
    [
        (Fault.COPY, lambda x: x[:, [0] * 8], 8),
        (Fault.STUCK, lambda x: 0 * x + 0.25, 8),
        (Fault.DEAD, lambda x: x * np.where(np.arange(8) < 5, 0.003, 1), 5),
    ],
)
def test_a_fault_in_most_channels_is_found_too(talk, fault, change, count):
    pipeline = Pipeline(RING, 16000, beam=None)
    pipeline.process(change(talk[:32000]))
    assert list(pipeline.faults.values()) == [fault] * count


def test_the_same_samples_in_another_order_are_no_copy():
    tones = np.sin(np.outer(np.arange(8000), [1, 3, 7, 9, 11, 13, 17, 19]) * np.pi / 80)
    pipeline = Pipeline(RING, 16000, beam=None)
    pipeline.process(np.round(3000 * tones).astype(np.int16))
    assert Fault.COPY not in pipeline.faults.values()


def test_a_channel_that_recovers_within_a_window_is_taken_back(talk):
    pipeline = Pipeline(RING, 16000, beam=None)
    pipeline.process(broken(talk[:64000], "hiss", 0, 35100))
    assert pipeline.faults == {}


def test_the_noise_reduction_is_not_measured_against_a_dead_microphone(talk, tmp_path):
    figures = []
    for gain in 1, 0.001:
        soundfile.write(path := tmp_path / "a.wav", talk * np.r_[gain, np.ones(7)], 16000, "FLOAT")
        figures.append(offline.enhance(path, RING, tmp_path / "o.wav").noise_reduction)
    assert figures[1] == pytest.approx(figures[0], abs=4)


def test_a_scene_on_a_calibrated_array_has_its_errors(tmp_path):
    mics = replace(RING, gains_db=(6, 0, 0, 0, 0, 0, 0, -3), inverted=(2,))
    (path := tmp_path / "a.json").write_text(array.to_json(mics))
    keys = {"seconds": 1, "source": [{"sound": "fan", "azimuth": 10}]}
    np.testing.assert_allclose(render(str(path), **keys) * mics.factors, render(**keys), atol=1e-6)


def test_when_all_channels_clip_none_is_left_out(talk, caplog):
    process(RING, (talk[:32000] * 30 / talk.std()).clip(-1, 1), beam=None)
    assert "is clipping" in caplog.text
    assert "left out" not in caplog.text


@pytest.mark.parametrize("seconds", [1, 10])
def test_all_zeros_get_one_hint_about_permission(seconds, caplog):
    process(RING, np.zeros((16000 * seconds, 8)), beam=None)
    assert ["permission" in message for message in caplog.messages] == [True]


def test_a_calibrated_array_gives_what_a_perfect_one_does(tmp_path, caplog):
    gains, delays = (
        np.array([3, -2, 0, 25, 1, -1, 2, 0.0]),
        np.array([0, 9, -4, 0, 2, 0, 0, 6]) * 1e-5,
    )
    errors = 10 ** (gains / 20) * np.exp(
        -2j * np.pi * np.outer(np.fft.rfftfreq(32000, 1 / 16000), delays)
    )
    sound = hiss(2, band=(0, 7500))
    audio = np.fft.irfft(np.fft.rfft(plane_wave(RING, sound, 16000, 33), axis=0) * errors, axis=0)
    audio[:, 1] *= -1
    keys = {"gains_db": gains.tolist(), "delays": delays.tolist(), "inverted": [2]}
    (path := tmp_path / "a.json").write_text(
        json.dumps({"positions": RING.positions.tolist(), **keys})
    )
    assert (
        decibels(process(array.load(path), audio, beam="fixed", steer=33)[0] - sound, sound) < -30
    )
    assert caplog.messages == []


@pytest.mark.parametrize(
    "keys", [{"gains_db": (1, 2)}, {"delays": (20,) * 8}, {"inverted": (9,)}, {"inverted": (0,)}]
)
def test_an_impossible_calibration_is_refused(keys):
    with pytest.raises(RtbeamError, match=next(iter(keys))):
        replace(RING, **keys)
