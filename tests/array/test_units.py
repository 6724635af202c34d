import json

import pytest

from rtbeam import array
from rtbeam.cli.lists import arrays
from rtbeam.errors import RtbeamError


@pytest.fixture
def pair(tmp_path):
    def write(gap, **keys):
        path = tmp_path / "pair.json"
        path.write_text(json.dumps({"positions": [[0, 0], [gap, 0]], **keys}))
        return path

    return write


@pytest.mark.parametrize(("unit", "gap"), [("m", 2), ("cm", 0.02), ("mm", 0.002), ("in", 0.0508)])
def test_a_unit_scales_the_positions_whoever_states_it(unit, gap, pair):
    assert array.load(pair(2), unit=unit).aperture == pytest.approx(gap)
    assert array.load(pair(2, unit=unit)).aperture == pytest.approx(gap)
    assert array.load(pair(2, unit=unit), unit=unit).aperture == pytest.approx(gap)


@pytest.mark.parametrize(
    ("gap", "keys", "unit", "words"),
    [
        (60, {}, None, "60 m across.*--unit"),
        (1.5, {}, None, "1.5 m apart.*--unit"),
        (60, {}, "m", "60 m across.*another --unit"),
        (0.06, {}, "mm", "6e-05 m across.*another --unit"),
        (60, {"unit": "m"}, None, "correct the unit"),
        (60, {"unit": "mm"}, "cm", "in mm, not cm; leave out --unit"),
        (60, {}, "ft", 'no unit "ft"'),
    ],
)
def test_an_unlikely_or_conflicting_unit_is_refused(gap, keys, unit, words, pair):
    with pytest.raises(RtbeamError, match=words):
        array.load(pair(gap, **keys), unit=unit)


def test_a_preset_takes_no_other_unit():
    with pytest.raises(RtbeamError, match="--unit is for geometry files"):
        array.load("ring4", unit="mm")


@pytest.mark.parametrize("name", ["circular:32,1.5", "linear:2,2"])
def test_a_large_array_survives_its_file(name, tmp_path):
    (path := tmp_path / "large.json").write_text(array.to_json(array.load(name)))
    assert array.load(path).aperture == pytest.approx(array.load(name).aperture)


def test_the_arrays_command_converts_to_metres(pair, capsys):
    arrays(str(pair(60)), json=True, unit="mm")
    assert json.loads(capsys.readouterr().out)["positions"] == [[0, 0, 0], [0.06, 0, 0]]


COMMENTED = {
    "title.csv": "{}\nx,y\n0,0\n0.4,0\n",
    "footer.txt": "0 0\n0.4 0\n# {}\n",
    "a.toml": "# {}\npositions = [[0, 0], [0.4, 0]]",
    "a.json": '{{"description": "{}", "positions": [[0, 0], [0.4, 0]]}}',
    "a.xml": '<a><!-- {} --><pos x="0" y="0"/><pos x="0.4" y="0"/></a>',
    "a.cfg": "/* {} */ general: {{mics = ({{mu = (0.0, 0.0, 0.0)}}, {{mu = (0.4, 0.0, 0.0)}})}}",
}


@pytest.fixture(params=COMMENTED)
def commented(request, tmp_path):
    def load(comment, unit=None):
        (path := tmp_path / request.param).write_text(COMMENTED[request.param].format(comment))
        return array.load(path, unit=unit)

    return load


def test_a_comment_that_states_the_unit_is_believed(commented):
    for comment, gap in {
        "positions in cm": 0.004,
        "All coordinates are in inches.": 0.01016,
        "Units: in": 0.01016,
        "Microphone positions (metres)": 0.4,
        "units: metres, origin at the centre": 0.4,
        "um die Mitte": 0.4,
        "a bar with 400 mm between its ends, in the hall": 0.4,
    }.items():
        assert commented(comment).aperture == pytest.approx(gap)


def test_a_unit_in_any_other_comment_is_asked_about(commented):
    foreign = "Angaben in Zentimetern", "cent\u00edmetros", "\u0441\u043c", "\u5398\u7c73"
    for comment in *foreign, "Hearing aid (cm)", "from inches", "unit: yard":
        with pytest.raises(RtbeamError, match=r"mentions .*--unit"):
            commented(comment)
        assert commented(comment, "cm").aperture == pytest.approx(0.004)


def test_a_converted_file_is_in_metres_whatever_its_description_says(pair):
    path = pair(6, description="positions in cm")
    path.write_text(array.to_json(array.load(path)))
    assert array.load(path).aperture == pytest.approx(0.06)
