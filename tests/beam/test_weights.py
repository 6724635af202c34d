import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from physics import towards
from rtbeam import acoustics
from rtbeam.beam.weights import Superdirective, delay_and_sum

FREQUENCIES = np.linspace(0, 8000, 65)


def field(seed, count, size):
    rng = np.random.default_rng(seed)
    positions = rng.uniform(-size, size, (count, 3))
    look = towards(rng.uniform(0, 360), rng.uniform(-90, 90))
    steering = acoustics.steering_vector(positions, FREQUENCIES, look)
    return steering, acoustics.diffuse_coherence(positions, FREQUENCIES)


@given(st.integers(0, 999), st.integers(2, 16), st.floats(0.005, 0.5), st.floats(-10, 2))
def test_loading_rises_only_as_far_as_the_floor_needs(seed, count, size, floor):
    steering, coherence = field(seed, count, size)
    weights = Superdirective(coherence, min_wng_db=floor)(steering)
    loaded = np.linalg.solve(coherence + 0.03 * np.eye(count), steering[..., None])[..., 0]
    loaded /= np.sum(steering.conj() * loaded, axis=1, keepdims=True)
    enough = acoustics.decibels(acoustics.white_noise_gain(loaded, steering)) >= floor
    np.testing.assert_allclose(weights[enough], loaded[enough], atol=1e-9)
    np.testing.assert_allclose(acoustics.response(weights, steering), 1)
    wng = acoustics.decibels(acoustics.white_noise_gain(weights, steering))
    np.testing.assert_allclose(wng[~enough], floor, atol=1e-3)


@given(st.integers(0, 999), st.integers(2, 16), st.floats(0.005, 0.5))
def test_superdirective_trades_white_noise_gain_for_directivity(seed, count, size):
    steering, coherence = field(seed, count, size)
    sharp, plain = Superdirective(coherence)(steering), delay_and_sum(steering)
    np.testing.assert_allclose(acoustics.white_noise_gain(plain, steering), count)
    assert (acoustics.white_noise_gain(sharp, steering) >= 0.1 - 1e-9).all()
    gains = [acoustics.directivity_factor(h, steering, coherence) for h in (sharp, plain)]
    assert (gains[0] >= gains[1] - 1e-9).all()
