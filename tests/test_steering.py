import numpy as np
import pytest

from physics import hiss, plane_wave, towards, turn
from rtbeam import array
from rtbeam.directions import to_angles
from rtbeam.steering import Lock
from running import process, render, voice

RING, LINE = array.load("ring8"), array.load("line4")


@pytest.fixture(scope="module")
def walk():
    """A talker who goes from 60 to 140 degrees in 5 s."""
    fades = (1 - abs(np.arange(80000) / 2000 - np.arange(41)[:, None])).clip(0)
    return sum(
        plane_wave(RING, voice(1, 5) * f, 16000, 60 + 2 * n, 15) for n, f in enumerate(fades)
    )


@pytest.mark.parametrize("steer", [None, Lock(1), 85])
def test_no_kind_of_steering_follows_a_source_into_an_ignored_sector(walk, steer):
    steps = process(RING, walk, steer=steer, ignore="90-180")[1]
    assert max(to_angles(step.look)[0] for step in steps[5:]) < 91
    assert steps[-1].followed is None


def test_a_held_beam_centres_on_a_source_only_while_that_is_near(walk):
    steps = process(RING, walk, steer=100)[1]
    assert all(turn(to_angles(step.look)[0], 100) < 15 for step in steps)
    assert {step.followed for step in steps} == {None, 1}
    np.testing.assert_allclose(steps[-1].look, towards(100))


@pytest.mark.parametrize(
    ("held", "source", "snaps"), [(0, 36, False), (270, 98, True), (90, 110, False)]
)
def test_on_a_line_near_means_the_true_angle(held, source, snaps):
    step = process(LINE, plane_wave(LINE, hiss(1), 16000, source), steer=held)[1][-1]
    assert (step.followed == 1) == snaps


def test_of_two_who_talk_at_once_the_beam_stays_with_one():
    second = np.pad(voice(2, 9), (16000, 0))
    audio = plane_wave(RING, voice(1, 10), 16000, 40) + plane_wave(RING, second, 16000, 200)
    assert len({step.followed for step in process(RING, audio)[1][60:]}) == 1


@pytest.mark.parametrize("name", ["linear:2,0.1", "line4", "ring8", "tetrahedron:0.05"])
def test_a_machine_on_its_own_is_followed_from_the_start(name):
    room, noise = {"size": [7, 6, 3], "rt60": 0.7}, {"diffuse_db": -40, "sensor_db": -70}
    audio = render(
        name, seconds=3, room=room, noise=noise, source=[{"sound": "fan", "azimuth": 80}]
    )
    assert {step.followed for step in process(array.load(name), audio)[1][10:]} == {1}
