"""The JSON geometry file."""

import json
from pathlib import Path

from rtbeam.array.geometry import MicArray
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


def read_json(path: Path) -> MicArray:
    fields = GeometryFile.read_json(path).model_dump(exclude={"format_version"})
    fields["name"] = fields["name"] or path.stem
    try:
        return MicArray(**fields, file=path)
    except RtbeamError as error:
        raise RtbeamError(f"{path}: {error}") from None


def to_json(array: MicArray) -> str:
    """Return the geometry file of an array, with a line for each key and each microphone."""
    fields = {key: getattr(array, key, GeometryFile.NEWEST) for key in GeometryFile.model_fields}
    rows = (array.positions.round(9) + 0.0).tolist()
    texts = {key: json.dumps(value) for key, value in (fields | {"positions": 0}).items() if value}
    texts["positions"] = "[\n" + ",\n".join(f"    {row}" for row in rows) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in texts.items()) + "\n}"
