import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtbeam import array
from rtbeam.errors import RtbeamError

TRIANGLE = [[-0.0325, 0, 0], [0, 0.04, 0], [0.0325, 0.01, 0]]
ROWS = "-32.5,0\n0,40\n32.5,10\n"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "mics.csv"

    def load(text, encoding="utf-8", unit=None):
        path.write_bytes(text.encode(encoding))
        return array.load(path, unit=unit)

    return load


SAVED = {
    "bare": "-0.0325,0,0\n0,0.04,0\n0.0325,0.01,0",
    "spaces": "  -0.0325   0\n\t0 0.04  # 2 of 3\n0.0325\t0.01\n",
    "spaces and decimal commas": "-0,0325 0\n0 0,04\n0,0325 0,01\n",
    "savetxt": "# y_mm x_mm\n0.0e+00 -3.25e+01\n4.0e+01 0.0e+00\n1.0e+01 3.25e+01\n",
    "spreadsheet": "Array;;\r\n;;\r\nMic;X (mm);Y (mm)\r\n1;-32,5;0\r\n2;0;40\r\n3;32,5;10\r\n;;",
    "quoted": 'x [cm],y [cm]\n"\u22123,25",0\n0,4\n"3,25",1\n',
    "numbers in the title": "Board 2 rev 3\nx (mm) y (mm)\n" + ROWS.replace(",", " "),
    "names": "Mic 1\t-0.0325\t0\nMic 2\t0\t0.04\nMic 3\t0.0325\t0.01\n",
    "index": "1 -0.0325 0 0\n2 0 0.04 0\n3 0.0325 0.01 0\n",
    "index without a heading": 'x y\n"1" -0.0325 0\n"2" 0 0.04\n"3" 0.0325 0.01\n',
    "hash as a heading": "#,x/mm,y/mm\n1,-32.5,0\n2,0,40\n3,32.5,10\n",
    "other columns": "gain,pos_y,pos_x,unit\n1,0,-32.5,mm\n2,40,0,mm\n2,10,32.5,mm\n",
    "unit line": "# Units: millimetres\n" + ROWS,
    "unit row": "x,y\nmm,mm\n" + ROWS,
    "unit in the cells": "-32.5 mm,0\n0,40 mm\n32.5mm,10mm\n",
    "footer": "x in mm,y in mm\n" + ROWS + "\nMeasured with a ruler\n",
    "a row for each axis": "mic,1,2,3\nx (mm),-32.5,0,32.5\ny (mm),0,40,10\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it_gives_the_same_array(name, load):
    mics = load(SAVED[name])
    np.testing.assert_allclose(mics.positions, TRIANGLE, atol=1e-12)
    assert mics.channels is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_does_not_matter(encoding, load):
    mics = load("x;y;Name\n0;0;Tür\n0,1;0;Süd\n", encoding)
    assert mics.positions.tolist() == [[0, 0, 0], [0.1, 0, 0]]


def test_two_long_rows_are_x_and_y(load):
    mics = load("0.0 0.1 0.2 0.3\n0.0 0.0 0.0 0.1\n")
    assert mics.positions.tolist() == [[0, 0, 0], [0.1, 0, 0], [0.2, 0, 0], [0.3, 0.1, 0]]


@pytest.mark.parametrize(
    ("listed", "channels"), [("423", (4, 2, 3)), ("201", (3, 1, 2)), ("012", None)]
)
def test_a_channel_column_wires_the_microphones(listed, channels, load):
    rows = "".join(f"{c},{row}\n" for c, row in zip(listed, ROWS.split(), strict=True))
    assert load("Channel,x,y\n" + rows, unit="mm").channels == channels


def wired(layout, numbers):
    """Return a table in which `layout` gives the header and, after a bar, each row."""
    header, _, row = layout.partition("|")
    places = [line.split(",") for line in ROWS.split()]
    return header + "".join(
        f"\n{row}".format(*p, n=n) for p, n in zip(places, numbers, strict=True)
    )


UNEXPLAINED = [
    "x,y,ADC channel|{},{},{n}",
    "Kanal;x;y|{n};{};{}",
    "x y Input|{} {} ADC-{n}",
    "mic,x,y|M{n},{},{}",
    "x,y,Eingang,note|{},{},{n}.0,ok",
    ",x,y|{n},{},{}",
    "|{n} {} {} 0",
    "|{} {}  # ch {n}",
]


@pytest.mark.parametrize("layout", UNEXPLAINED)
def test_numbers_that_could_be_the_channels_are_asked_about_unless_they_count_rows(layout, load):
    for numbers in "312", "234", "021":
        with pytest.raises(RtbeamError, match="could be the channels"):
            load(wired(layout, numbers), unit="mm")
    for numbers in "123", "012":
        mics = load(wired(layout, numbers), unit="mm")
        np.testing.assert_allclose(mics.positions, TRIANGLE, atol=1e-12)
        assert mics.channels is None


@pytest.mark.parametrize("codes", ["I2S_3 I2S_1 I2S_2", "2L 1L 1R", "C A B", "3 1 3", "3  1"])
def test_so_are_codes_that_are_out_of_their_order(codes, load):
    with pytest.raises(RtbeamError, match="could be the channels"):
        load(wired("x,y,Input|{},{},{n}", codes.split(" ")), unit="mm")


@pytest.mark.parametrize("cells", ["1L 1R 2L", "A B C", "FR FL C", "0 120 240", "0.5 -1.5 0.25"])
def test_names_angles_and_gains_are_not(cells, load):
    assert load(wired("x,y,other|{},{},{n}", cells.split()), unit="mm").channels is None


@pytest.mark.parametrize("layout", ["|{},{},{n}", "|{n},{},{}"])
def test_channels_without_a_heading_are_not_taken_for_an_axis(layout, load):
    with pytest.raises(RtbeamError, match="could be an axis, an index or the channels"):
        load(wired(layout, "312"), unit="mm")


def test_a_channel_column_explains_the_other_numbers(load):
    assert load("mic,x,y,ch\n2,0,0,4\n1,0.1,0,2\n").channels == (4, 2)


def test_a_turned_table_keeps_its_row_of_channels(load):
    axes = "x,0,0.1,0.2\ny,0,0,0.1\n"
    assert load(axes + "channel,3,1,2").channels == (3, 1, 2)
    with pytest.raises(RtbeamError, match="could be the channels"):
        load("Input,in3,in1,in2\n" + axes)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n", "no positions"),
        ("x,y,z\n0,0,0\n0.1,,0\n0.2,0,0", "line 3 has nothing in column 2"),
        ("x,y\nO.1,0\n0,0\n0.2,0", 'line 2 has "O.1"'),
        ("O.1,0\n0,0\n0.2,0", "line 1 is not a whole position"),
        ("0,0,0\n0.1,0\n0.2,0,0", "line 2 does not have its numbers in the same columns"),
        ("x,y\n0,0\n0,05,0", "line 3 has more values.*decimal commas"),
        ("1,0.1,0\n2,0,0.1\n3,0,0", "column 1 could be an axis, an index"),
        ("#DIV/0!,0,0\n0.1,0,0\n0.2,0,0", "same columns as line 1"),
        ("left,0.1,\nmid,0,0\nright,0.2,0", "line 1 is not a whole position"),
        ("name,x,y\na,0,0\nfront left,,\nb,0.1,0", "line 3 has nothing"),
        ("0 0 0 2\n0.1 0 0 1\n0.2 0 0 4\n0.3 0 0 3", "column 4 has 2, 1, 4, 3"),
        ("x,y,channel\n0,0,\n0.1,0,", "column 3.* needs a whole number"),
        ("0,1,2\n0.1,0,0\n0.2,0,0", "columns' numbers"),
        ("radius,azimuth\n0.1,0\n0.1,1.57", "headings radius, azimuth"),
        ("# r theta\n0.1 0\n0.1 1.57", "headings r, theta"),
        ("x (ft),y (ft)\n0,0\n0.1,0", "in m, cm, mm or in"),
        ("x,y,height\n0,0,0\n0.1,0,0.1", 'column "height"'),
        ("x,y,x\n0,0,0\n0.1,0,0.1", "keep one x"),
        ("x (mm),y (cm)\n" + ROWS, "mixes cm and mm"),
        ("x (mm);y (mm)\n0;0\n600;0\n1.200;0", "line 4 has 1.200.*thousands"),
        ("mic,x,y\nM2,0,0\nM1,0.1,0", "M2, M1, which could be the channels"),
        ("type,id,x,y\nspeaker,1,0,0\narray,1,0.1,0", "line 3 repeats.*not one array"),
        ("name,x,y\na,0,0\nb,0.1,0.1\nc,0.1,0\nTotal,0.2,0.1", "line 5 sums up"),
    ],
    ids=range(23),
)
def test_a_doubtful_table_is_refused_with_the_cause(text, words, load):
    with pytest.raises(RtbeamError, match=f"mics.csv.*{words}"):
        load(text)


@given(
    tenths=st.lists(st.tuples(*[st.integers(-999, 999)] * 3), min_size=2, max_size=9),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    order=st.permutations(range(3)),
    label=st.sampled_from(["", "{}", "M{}"]),
    title=st.sampled_from(["", "Ring 2, 3 May", "# x points ahead, y to the left"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
)
def test_any_mix_of_habits_gives_the_same_array(load, tenths, marks, order, label, title, newline):
    points = np.array(tenths) / 10 + np.arange(len(tenths))[:, None] * [201, 0, 0]
    rows = [["mic"] * bool(label) + [f"{'XYZ'[axis]} (mm)" for axis in order]]
    for number, point in enumerate(points, 1):
        values = [f"{point[axis]:g}".replace(".", marks[1]) for axis in order]
        rows.append([label.format(number)] * bool(label) + values)
    mics = load(newline.join([title, *map(marks[0].join, rows)]))
    np.testing.assert_allclose(mics.positions, points / 1000, atol=1e-9)
