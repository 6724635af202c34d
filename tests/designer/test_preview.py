"""Quick curves, live curves and spec files, on which the app's Design page stands."""

from pathlib import Path

import numpy as np
import pytest

from rtbeam import array as arrays
from rtbeam.errors import RtbeamError
from rtbeam_designer.filters.methods import Training, design
from rtbeam_designer.filters.problem import load_problem, shipped_specs
from rtbeam_designer.preview import Curves, as_it_stands, preview
from rtbeam_designer.spec import Spec
from rtbeam_designer.spec_file import read_keys, write_spec


def spec_of(**keys: object) -> Spec:
    return Spec.parse(keys, "the test's spec")


def test_a_broadside_line_at_half_a_wavelength_has_the_textbook_figures() -> None:
    line = {"kind": "linear", "microphones": 16, "length": 15 * 343 / 4000}
    curves = preview(spec_of(look=90, array=line, band={"low": 2000, "high": 2000})).curves
    assert curves.directivity == pytest.approx(10 * np.log10(16), abs=0.01)
    assert curves.wng == pytest.approx(10 * np.log10(16), abs=0.01)
    assert curves.beamwidth(2000) == pytest.approx(np.degrees(0.886 * 2 / 16), abs=0.1)


def test_a_rough_preview_is_exact_at_its_frequency_and_close_over_the_band() -> None:
    spec = spec_of(array={"kind": "disc", "microphones": 64, "radius": 0.1})
    rough, full = preview(spec, rough_at=3000).curves, preview(spec).curves
    assert rough.pattern_at(3000) == pytest.approx(full.pattern_at(3000)[::3], abs=1e-3)
    assert rough.mean_directivity == pytest.approx(full.mean_directivity, abs=0.1)


def test_the_design_of_a_preview_has_its_curves_and_all_the_looks() -> None:
    spec = Spec.read_toml(shipped_specs()["bank8"])
    whole = as_it_stands(spec).design
    assert len(whole.looks) == 24
    assert Curves.of(whole).directivity == pytest.approx(preview(spec).curves.directivity)


def test_a_goal_out_of_reach_is_a_remark_beside_the_curves() -> None:
    pair = {"kind": "linear", "microphones": 2, "length": 0.01}
    shown = preview(spec_of(array=pair, goal={"directivity_db": 9}))
    assert "out of reach" in "".join(shown.remarks or [])
    assert shown.curves.directivity.max() == pytest.approx(6, abs=0.05)


@pytest.mark.parametrize("method", ["exact", "pso", "gonfb"])
def test_watching_a_search_does_not_change_it(method: str) -> None:
    if method == "gonfb":
        pytest.importorskip("torch")
    line = {"kind": "linear", "microphones": 3, "length": 0.05}
    spec, seen = spec_of(array=line, band={"low": 1000, "high": 3000, "step": 1000}), []
    short = Training(steps=60)
    watched = design(spec, method, training=short, watch=lambda _, so_far: seen.append(so_far))
    assert seen[-1].positions == pytest.approx(watched.solution.positions, abs=1e-4)
    unwatched = design(spec, method, training=short)
    assert np.array_equal(watched.solution.weights, unwatched.solution.weights)


@pytest.mark.parametrize("name", shipped_specs())
def test_a_written_spec_reads_back_the_same(name: str, tmp_path: Path) -> None:
    write_spec(spec := Spec.read_toml(shipped_specs()[name]), tmp_path / "copy.toml")
    assert Spec.read_toml(tmp_path / "copy.toml") == spec


def test_a_spec_saved_elsewhere_still_finds_its_geometry(tmp_path: Path) -> None:
    (tmp_path / "ring.json").write_text(arrays.to_json(arrays.circular(5, 0.03)))
    (tmp_path / "a.toml").write_text('[array]\nkind = "fixed"\nfile = "ring.json"')
    spec = spec_of(**read_keys(tmp_path / "a.toml"))
    write_spec(spec, tmp_path / "other" / "b.toml")
    write_spec(spec, tmp_path / "c.toml")
    assert load_problem(tmp_path / "other" / "b.toml").layout.count == 5
    assert Spec.read_toml(tmp_path / "c.toml").array.file == "ring.json"


def test_positions_move_a_presets_microphones_and_keep_its_wiring() -> None:
    preset = arrays.load("respeaker-usb")
    table = {"kind": "fixed", "file": "respeaker-usb", "positions": (2 * preset.positions).tolist()}
    made = design(spec_of(array=table)).array
    assert made.aperture == pytest.approx(2 * preset.aperture)
    assert made.wiring == preset.wiring == "2-5 of 6"
    with pytest.raises(RtbeamError, match='has 4 microphones, and "positions" has 3'):
        design(spec_of(array=table | {"positions": table["positions"][:3]}))
