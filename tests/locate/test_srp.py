import numpy as np
import pyroomacoustics as pra
import pytest
from hypothesis import given
from hypothesis import strategies as st

from physics import apart, hiss, plane_wave, towards, turn
from rtbeam import array
from rtbeam.array import MicArray
from rtbeam.locate.grid import PROFILE_AZIMUTHS
from rtbeam.pipeline import Pipeline
from rtbeam.scene import Scene, SceneSource
from rtbeam.scene.schema import SceneFile
from running import process


def last_sources(mics, audio, rate=16000):
    return process(mics, audio, rate, beam=None, localiser="srp-phat")[1][-1].sources


@given(
    st.integers(0, 999),
    st.integers(5, 12),
    st.floats(0.03, 0.5),
    st.floats(0, 360),
    st.floats(-90, 90),
)
def test_a_plane_wave_is_found_on_any_solid_array(seed, count, size, azimuth, elevation):
    mics = MicArray(np.random.default_rng(seed).uniform(-size, size, (count, 3)))
    (track,) = last_sources(mics, plane_wave(mics, hiss(0.5), 16000, azimuth, elevation))
    assert apart(track, azimuth, elevation) < 0.5


@pytest.mark.parametrize("rate", [8000, 48000])
@pytest.mark.parametrize(
    "name", [*array.PRESETS, "linear:2,0.04", "grid:8,8,0.04", "sphere:64,0.1", "circular:16,1.5"]
)
def test_a_plane_wave_is_found_on_every_preset_and_at_the_limits(name, rate):
    mics = MicArray(array.load(name).positions)
    (track,) = last_sources(mics, plane_wave(mics, hiss(0.5, rate), rate, 233, 35), rate)
    assert apart(track, *(angle or 0 for angle in mics.angles(mics.fold(towards(233, 35))))) < 0.7
    assert (track.elevation is None) == (mics.shape == "line")


@pytest.mark.parametrize("gain", [1e-5, 1e4])
def test_the_input_level_does_not_matter(gain):
    mics = array.load("ring4")
    audio = plane_wave(mics, hiss(0.5), 16000, 77, 30)
    assert last_sources(mics, gain * audio) == last_sources(mics, audio)


@pytest.mark.parametrize(("name", "rate"), [("linear:2,0.05", 8000), ("linear:2,0.02", 16000)])
def test_a_pair_of_microphones_finds_a_talker_in_a_room(name, rate):
    keys = {"seconds": 3, "rate": rate, "array": {"geometry": name}, "room": {"size": [6, 5, 3]}}
    keys["source"] = [{"sound": "talker-2", "azimuth": 60}]
    scene = Scene(SceneFile.parse(keys, "test"))
    steps = process(
        scene.array, np.concatenate(list(SceneSource(scene).blocks())), rate, localiser="srp-phat"
    )[1]
    azimuths = [track.azimuth for step in steps for track in step.sources]
    assert len(azimuths) > len(steps) / 4
    assert turn(np.median(azimuths), 60) < 12  # echoes pull a small pair towards broadside


def test_two_sources_at_once_are_both_found():
    mics = array.load("ring8")
    audio = sum(plane_wave(mics, hiss(1, seed=a), 16000, a, 20) for a in (50, 170))
    found = sorted(track.azimuth for track in last_sources(mics, audio))
    assert found == pytest.approx([50, 170], abs=2)


def test_azimuth_in_a_room_agrees_with_pyroomacoustics():
    mics, centre = array.load("ring8"), np.array([3, 2.2, 1.2])
    room = pra.ShoeBox([6, 5, 3], fs=16000, materials=pra.Material(0.35), max_order=12)
    room.add_microphone_array((centre + mics.positions).T)
    room.add_source(centre + 1.5 * towards(205), signal=hiss(1))
    room.simulate()
    audio = room.mic_array.signals.T[:16000]
    theirs = pra.doa.SRP(mics.positions[:, :2].T, 16000, 512, n_grid=720)
    theirs.locate_sources(pra.transform.stft.analysis(audio, 512, 256).T, freq_range=[300, 7500])
    (track,) = last_sources(mics, audio)
    assert turn(track.azimuth, np.degrees(theirs.azimuth_recon[0])) < 1.5
    assert turn(track.azimuth, 205) < 2


@pytest.mark.parametrize(("name", "peaks"), [("ring8", [60]), ("line4", [60, 300])])
def test_the_profile_peaks_at_the_source_and_its_mirror(name, peaks):
    mics = array.load(name)
    pipeline = Pipeline(mics, 16000, localiser="srp-phat")
    step = pipeline.process(plane_wave(mics, hiss(0.5), 16000, 60)).steps[-1]
    profile = pipeline.localiser.grid.profile(step.spectrum)
    assert PROFILE_AZIMUTHS[profile > profile.max() - 1e-4].tolist() == peaks
