import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from physics import apart, decibels, hiss, plane_wave, turn
from rtbeam import array
from rtbeam.errors import RtbeamError
from rtbeam.pipeline import Pipeline
from rtbeam.scene import SceneSource, load_scene
from rtbeam.tracks import Summary
from running import process

RING = array.load("ring8")


@pytest.fixture(scope="module")
def talk():
    """Two seconds in a room, in which a second talker joins the first."""
    blocks = SceneSource(load_scene("demo")).blocks()
    return np.concatenate([next(blocks) for _ in range(65)])[-32000:]


def assert_same_steps(first, second):
    assert [step.time for step in first] == [step.time for step in second]
    for one, other in zip(first, second, strict=True):
        assert [t.id for t in one.sources] == [t.id for t in other.sources]
        for a, b in zip(one.sources, other.sources, strict=True):
            assert apart(a, b.azimuth, b.elevation) < 0.1
        np.testing.assert_allclose([one.rms, one.peak], [other.rms, other.peak], rtol=1e-4)


@given(
    st.lists(st.integers(0, 32000), max_size=40)
    | st.sampled_from([37, 128, 641]).map(lambda n: range(0, 32000, n))
)
def test_output_does_not_depend_on_block_size(talk, cuts):
    beam, steps = process(RING, talk)
    cut_beam, cut_steps = process(RING, talk, cuts=sorted(cuts))
    assert {track.id for step in steps for track in step.sources} == {1, 2}
    assert_same_steps(steps, cut_steps)
    np.testing.assert_allclose(cut_beam, beam, atol=1e-5)


@given(st.integers(1, 49))
def test_no_track_depends_on_input_later_than_its_time(talk, count):
    steps = process(RING, talk)[1][:count]
    assert_same_steps(steps, process(RING, talk[: round(steps[-1].time * 16000)])[1])


def test_a_caller_may_reuse_its_buffer(talk):
    pipeline, buffer, steps = Pipeline(RING, 16000), np.empty((100, 8), np.float32), []
    for block in talk.reshape(-1, 100, 8):
        buffer[:] = block
        steps += pipeline.process(buffer).steps
    assert_same_steps(steps, process(RING, talk)[1])


@pytest.mark.parametrize("rate", [44100, 48000, 96000, 192000])
def test_directions_are_the_same_at_any_rate(talk, rate):
    expected, found = Summary(), Summary()
    expected.add(process(RING, talk)[1])
    found.add(process(RING, soxr.resample(talk, 16000, rate), rate)[1])
    pairs = list(zip(found.sightings(), expected.sightings(), strict=True))
    assert len(pairs) == 2
    assert all(apart(a, b.azimuth, b.elevation) < 1 for a, b in pairs)


@given(st.integers(0, 1500))
def test_the_beam_is_as_long_as_the_input(length):
    assert len(process(RING, np.ones((length, 8)), steer=0)[0]) == length


def test_levels_are_those_of_each_microphone():
    amplitudes = np.linspace(0.1, 0.8, 8)
    tone = np.sin(2 * np.pi * 1000 * np.arange(6400) / 16000)[:, None] * amplitudes
    last = process(RING, tone)[1][-1]
    np.testing.assert_allclose([last.peak, last.rms], [amplitudes, amplitudes / 2**0.5], rtol=1e-4)


def test_integer_samples_count_from_full_scale():
    assert process(RING, np.full((640, 8), 16384, np.int16))[1][0].peak[0] == 0.5


@pytest.mark.parametrize("poison", [np.nan, np.inf, -1e38])
def test_a_value_that_is_no_sample_does_no_lasting_harm(poison):
    audio = plane_wave(RING, hiss(1), 16000, 100)
    audio[3000, 2] = poison
    beam, steps = process(RING, audio)
    assert np.isfinite(beam).all()
    assert turn(steps[-1].sources[0].azimuth, 100) < 1
    assert not np.isfinite(audio[3000, 2]) or audio[3000, 2] < -1e37  # the input is left alone


@pytest.mark.parametrize("wild", [1e3, 1e9])
def test_one_wild_sample_leaves_no_tail_in_a_fixed_beam(wild):
    audio = plane_wave(RING, hiss(1), 16000, 100)
    clean = process(RING, audio, beam="fixed", steer=100)[0]
    audio[3000, 2] = wild
    beam = process(RING, audio, beam="fixed", steer=100)[0]
    assert decibels((beam - clean)[4000:], clean) < -40


def test_without_steering_the_beam_follows_the_source():
    first, second = hiss(2, seed=1), hiss(2, seed=2)
    audio = [plane_wave(RING, first, 16000, 30, 20), plane_wave(RING, second, 16000, 200, 20)]
    beam = process(RING, np.concatenate(audio))[0]
    assert decibels(beam[8000:30000] - first[8000:30000], first) < -15
    assert decibels(beam[-12000:] - second[-12000:], second) < -15


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"beam": "fixd"}, 'did you mean "fixed"'),
        ({"localiser": "x"}, "srp-phat"),
        ({"steer": (0, 91)}, "-90 to 90"),
        ({"steer": float("nan")}, "cannot steer"),
        ({"steer": (1, 2, 3)}, "cannot steer"),
        ({"speed": 0.343}, "speed of sound"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(RtbeamError, match=words):
        Pipeline(RING, 16000, **options)


@pytest.mark.parametrize("shape", [(100,), (100, 6), (8, 100)])
def test_audio_of_another_shape_is_refused(shape):
    with pytest.raises(RtbeamError, match="channel"):
        Pipeline(RING, 16000).process(np.zeros(shape))
