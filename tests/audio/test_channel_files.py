from pathlib import Path

import pytest

from rtbeam.audio.channel_files import check_given, microphones
from rtbeam.errors import RtbeamError


def files(names):
    return [Path(f"{name}.wav") for name in names.split()]


@pytest.mark.parametrize(
    ("mics", "strays"),
    [
        ("mic1 mic2 mic3", "mic0_ref"),
        ("1 2 3", "4-notes"),
        ("mix_ch1 mix_ch2 mix_ch3", "clean"),
        ("mic1_90deg mic2_0deg mic3_180deg", ""),
    ],
)
def test_a_folders_microphones_are_its_one_series(mics, strays):
    assert microphones(sorted(files(f"{mics} {strays}")), "take") == files(mics)


def test_two_numbers_that_count_differently_give_no_order():
    with pytest.raises(RtbeamError, match="order"):
        microphones(files("1_left_ch2 2_back_ch3 3_right_ch1"), "take")


def test_a_name_like_a_results_is_refused_only_in_what_a_shell_lists():
    check_given(files("front cross-beam back"))
    with pytest.raises(RtbeamError, match=r"beam\.wav"):
        check_given(files("back beam front"))
