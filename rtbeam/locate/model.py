"""A trained localiser's file, as ONNX or npz. Both forms carry the same description."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from rtbeam.archives import MAX_BYTES, open_archive
from rtbeam.array.geometry import MAX_MICROPHONES
from rtbeam.axes import Real
from rtbeam.documents import Document, read_limited
from rtbeam.errors import RtbeamError
from rtbeam.locate import mlp
from rtbeam_models import LOCALISERS

KEY = "rtbeam_localiser"
"""Holds the description, as JSON: in ONNX's metadata, or as an entry of the npz."""

Mic = Annotated[int, Field(ge=0, lt=MAX_MICROPHONES)]


class Description(Document):
    network: Literal["real", "complex"]
    array: str
    positions: list[tuple[float, float, float]] = Field(min_length=2)
    facing: tuple[float, float, float] | None
    """The side on which the output's directions lie."""
    speed_of_sound: float = Field(gt=0)
    rate: int
    """Of the training audio. The features are fixed in hertz, so it runs at any rate."""
    pairs: list[tuple[Mic, Mic]] = Field(min_length=1, max_length=2016)
    band_edges: list[Annotated[float, Field(ge=100, le=8000)]] = Field(min_length=2, max_length=257)
    grid_degrees: float = Field(ge=1, le=30)
    training: dict[str, Any]


@dataclass(frozen=True)
class Model:
    description: Description
    run: Callable[[Real], Real]
    """Maps features (step, band, 2, pair) to (step, direction)."""
    file: Path


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(LOCALISERS.glob("*.onnx"))}


def read_model(path: Path) -> Model:
    text, run = (_read_npz if path.suffix.lower() == ".npz" else _read_onnx)(path)
    try:
        return Model(Description.parse(json.loads(text), path), run, path)
    except ValueError:
        raise RtbeamError(f"{path} is damaged: its description is not JSON") from None


def _read_npz(path: Path) -> tuple[str, Callable[[Real], Real]]:
    with open_archive(path, "localiser", [KEY, "basis", "weights_0"]) as stored:
        count = sum(key.startswith("weights_") for key in stored)
        layers = [(stored[f"weights_{n}"], stored[f"bias_{n}"]) for n in range(count)]
        if is_complex := layers[0][0].ndim == 3:
            layers = [(mlp.as_real(weights), bias) for weights, bias in layers]
        basis = mlp.real_basis(stored["basis"])
        return str(stored[KEY]), partial(
            mlp.presence, basis=basis, layers=layers, is_complex=is_complex
        )


def _read_onnx(path: Path) -> tuple[str, Callable[[Real], Real]]:
    contents = read_limited(path, MAX_BYTES)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is on by default, and read on the first import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # a pool would spin on a core
    options.log_severity_level = 4
    if KEY.encode() not in contents:
        raise RtbeamError(f"{path} is not a localiser from `rtbeam train`, or it is cut short")
    try:
        session = onnxruntime.InferenceSession(contents, options, ["CPUExecutionProvider"])
        text = session.get_modelmeta().custom_metadata_map[KEY]
    except Exception as error:  # onnxruntime's errors share no other base
        raise RtbeamError(f"{path} is damaged or cut short: {str(error).splitlines()[0]}") from None
    return text, lambda features: np.asarray(session.run(None, {"features": features})[0])
