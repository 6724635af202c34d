import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designs import NO_FLOOR, spec
from rtbeam.errors import RtbeamError
from rtbeam_designer.filters.methods import design
from rtbeam_designer.filters.problem import load_problem, shipped_specs

LINE = '[array]\nkind = "linear"\nmicrophones = 16\nlength = 0.15\n'
DISC = '[array]\nkind = "disc"\nmicrophones = 7\nradius = 0.03\n'


@pytest.mark.parametrize("name", shipped_specs())
def test_a_shipped_spec_loads(name):
    assert load_problem(name).spec.description


def test_all_round_leaves_out_mirror_images_and_nulls():
    looks = load_problem(spec("line4", look="all", nulls=[180, 0])).looks
    assert looks[:, 0].tolist() == list(range(0, 180, 15))


@pytest.mark.parametrize("seed", range(3))
def test_a_bound_that_only_some_geometries_reach_is_not_refused(seed):
    case = spec(
        {"kind": "disc", "microphones": 4, "radius": 0.04},
        {"low": 500, "step": 1500},
        directivity_db=10.6,
    )
    assert design(case, seed=seed).status == "met"


def test_a_bound_that_no_bin_reaches_is_not_excused_by_the_floor():
    with pytest.raises(RtbeamError, match="out of reach"):
        design(spec("circular:16,0.03", {"high": 2000, "step": 500}, directivity_db=22))


def test_without_a_step_the_band_is_the_runtimes_bins():
    frequencies = load_problem(spec("ring4", {"low": 300, "high": 400})).frequencies
    assert frequencies.tolist() == [312.5, 343.75, 375]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LINE + "min_spacing = 0.02", "need a length of 0.3 m.*at most 0.01 m, or 8 microphones"),
        (DISC + "min_spacing = 0.04", r"widest spacing found is 0\.0(3|299)"),
        (DISC.replace("disc", "circular") + "min_spacing = 0.04", "are 0.02603 m apart"),
        (LINE + "min_spaceing = 0.02", 'did you mean "min_spacing"'),
        (LINE + "[goals]", 'did you mean "goal"'),
        (LINE + "radius = 0.1", 'linear array has no "radius"'),
        (LINE.replace("linear", "liner"), 'did you mean "linear"'),
        (LINE.replace("0.15", "150"), "in metres"),
        (LINE.replace("16", "65"), "microphones"),
        ('[array]\nkind = "disc"\nradius = 0.1', 'needs "microphones"'),
        ('[array]\nkind = "concentric"\nradius = 0.1\nmicrophones = 9\nrings = [4, 4]', "hold 8"),
        ('[array]\nkind = "fixed"\nfile = "gone.json"', "gone.json"),
        (LINE + "[band]\nlow = 9000", "is above"),
        (LINE + "[band]\nstep = 1", "limit is 2000"),
        (LINE + "[goal]\ndirectivity_db = [9, 8]", "at most its upper"),
        (LINE + '[goal]\ndirectivity_db = "high"', 'write "max"'),
        (LINE + "[goal]\ndirectivity_db = [nan, 8]", 'write "max"'),
        (LINE + "[goal]\nmin_wng_db = nan", "min_wng_db"),
        (LINE + "[goal]\nmin_wng_db = 13", "at most 12.04 dB"),
        ("look = [40, 0]\n" + LINE + "[goal]\nnulls = [320, 0]", "cannot tell the null"),
        (LINE + "[band]\nlow = 0.3\nhigh = 8", "band, low"),
        (LINE + "[band]\nhigh = 20000\n[export]\nrate = 16000", "cannot hold 20000 Hz"),
        ("look = [0, 100]\n" + LINE, "look"),
        ("look = [0, 90, 180]\n" + LINE, "azimuth, elevation"),
        ("look_step = 5\n" + LINE, 'look = "all"'),
    ],
)
def test_a_bad_spec_is_refused_with_the_cause_and_the_limit(text, words, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(RtbeamError, match=f"bad.toml.*{words}"):
        load_problem(tmp_path / "bad.toml")


@pytest.mark.parametrize("floor", [{}, NO_FLOOR])
@pytest.mark.parametrize("array", ["ring4", {"kind": "linear", "microphones": 3, "length": 0.1}])
def test_a_directivity_out_of_reach_names_a_limit_that_is_within_reach(array, floor):
    for method in "gonfb", "exact":
        with pytest.raises(RtbeamError, match="20 dB is out of reach") as error:
            design(spec(array, directivity_db=20, **floor), method)
    limit = float(re.search(r"at most ([\d.]+) dB", str(error.value))[1])
    assert design(spec(array, directivity_db=limit, **floor)).status == "met"
    if array == "ring4":
        with pytest.raises(RtbeamError, match="out of reach"):
            design(spec(array, directivity_db=limit + 0.02, **floor))


ODD = [
    "0",
    "-1",
    "1",
    "2",
    "0.5",
    "65",
    "1e9",
    "1e-9",
    "nan",
    "inf",
    "-inf",
    '"x"',
    "true",
    "[]",
    "[1]",
    "[9, 3]",
    "[[0, 91]]",
]
PLAIN = {
    "": {"look": "[0, 0]", "nulls": "[180, 0]"},
    "[array]": {"kind": '"linear"', "microphones": "4", "length": "0.1", "min_spacing": "0.01"},
    "[band]": {"low": "300", "high": "4000", "step": "900"},
    "[goal]": {"directivity_db": "[3, 8]", "min_wng_db": "-10"},
}
KEYS = [key for table in PLAIN.values() for key in table]


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(ODD), min_size=1, max_size=2))
def test_a_spec_with_odd_values_is_sound_or_refused_in_words(tmp_path_factory, changes):
    lines = []
    for heading, table in PLAIN.items():
        lines += [heading, *(f"{key} = {changes.get(key, value)}" for key, value in table.items())]
    (path := tmp_path_factory.getbasetemp() / "odd.toml").write_text("\n".join(lines))
    with suppress(RtbeamError):
        problem = load_problem(path)
        assert 0 < problem.frequencies.min() <= problem.frequencies.max() < 1e5
        assert np.isfinite(problem.looks).all()
