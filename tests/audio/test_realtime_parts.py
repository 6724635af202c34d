import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from physics import hiss
from rtbeam import array
from rtbeam.audio.devices import Device, choose
from rtbeam.audio.driver import Playout
from rtbeam.audio.limiter import CEILING, Limiter
from rtbeam.audio.microphone import stream_width
from rtbeam.audio.ring import Ring
from rtbeam.errors import RtbeamError

DEVICES = [
    Device("ReSpeaker 4 Mic Array (hw:1,0)", "ALSA", 6, 2, 16000),
    Device("pulse", "ALSA", 32, 32, 44100, ("input",)),
    Device("Array Mic", "WASAPI", 2, 0, 48000),
    Device("Array Mic", "WDM-KS", 8, 0, 48000),
    Device("Headphones", "WASAPI", 0, 2, 48000, ("output",)),
]


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), min_size=10))
def test_a_ring_gives_back_in_order_all_that_it_took(sizes):
    ring, expected, counter = Ring(13, 2), [], 0
    for write, read in sizes:
        values = list(range(counter, counter := counter + write))
        fits = len(expected) + write <= 13
        assert ring.write(np.outer(values, [1, -1])) == fits
        expected += values * fits
        assert ring.read(read).tolist() == [[value, -value] for value in expected[:read]]
        del expected[:read]


@given(st.floats(0.01, 1e4), st.lists(st.integers(0, 8000)))
def test_the_limiter_holds_its_ceiling_for_any_blocks(gain, cuts):
    audio, limit = (gain * hiss(0.5)).astype(np.float32), Limiter(16000)
    out = np.concatenate([limit(block) for block in np.split(audio, sorted(cuts))])
    assert abs(out).max() == pytest.approx(min(abs(audio).max(), CEILING), rel=1e-5)
    np.testing.assert_allclose(out, Limiter(16000)(audio), rtol=1e-5)


def test_the_limiter_lets_go_after_a_peak():
    audio = hiss(2).astype(np.float32)
    audio[100] = 10
    np.testing.assert_allclose(Limiter(16000)(audio)[16000:], audio[16000:], rtol=1e-6)


def test_playout_waits_for_a_cushion_and_drops_a_backlog():
    ring, out = Ring(16000, 1), np.ones((100, 2), np.float32)
    play = Playout(ring, 16000)
    ring.write(np.ones((200, 1)))
    play(out, 100)
    assert (out.any(), len(ring), ring.dropouts) == (False, 200, 0)
    ring.write(np.ones((12000, 1)))
    play(out, 100)
    assert (out.all(), len(ring) < 1600, ring.dropouts) == (True, True, 1)


@pytest.mark.parametrize(
    ("name", "side", "index"),
    [
        ("respeaker", "input", 0),
        ("default", "input", 1),
        ("Array Mic", "input", 3),
        ("default", "output", 4),
    ],
)
def test_a_name_chooses_its_device(name, side, index):
    assert choose(DEVICES, name, side) == DEVICES[index]


@pytest.mark.parametrize(
    ("name", "words"), [("array", "several"), ("Headphones", "no input device")]
)
def test_a_name_that_fits_none_or_many_is_refused(name, words):
    with pytest.raises(RtbeamError, match=words):
        choose(DEVICES, name, "input")


def test_hardware_gives_all_its_channels_and_a_sound_server_gives_what_is_asked():
    hardware, server = DEVICES[:2]
    assert stream_width(hardware, array.load("respeaker-usb")) == 6
    assert stream_width(server, array.load("respeaker-usb")) == 6
    assert stream_width(server, array.load("ring4")) == 4
    assert stream_width(hardware, array.load("ring4")) == 6
    assert stream_width(server, array.load("respeaker-usb").on_channels((5, 4, 3, 2))) == 6
