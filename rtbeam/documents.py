"""Reading the small JSON and TOML files that users write, with errors in their words."""

import json
import tomllib
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from rtbeam.errors import RtbeamError, explain, unknown

MAX_BYTES = 1 << 20


class Table(BaseModel):
    """Named values, in which a misspelt key is an error and never a silent default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return data


class Document(Table):
    """A whole file. One that states no version is of version 1."""

    NEWEST: ClassVar[int] = 1
    format_version: int = 1

    @classmethod
    def read_json(cls, path: Path) -> Self:
        try:
            return cls.parse(json.loads(_contents(path)), path)
        except (ValueError, RecursionError) as error:
            raise RtbeamError(f"{path} is not valid JSON: {error}") from None

    @classmethod
    def read_toml(cls, path: Path) -> Self:
        try:
            return cls.parse(tomllib.loads(_contents(path).decode("utf-8-sig")), path)
        except (ValueError, RecursionError) as error:
            raise RtbeamError(f"{path} is not valid TOML in UTF-8: {error}") from None

    @classmethod
    def parse(cls, data: object, origin: Path | str) -> Self:
        """Check the data; an error names its origin and the first key at fault."""
        if not isinstance(data, dict):
            raise RtbeamError(f"{origin} must hold the keys {', '.join(cls.model_fields)}")
        version = data.get("format_version")
        if isinstance(version, int) and version > cls.NEWEST:
            raise RtbeamError(
                f"{origin} has format version {version} and this rtbeam reads up to "
                f"{cls.NEWEST}; upgrade rtbeam"
            )
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise RtbeamError(f"{origin}: {_describe(error.errors()[0])}") from None


def _contents(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RtbeamError(explain(error)) from None
    if len(contents) > MAX_BYTES:
        raise RtbeamError(f"{path} is over {MAX_BYTES >> 20} MB, too large to be a description")
    return contents


def _describe(fault: ErrorDetails) -> str:
    place = ", ".join(f"entry {key + 1}" if isinstance(key, int) else key for key in fault["loc"])
    if fault["type"] == "missing":
        return f"{place} is missing"
    cause = fault["msg"].removeprefix("Value error, ")
    if isinstance(fault["input"], str | int | float):
        cause += f" (it is {fault['input']!r:.40})"
    return f"{place}: {cause}" if place else cause
