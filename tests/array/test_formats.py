import io
import json
import pickle
import time
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from rtbeam import array
from rtbeam.errors import RtbeamError

SQUARE = np.array([[-0.03, 0, 0], [0, -0.03, 0], [0.03, 0, 0], [0, 0.04, 0]])
FLAT = SQUARE[:, :2].tolist()


def npy(matrix):
    np.save(file := io.BytesIO(), matrix)
    return file.getvalue()


def mat(**variables):
    savemat(file := io.BytesIO(), variables, do_compression=True)
    return file.getvalue()


def damaged_mat(offset, value):
    savemat(file := io.BytesIO(), {"mics": SQUARE, "rate": 16000})
    file.getbuffer()[offset] = value
    return file.getvalue()


def odas(points=SQUARE, direction=(0, 0, 1), channels="2, 3, 5, 4"):
    mics = ", ".join(
        f"{{ mu = ({x:+.3f}, {y:+.3f}, {z:+.3f}); direction = {direction}; }}" for x, y, z in points
    )
    return (
        "# A board\nraw: { fS = 48000; nChannels = 6; }\n"
        f"mapping: {{ map: ({channels}); }}\ngeneral: {{ mics = ({mics}); }};"
    )


def acoular(prologue=""):
    places = "".join(f'<pos Name="P" x="\t{x}\t" y="{y}" z="{z}"/>' for x, y, z in SQUARE)
    return f'<?xml version="1.1"?>{prologue}<MicArray name="square">{places}</MicArray>'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")

    def load(name, contents, unit=None):
        (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return array.load(name, folder=folder, unit=unit)

    return load


FILES = {
    "flat.json": json.dumps({"positions": FLAT}),
    "keyed.json": json.dumps({"positions": [{"y": y, "x": x} for x, y in FLAT]}),
    "btk.json": json.dumps({"array_type": "planar", "microphone_positions": SQUARE.tolist()}),
    "inches.toml": f'unit = "inches"\npositions = {(SQUARE / 0.0254).tolist()}',
    "table.CSV": "x,y\n" + "\n".join(f"{x},{y}" for x, y in FLAT),
    "odas.cfg": odas(),
    "acoular.xml": acoular(),
    "rows.npy": npy(SQUARE),
    "columns.npy": npy(SQUARE.T[:2]),
    "matrix.mat": mat(rate=16000, mics=SQUARE.T, audio=np.zeros((1000, 3))),
    "vectors.mat": mat(Y=SQUARE[:, 1], X=SQUARE[:, 0]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_positions(name, load):
    np.testing.assert_allclose(load(name, FILES[name]).positions, SQUARE, atol=1e-12)


def test_an_odas_file_brings_its_channel_map_and_rate(load):
    mics = load("a.cfg", odas())
    assert (mics.columns(6).tolist(), mics.stream_channels, mics.rate) == ([1, 2, 4, 3], 6, 48000)


@pytest.mark.parametrize(("direction", "up"), [((0, 0, -1), -1), ((1, 0, 0), 1)])
def test_odas_microphones_face_the_reported_side_where_they_pick_one(direction, up, load):
    assert load("a.cfg", odas(direction=direction)).facing.tolist() == [0, 0, up]


def test_calibration_passes_through_unscaled(load):
    text = "positions = [[0, 0], [5, 0]]\ngains_db = [1, -1]\ndelays = [0, 1e-5]\ninverted = [2]"
    mics = load("a.toml", text, "cm")
    assert (mics.gains_db, mics.delays, mics.inverted) == ((1, -1), (0, 1e-5), (2,))


@pytest.mark.parametrize(
    "points", [SQUARE[:3], SQUARE[::2], [[-0.1, 0, 0], [0, 0, 0], [0.1, 0, 0]]]
)
def test_a_small_flat_matrix_reads_the_same_either_way_round(points, load):
    for matrix in np.array(points), np.array(points).T:
        np.testing.assert_array_equal(load("a.npy", npy(matrix)).positions, points)


BAD = {
    "short.json": ('{"positions": [[0, 0, 0], [0.1, 0]]}', "entry 2 has only 2 numbers"),
    "bad.toml": ("positions = [", "not valid TOML"),
    "other.cfg": ("a = 1;", "general.mics"),
    "map.cfg": (odas(channels="1, 2"), "needs 4 different channels"),
    "include.cfg": ('@include "odas.cfg"', "@include"),
    "other.xml": ("<a/>", "<pos"),
    "entity.xml": (acoular('<!DOCTYPE a [<!ENTITY e "0.1">]>'), "entities"),
    "objects.npy": (npy(SQUARE.astype(object)), "plain numbers"),
    "pickle.npy": (pickle.dumps(SQUARE), "plain numbers"),
    "complex.npy": (npy(SQUARE * 1j), "real numbers"),
    "square.npy": (npy(np.arange(9).reshape(3, 3) / 100), "rows or the columns"),
    "two.mat": (mat(mics=SQUARE, sources=SQUARE), "mics and sources could each"),
    "none.mat": (mat(audio=np.zeros((100, 4))), r"audio \(100 x 4"),
    "type.mat": (damaged_mat(176, 0), "a whole MATLAB file"),
    "flags.mat": (damaged_mat(145, 8), "a whole MATLAB file"),
    "hdf.mat": (b"MATLAB 7.3".ljust(124) + b"\0\2IM", "-v7"),
    "sheet.xlsx": ("", "save it as one of.*csv"),
    "huge.npy": (npy(np.zeros((50000, 3))), "too large"),
    "packed.mat": (mat(mics=np.zeros((500000, 3))), "2 to 64"),
    "crowd.json": (json.dumps({"positions": [[0, 0]] * 10000}), "2 to 64"),
    "crowd.csv": ("0,0\n" * 2000, "2 to 64"),
    "long.csv": ("0,0\n" * 10000, "2000 lines"),
    "digits.csv": ("1" * 60000, "no positions"),
    **{f"huge.{kind}": (" " * 70000, "64 kB") for kind in ("csv", "cfg", "xml", "toml")},
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_within_a_second_with_its_name_and_the_cause(name, load):
    contents, words = BAD[name]
    start = time.process_time()
    with pytest.raises(RtbeamError, match=f"{name}.*{words}"):
        load(name, contents)
    assert time.process_time() - start < 1


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_damaged_file_gives_an_array_or_a_message(name, load, data):
    whole = FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
    start = data.draw(st.integers(0, len(whole)))
    end = data.draw(st.integers(start, len(whole)))
    patch = data.draw(st.binary(max_size=3) | st.text('09e.,;-"#x \n', max_size=5).map(str.encode))
    with suppress(RtbeamError):
        assert 0 < load(name, whole[:start] + patch + whole[end:]).aperture < 7


def test_channels_in_an_xml_attribute_are_used_or_asked_about(tmp_path):
    text = '<a><pos x="0" y="0" {0}="2"/><pos x="0.1" y="0" {0}="1"/></a>'
    (path := tmp_path / "a.xml").write_text(text.format("Channel"))
    assert array.load(path).channels == (2, 1)
    path.write_text(text.format("input"))
    with pytest.raises(RtbeamError, match='"input" has 2, 1, which could be the channels'):
        array.load(path)
