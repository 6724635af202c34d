import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from physics import towards
from rtbeam import array
from rtbeam.array import MicArray
from rtbeam.errors import RtbeamError

SQUARE = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0], [0.1, 0.1, 0]])
UPRIGHT = SQUARE[:, [0, 2, 1]]


@pytest.mark.parametrize(
    ("mics", "true", "reported"),
    [
        (MicArray(SQUARE), (200, -30), (200, 30)),
        (MicArray(SQUARE, front=(0, 0, -1)), (200, 30), (200, -30)),
        (MicArray(SQUARE + np.eye(4, 3)[::-1] * 0.0004), (200, -30), (200, 30)),
        (MicArray(UPRIGHT), (300, 20), (60, 20)),
        (MicArray(SQUARE[:, ::-1]), (150, -20), (30, -20)),
        (array.load("line4"), (300, 0), (60, None)),
        (array.load("line4"), (0, 60), (60, None)),
        (MicArray([[0, 0, 0], [0.1, 0, 0.008]]), (300, 0), (60, None)),
        (array.load("ps3-eye"), (200, 0), (340, None)),
        (MicArray(SQUARE[:2], front=(0, -1, 0.5)), (60, 0), (300, None)),
        (MicArray(UPRIGHT[::2]), (10, 40), (90, 40)),
        (array.tetrahedron(0.05), (200, -30), (200, -30)),
    ],
)
def test_an_array_reports_the_side_of_its_front(mics, true, reported):
    assert mics.angles(mics.fold(towards(*true))) == pytest.approx(reported, abs=0.3)


@given(st.sampled_from(list(array.PRESETS)), st.floats(0, 360), st.floats(-90, 90))
def test_folding_changes_no_delay(name, azimuth, elevation):
    mics, direction = array.load(name), towards(azimuth, elevation)
    np.testing.assert_allclose(
        mics.centred @ mics.fold(direction), mics.centred @ direction, atol=1e-9
    )


@pytest.mark.parametrize(
    ("mics", "count", "columns"),
    [
        (array.load("respeaker-usb"), 6, [1, 2, 3, 4]),
        (array.load("respeaker-usb"), 4, [0, 1, 2, 3]),
        (MicArray(SQUARE, channels=(2, 1, 4, 3)), 4, [1, 0, 3, 2]),
        (MicArray(SQUARE, channels=(5, 2, 3, 4), stream_channels=6), 4, [3, 0, 1, 2]),
        (array.load("respeaker-usb").on_channels((8, 7, 6, 5)), 9, [7, 6, 5, 4]),
    ],
)
def test_the_channel_map_picks_the_microphones(mics, count, columns):
    assert mics.columns(count).tolist() == columns


@pytest.mark.parametrize(
    ("mics", "count"),
    [
        (array.load("ring4"), 6),
        (array.load("ring4"), 1),
        (array.load("respeaker-usb"), 5),
        (array.load("respeaker-usb"), 8),
        (array.load("ring4").on_channels((2, 3, 4, 5)), 4),
    ],
)
def test_a_stream_that_does_not_fit_is_refused(mics, count):
    with pytest.raises(RtbeamError, match=f"talk.wav has {count} channel.* has 4 microphones"):
        mics.columns(count, "talk.wav")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"positions": SQUARE[:1]}, "2 to 64"),
        ({"positions": np.zeros((65, 3))}, "2 to 64"),
        ({"positions": SQUARE[:, :2]}, "three finite"),
        ({"positions": SQUARE + np.nan}, "three finite"),
        ({"positions": SQUARE * 1000}, "in metres"),
        ({"positions": SQUARE[[0, 1, 0]]}, "microphones 1 and 3"),
        ({"channels": (0, 1, 2, 3)}, "counted from 1"),
        ({"channels": (1, 1, 2, 3)}, "4 different"),
        ({"channels": (1, 2, 3, 7), "stream_channels": 6}, "none is 7"),
        ({"stream_channels": 6}, "list its"),
        ({"front": (1, 0, 0)}, "off its plane"),
    ],
)
def test_an_impossible_array_is_refused_with_the_cause(fields, words):
    with pytest.raises(RtbeamError, match=words):
        MicArray(**{"positions": SQUARE} | fields)


@given(st.lists(st.integers(1, 99), min_size=2, unique=True))
def test_channel_lists_survive_a_round_trip(channels):
    assert list(array.parse_channels(array.format_channels(channels))) == channels


def test_channel_ranges_run_either_way():
    assert array.parse_channels("2-4, 9,7-6") == (2, 3, 4, 9, 7, 6)
