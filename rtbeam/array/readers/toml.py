"""The geometry file's own keys, in TOML."""

import tomllib
from typing import Any

from rtbeam.array.readers.text import decode
from rtbeam.errors import RtbeamError


def read_toml(contents: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(contents))
    except (ValueError, RecursionError) as error:
        raise RtbeamError(f"it is not valid TOML: {error}") from None
