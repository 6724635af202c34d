"""The JSON geometry file."""

import json
from pathlib import Path
from typing import Any

from rtbeam.array.geometry import MicArray
from rtbeam.design import Design
from rtbeam.documents import Document
from rtbeam.errors import RtbeamError


class GeometryFile(Document):
    name: str = ""
    description: str = ""
    positions: list[tuple[float, float, float]]
    channels: tuple[int, ...] | None = None
    stream_channels: int | None = None
    rate: int | None = None
    front: tuple[float, float, float] | None = None
    gains_db: tuple[float, ...] | None = None
    delays: tuple[float, ...] | None = None
    inverted: tuple[int, ...] | None = None


def read_json(path: Path) -> MicArray:
    return _array(GeometryFile.read_json(path), path)


def of_design(design: Design) -> MicArray:
    """Return a design's array, whose default beam is that design."""
    keys = design.array | {"positions": design.positions.tolist()}
    return _array(GeometryFile.parse(keys, design.name), design.file, design)


def describe(array: MicArray) -> dict[str, Any]:
    """Return the keys of an array's geometry file, other than the positions."""
    keys = (key for key in GeometryFile.model_fields if key != "positions")
    return {key: value for key in keys if (value := getattr(array, key, GeometryFile.NEWEST))}


def to_json(array: MicArray) -> str:
    """Return the geometry file of an array, with a line for each key and each microphone."""
    rows = (array.positions.round(9) + 0.0).tolist()
    texts = {key: json.dumps(value) for key, value in describe(array).items()}
    texts["positions"] = "[\n" + ",\n".join(f"    {row}" for row in rows) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in texts.items()) + "\n}"


def _array(keys: GeometryFile, path: Path | None, design: Design | None = None) -> MicArray:
    fields = keys.model_dump(exclude={"format_version"})
    fields["name"] = fields["name"] or (path.stem if path else "array")
    try:
        return MicArray(**fields, file=path, design=design)
    except RtbeamError as error:
        raise RtbeamError(f"{path}: {error}") from None
