import json

import numpy as np
import pyroomacoustics as pra
import pytest

from rtbeam import array
from rtbeam.errors import RtbeamError

PAIR = {"name": "Paar ä", "positions": [[0, 0, 0], [0.1, 0, 0]]}


def test_shapes_match_pyroomacoustics():
    ring, line = array.load("circular:6,0.04"), array.load("linear:5,0.03")
    np.testing.assert_allclose(
        ring.positions[:, :2].T, pra.circular_2D_array([0, 0], 6, 0, 0.04), atol=1e-12
    )
    np.testing.assert_allclose(
        line.positions[:, :2].T, pra.linear_2D_array([0, 0], 5, 0, 0.03), atol=1e-12
    )


@pytest.mark.parametrize(
    ("name", "count", "shape", "radius"),
    [
        ("concentric:1,0,6,0.02,6,0.03", 13, "plane", 0.03),
        ("grid:3,2,0.1", 6, "plane", np.hypot(0.1, 0.05)),
        ("sphere:32,0.042", 32, "3-D", 0.042),
        ("tetrahedron:0.05", 4, "3-D", 0.05),
        ("Matrix-Creator", 8, "plane", 0.0525),
        ("respeaker-6-ring", 6, "plane", 0.0463),
    ],
)
def test_a_name_gives_its_shape(name, count, shape, radius):
    mics = array.load(name)
    assert (len(mics), mics.shape) == (count, shape)
    assert np.linalg.norm(mics.positions, axis=1).max() == pytest.approx(radius, rel=1e-3)


@pytest.mark.parametrize("name", array.PRESETS)
def test_a_preset_survives_its_file(name, tmp_path):
    preset, path = array.load(name), tmp_path / "array.json"
    path.write_text(array.to_json(preset))
    loaded = array.load(path)
    np.testing.assert_allclose(loaded.positions, preset.positions, atol=1e-9)
    assert (loaded.name, loaded.wiring, loaded.rate) == (name, preset.wiring, preset.rate)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_an_editor_saved_it(encoding, tmp_path):
    path = tmp_path / "pair.json"
    path.write_text(json.dumps(PAIR, indent=1, ensure_ascii=False), encoding, newline="\r\n")
    loaded = array.load(str(path))
    assert {"name": loaded.name, "positions": loaded.positions.tolist()} == PAIR


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not valid JSON"),
        ("[" * 100000, "not valid JSON"),
        (" " * 2**21, "too large"),
        ("[[0, 0, 0]]", "must hold the keys"),
        ('{"name": "x"}', "positions is missing"),
        ('{"positions": [[0, 0, 0], [1, "far", 0]]}', "positions, entry 2, entry 2"),
        ('{"positions": [[0, 0, 0], [NaN, 0, 0]]}', "finite"),
        (json.dumps(PAIR | {"chanels": [2, 1]}), 'did you mean "channels"'),
        (json.dumps(PAIR | {"format_version": 2}), "upgrade rtbeam"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(text, words, tmp_path):
    (path := tmp_path / "bad.json").write_text(text)
    with pytest.raises(RtbeamError, match=f"bad.json.*{words}"):
        array.load(path)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("respeaker-ubs", 'did you mean "respeaker-usb"'),
        ("circle:8,0.05", 'did you mean "circular"'),
        ("circular:8", "circular:COUNT,RADIUS"),
        ("circular:8.5,0.05", "circular:COUNT,RADIUS"),
        ("grid:100000,100000,0.01", "2 to 64"),
        ("circular:8,50", "in metres"),
    ],
)
def test_a_bad_name_is_refused_with_the_way_out(name, words):
    with pytest.raises(RtbeamError, match=words):
        array.load(name)
