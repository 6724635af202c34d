import shutil
import tomllib

import numpy as np
import pytest
import soundfile

from rtbeam import array
from rtbeam.errors import RtbeamError
from rtbeam.scene import SceneSource, edits, load_scene, shipped_scenes
from rtbeam.scene.saving import detached, save_scene


def places(scene):
    return np.vstack([emitter.route.points for emitter in scene.emitters])


def opening(scene):
    blocks = SceneSource(scene).blocks()
    return np.concatenate([next(blocks) for _ in range(8)])


def test_sources_stay_when_the_array_moves_and_walls_stop_both():
    demo = load_scene("demo")
    moved = edits.move_array(demo, [0, 9, 0])
    np.testing.assert_allclose(places(moved), places(demo), atol=1e-3)
    assert (moved.centre + moved.array.centred)[:, 1].max() == pytest.approx(4.9, abs=1e-3)
    walk = edits.move_source(demo, 2, [9, 0, 0]).emitters[2].route.points
    np.testing.assert_allclose(walk[:, 0], [3.8, 5.9])
    assert places(edits.set_room(demo, {"size": [2, 2, 2]})).max() == 1.9


def test_a_path_has_an_even_speed_and_follows_the_times_of_its_source():
    scene = edits.set_path(load_scene("demo"), 1, [[1, 1], [1, 1], [2, 1], [2, 3]])
    np.testing.assert_allclose(scene.emitters[1].route.times, [5, 7.5, 12.5])
    later = edits.set_source(scene, 1, start=2, end=None)
    np.testing.assert_allclose(later.emitters[1].route.times, [2, 8, 20])


def test_new_talkers_differ_in_voice_and_in_what_a_line_hears():
    scene = edits.set_array(load_scene("fan"), "linear:2,0.1")
    for _ in scene.emitters:
        scene = edits.remove_source(scene, 0)
    for _ in range(3):
        scene = edits.add_source(scene, "talker")
    rays = places(scene) - scene.centre
    angles = np.degrees(np.arccos(rays[:, 0] / np.linalg.norm(rays, axis=1)))
    assert np.diff(np.sort(angles)).min() > 45
    assert len({table.sound for table in scene.spec.source}) == 3


@pytest.mark.parametrize("name", shipped_scenes())
def test_a_shipped_scene_sounds_the_same_when_saved_elsewhere(tmp_path, name):
    save_scene(load_scene(name), tmp_path / "mine.toml")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.toml"]
    np.testing.assert_array_equal(
        opening(load_scene(tmp_path / "mine.toml")), opening(load_scene(name))
    )


def test_temporary_files_are_copied_beside_a_saved_scene_over_nothing(tmp_path):
    fleeting, folder = tmp_path / "fleeting", tmp_path / "kept"
    fleeting.mkdir(), folder.mkdir()
    soundfile.write(fleeting / "hum.wav", np.sin(np.arange(8000)), 16000)
    (fleeting / "mics.json").write_text(array.to_json(array.linear(3, 0.04)))
    (folder / "a-mics.json").write_text("another")
    scene = edits.add_source(detached(load_scene("demo")), fleeting / "hum.wav")
    scene = edits.set_array(scene, str(fleeting / "mics.json"))
    save_scene(scene, folder / "a.toml")
    save_scene(scene, folder / "a.toml")
    expected = opening(scene)
    shutil.rmtree(fleeting)
    moved = folder.rename(tmp_path / "moved")
    assert {p.name for p in moved.iterdir()} == {
        "a.toml",
        "a-hum.wav",
        "a-mics.json",
        "a-mics-2.json",
    }
    assert (moved / "a-mics.json").read_text() == "another"
    assert tomllib.loads((moved / "a.toml").read_text())["format_version"] == 1
    np.testing.assert_array_equal(opening(load_scene(moved / "a.toml")), expected)


def test_an_array_that_replaced_the_scenes_own_is_saved_with_it(tmp_path):
    scene = load_scene("demo", array.MicArray(np.eye(3) / 20, "mine"))
    save_scene(scene, tmp_path / "a.toml")
    np.testing.assert_allclose(opening(load_scene(tmp_path / "a.toml")), opening(scene), atol=1e-6)


def test_the_unit_of_a_geometry_file_is_saved_and_leaves_with_that_file(tmp_path):
    (tmp_path / "mics.csv").write_text("x,y\n0,0\n40,0\n")
    save_scene(
        load_scene("demo", array.load(tmp_path / "mics.csv", unit="mm")), tmp_path / "a.toml"
    )
    scene = load_scene(tmp_path / "a.toml")
    assert (scene.spec.array.unit, scene.array.aperture) == ("mm", pytest.approx(0.04))
    assert edits.set_array(scene, "ring4").spec.array.unit is None
    assert detached(load_scene(scene, array.load("ring4"))).spec.array.unit is None


def test_a_shipped_scene_is_never_written_over(tmp_path, monkeypatch):
    monkeypatch.setattr("rtbeam.scene.saving.SCENES", tmp_path)
    with pytest.raises(RtbeamError, match="own scenes"):
        save_scene(load_scene("demo"), tmp_path / "demo.toml")
