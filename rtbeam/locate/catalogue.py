"""Finding the localiser that a user names."""

from pathlib import Path
from typing import TypeAlias

from rtbeam.array import MicArray
from rtbeam.documents import is_name
from rtbeam.errors import unknown
from rtbeam.locate.learned import LearnedLocaliser
from rtbeam.locate.model import read_model, shipped_models
from rtbeam.locate.scan import Localiser
from rtbeam.locate.srp import SrpPhat
from rtbeam.stft import Framing

DEFAULT_LOCALISER = "srp-phat"

LocaliserKind: TypeAlias = str | Path
"""A name from `localiser_names`, or the file of a trained one."""


def localiser_names() -> list[str]:
    return [DEFAULT_LOCALISER, *shipped_models()]


def make_localiser(
    kind: LocaliserKind, array: MicArray, framing: Framing, speed: float
) -> Localiser:
    if kind == DEFAULT_LOCALISER:
        return SrpPhat(array, framing, speed)
    if is_name(kind) and kind not in shipped_models():
        raise unknown("localiser", str(kind), [*localiser_names(), "an .onnx or .npz file"])
    path = shipped_models().get(str(kind), Path(kind))
    return LearnedLocaliser(read_model(path), array, framing, speed)
