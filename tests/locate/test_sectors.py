import pytest
from hypothesis import given
from hypothesis import strategies as st

from physics import towards
from rtbeam.errors import RtbeamError
from rtbeam.locate.sectors import Sector, as_sectors


@pytest.mark.parametrize(
    "typed", ["350-10", "-10-10", " 350 - 10 ", "350:10", "350\u201310", "350..10.0"]
)
def test_a_sector_runs_counter_clockwise_however_it_is_typed(typed):
    inside = [
        azimuth for azimuth in range(5, 360, 10) if Sector.parse(typed).holds(*towards(azimuth))
    ]
    assert inside == [5, 355]


@given(st.floats(0, 360), st.floats(-89, 89).filter(lambda e: abs(e + 20) > 0.01))
def test_a_whole_turn_between_elevations_is_a_cap(azimuth, elevation):
    assert Sector.parse("0-360,-90--20").holds(*towards(azimuth, elevation)) == (elevation < -20)


def test_sectors_are_taken_as_text_or_numbers():
    assert as_sectors(["10-20", (10, 20), Sector(10, 20, -90, 90)]) == 3 * as_sectors("10-20")


@pytest.mark.parametrize(
    "bad",
    [
        "90",
        "80,120",
        "10-10",
        "0-400",
        "10-20,50-40",
        "10-20,0-91",
        "",
        (10, 20),
        [(float("nan"), 3)],
    ],
)
def test_what_is_no_sector_is_refused(bad):
    with pytest.raises(RtbeamError, match="sector"):
        as_sectors(bad)
