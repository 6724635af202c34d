import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from scipy import signal

from designs import spec
from physics import decibels, hiss, plane_wave
from rtbeam import array
from rtbeam.errors import RtbeamError
from rtbeam_designer.filters.methods import design
from rtbeam_designer.folder import FILES, check_only_earlier_design, save
from rtbeam_designer.report import Report
from rtbeam_designer.spec import Spec
from running import process

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
NAME = '*/ #error "$\\frac$" <a&b> \\'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    case = spec("respeaker-usb", {"low": 250, "step": 125}, [[0, 0], [100, 20]])
    return save(
        Report(design(case.model_copy(update={"name": NAME}))), tmp_path_factory.mktemp("d")
    )


def test_the_npz_describes_itself_and_keeps_the_channel_map(folder):
    stored = np.load(folder / "design.npz", allow_pickle=False)
    assert (stored["format_version"], stored["weights"].shape) == (1, (2, 63, 4))
    assert stored["frequencies"][[0, -1]].tolist() == [250, 8000]
    assert json.loads(str(stored["about"]))["method"] == "exact"
    for name in folder, folder / "design.npz", folder / "geometry.json":
        assert (array.load(name).name, array.load(name).wiring) == (NAME, "2-5 of 6")
    assert sorted(path.name for path in folder.iterdir()) == sorted(FILES)
    assert "0.000 dB of mean DF to the exact optimum" in (folder / "report.txt").read_text()


def test_onnx_applies_the_npz_weights(folder):
    import onnxruntime

    spectra = np.random.default_rng(0).normal(size=(3, 4, 257, 2)).astype(np.float32)
    (beams,) = onnxruntime.InferenceSession(folder / "design.onnx").run(None, {"spectra": spectra})
    weights = np.load(folder / "design.npz")["weights"]
    expected = np.einsum("lfm,tmf->tlf", weights.conj(), (spectra @ [1, 1j])[..., 8::4])
    np.testing.assert_allclose((beams @ [1, 1j])[..., 8::4], expected, atol=1e-5)


def test_the_fir_taps_give_the_npz_weights_and_the_pipelines_beam(folder):
    taps, rate = soundfile.read(folder / "fir.wav")
    second = taps.reshape(2, 512, 4)[1]
    responses = np.fft.rfft(np.roll(second, -256, axis=0), axis=0)[8:244:4]
    weights = np.load(folder / "design.npz")["weights"][1, :59]
    assert (
        np.linalg.norm(responses - weights.conj(), axis=1) < 0.04 * np.linalg.norm(weights, axis=1)
    ).all()
    mics = array.load(folder)
    audio = sum(plane_wave(mics, hiss(1, seed=a, band=(0, 7500)), rate, a, 20) for a in (100, 230))
    filtered = signal.fftconvolve(audio, second, axes=0).sum(axis=1)[256:][:rate]
    assert decibels(filtered - process(mics, audio, steer=(100, 20))[0], filtered) < -28


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_c_header_compiles_and_holds_the_taps(folder, tmp_path):
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "fir.h"\nint main(void) {'
        "return !fwrite(rtbeam_fir, sizeof rtbeam_fir, 1, stdout) + (rtbeam_looks[1][0] != 100); }"
    )
    subprocess.run(["cc", "-Wall", "-Werror", f"-I{folder}", "main.c"], cwd=tmp_path, check=True)
    compiled = np.frombuffer(subprocess.check_output(tmp_path / "a.out"), np.float32)
    taps = soundfile.read(folder / "fir.wav", dtype="float32")[0]
    np.testing.assert_array_equal(compiled.reshape(2, 4, 512), taps.reshape(2, 512, 4).mT)


def test_csv_and_xml_hold_the_positions(folder):
    positions, root = (
        array.load("respeaker-usb").positions,
        ElementTree.parse(folder / "positions.xml").getroot(),
    )
    np.testing.assert_allclose(
        np.loadtxt(folder / "positions.csv", delimiter=",", skiprows=1), positions
    )
    np.testing.assert_allclose([[float(p.get(axis)) for axis in "xyz"] for p in root], positions)
    assert root.get("name") == NAME


def test_a_design_does_not_overwrite_the_geometry_that_it_reads(folder):
    with pytest.raises(RtbeamError, match="would overwrite the input"):
        save(Report(design(spec(str(folder / "geometry.json")))), folder)


def test_a_spec_gives_its_files_unit_and_the_report_warns_of_a_calibration(tmp_path):
    (file := tmp_path / "mics.json").write_text('{"positions": [[0, 0], [40, 0]], "inverted": [2]}')
    keys = {"array": {"kind": "fixed", "file": str(file), "unit": "mm"}, "band": {"step": 500}}
    result = design(Spec.parse(keys, "test"))
    assert result.array.aperture == pytest.approx(0.04)
    assert any("calibration" in warning for warning in Report(result).warnings)


@pytest.mark.parametrize("name", FILES)
def test_only_an_earlier_designs_own_files_may_be_replaced(name, folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    check_only_earlier_design(tmp_path)
    if name.startswith(("positions", "geometry")):  # as measured, once it is built
        (tmp_path / name).write_text((folder / name).read_text().replace("0.032", "0.033"))
    else:
        (tmp_path / name).write_text("my own")
    with pytest.raises(RtbeamError, match=f"{name} is no earlier result"):
        check_only_earlier_design(tmp_path)
    for other in set(FILES) - {name}:
        (tmp_path / other).unlink()
    with pytest.raises(RtbeamError, match=f"{name} is no earlier result"):
        check_only_earlier_design(tmp_path)
