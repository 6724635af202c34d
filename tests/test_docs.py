"""The manual's examples work as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from rtbeam import array, offline
from rtbeam_designer.filters.methods import design

ROOT = Path(__file__).parents[1]


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_python_examples_run(tmp_path):
    for code in examples("docs/python.md", "python") + examples("docs/design.md", "python"):
        (tmp_path / "example.py").write_text(code)
        result = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True)
        assert (result.returncode, result.stderr) == (0, b"")
        assert result.stdout


def test_the_example_scene_holds_what_it_says(tmp_path):
    (tmp_path / "scene.toml").write_text(examples("docs/scenes.md", "toml")[0])
    offline.simulate(tmp_path / "scene.toml", tmp_path / "scene.wav")
    assert offline.locate(tmp_path / "scene.wav", "respeaker-usb")[0].azimuth == pytest.approx(
        60, abs=5
    )


def test_the_example_spec_is_met(tmp_path):
    (tmp_path / "bar.toml").write_text(examples("docs/design.md", "toml")[0])
    assert design(tmp_path / "bar.toml").status == "met"


def test_the_example_geometry_loads_and_every_preset_is_listed(tmp_path):
    (tmp_path / "bar.json").write_text(examples("docs/arrays.md", "json")[0])
    assert array.load(tmp_path / "bar.json").wiring == "2-4"
    assert all(f"`{name}`" in (ROOT / "docs/arrays.md").read_text() for name in array.PRESETS)
