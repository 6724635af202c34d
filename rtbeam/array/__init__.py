"""Microphone arrays: any geometry, parametric shapes, hardware presets and files."""

from rtbeam.array.catalogue import load
from rtbeam.array.channels import format_channels, parse_channels
from rtbeam.array.files import to_json
from rtbeam.array.geometry import MicArray
from rtbeam.array.presets import PRESETS
from rtbeam.array.shapes import circular, concentric, grid, linear, sphere, tetrahedron

__all__ = [
    "PRESETS",
    "MicArray",
    "circular",
    "concentric",
    "format_channels",
    "grid",
    "linear",
    "load",
    "parse_channels",
    "sphere",
    "tetrahedron",
    "to_json",
]
