import numpy as np
import pytest
import soundfile

from rtbeam import array
from rtbeam.errors import RtbeamError
from rtbeam.scene import SceneSource, load_scene

FAN = 'seconds = 1\n[[source]]\nsound = "fan"\n'


def test_files_are_found_beside_the_scene_however_it_was_saved(tmp_path):
    (tmp_path / "mics.json").write_text(array.to_json(array.linear(3, 0.1)))
    soundfile.write(tmp_path / "dröhnen.wav", np.ones((800, 2)) / 2, 8000)
    text = 'seconds = 1\n[array]\ngeometry = "mics.json"\n'
    text += '[[source]]\nfile = "dröhnen.wav"\nazimuth = 0'
    (tmp_path / "scene.toml").write_text(text, "utf-8-sig", newline="\r\n")
    source = SceneSource(load_scene(tmp_path / "scene.toml"))
    assert {path.name for path in source.files} == {"scene.toml", "mics.json", "dröhnen.wav"}
    assert next(source.blocks()).shape == (1600, 3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seconds = ", "not valid TOML"),
        ("rate = 16000", "seconds is missing"),
        ("seconds = 1e9", "seconds"),
        ("seconds = nan", "seconds"),
        ("seconds = 1\nrate = 384000", "rate"),
        ("seconds = 1\nformat_version = 9", "upgrade"),
        ("seconds = 1\n[room]\nsize = [4, 4, 3]\nrt_60 = 1", 'room: .*did you mean "rt60"'),
        ("seconds = 1\n[room]\nsize = [4, 4, 3]\n[array]\nposition = [0, 0, 0]", "array reaches"),
        ('seconds = 1\n[array]\ngeometry = "ring9"', 'no array "ring9"'),
        ('seconds = 1\n[array]\ngeometry = "gone.json"', "gone.json"),
        ('seconds = 1\n[[source]]\nsound = "fun"\nazimuth = 0', 'did you mean "fan"'),
        ('seconds = 1\n[[source]]\nfile = "gone.wav"\nazimuth = 0', "gone.wav: No such file"),
        ('seconds = 1\narray = "ring4"', "array must be a table"),
        ('seconds = 1\n[source]\nsound = "fan"', r"\[\[source\]\]"),
        (FAN + "path = [[1, 0, 0]]", "has only 3 numbers"),
        (FAN + "azimuth = 0\nstart = 5", "starts after"),
        (FAN, 'source, entry 1: give one of "azimuth"'),
        (FAN + "position = [1, 0, 0]\ndistance = 2", 'go with "azimuth"'),
        (FAN + "azimuth = 0\nstart = 2\nend = 1", "after"),
        (FAN + "azimuth = 0\nlevel_db = 65", "level_db"),
        (FAN + "azimuth = 0\ndistance = 9\n[room]\nsize = [4, 4, 3]", "not inside the room"),
        (FAN + "path = [[1, 1, 0, 0], [1, 2, 0, 0]]", "rising order"),
        (FAN + "path = [[0, 1, 0, 0], [1, -1, 0, 0]]", "within 0.05 m"),
        (FAN + "path = [[0, 1, 0, 0], [0.001, 2, 0, 0]]", "faster"),
    ],
)
def test_a_bad_scene_is_refused_with_its_name_and_the_cause(text, words, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(RtbeamError, match=f"bad.toml.*{words}"):
        load_scene(tmp_path / "bad.toml")
