"""Geometry formats other than JSON. Each reader turns bytes into the keys of a geometry file."""

from collections.abc import Callable
from typing import Any

from rtbeam.array.readers.acoular import read_acoular
from rtbeam.array.readers.matrices import read_mat, read_npy
from rtbeam.array.readers.odas import read_odas
from rtbeam.array.readers.table import read_table
from rtbeam.array.readers.toml import read_toml

READERS: dict[str, Callable[[bytes], dict[str, Any]]] = {
    ".toml": read_toml,
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".xyz"], read_table),
    ".cfg": read_odas,
    ".xml": read_acoular,
    ".mat": read_mat,
    ".npy": read_npy,
}
