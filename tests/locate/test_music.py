import numpy as np
import pyroomacoustics as pra
import pytest

from physics import diffuse_field, hiss, plane_wave, turn
from rtbeam import array
from running import process, render, voice


def azimuths(mics, audio):
    steps = process(mics, audio, beam=None, localiser="music")[1]
    return sorted(track.azimuth for track in steps[-1].sources)


@pytest.mark.parametrize("name", ["ring8", "line4", "tetrahedron:0.08", "grid:6,6,0.03"])
def test_two_sources_at_once_are_both_found(name):
    mics = array.load(name)
    audio = plane_wave(mics, hiss(1), 16000, 50) + plane_wave(mics, hiss(1, seed=1), 16000, 130)
    assert azimuths(mics, audio) == pytest.approx([50, 130], abs=3)


def test_azimuth_in_a_room_agrees_with_pyroomacoustics():
    mics = array.load("ring8")
    audio = render(
        seconds=2, room={"size": [6, 5, 3]}, source=[{"sound": "talker-2", "azimuth": 205}]
    )
    theirs = pra.doa.NormMUSIC(mics.positions[:, :2].T, 16000, 512, n_grid=720)
    theirs.locate_sources(pra.transform.stft.analysis(audio, 512, 256).T, freq_range=[300, 7500])
    (found,) = azimuths(mics, audio)
    assert turn(found, np.degrees(theirs.azimuth_recon[0])) < 3


@pytest.mark.parametrize("name", ["line4", "ring8"])
def test_noise_and_the_silence_after_a_sound_hold_no_source(name):
    mics = array.load(name)
    sound = np.pad(plane_wave(mics, voice(1, 1), 16000, 40), ((0, 32000), (0, 0)))
    assert azimuths(mics, diffuse_field(mics, 2)) == azimuths(mics, sound) == []
