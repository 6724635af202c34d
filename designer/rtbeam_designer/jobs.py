"""What the designer's long jobs share, short of torch itself."""

from importlib.util import find_spec

from rtbeam.errors import RtbeamError

NETWORKS = "real", "complex"
DEFAULT_MINUTES, MAX_MINUTES = 5.0, 600.0  # of training a localiser


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise RtbeamError(f"the seed must be from 0 to {2**31 - 1}, not {seed}")


def require_torch() -> None:
    if not find_spec("torch"):
        raise RtbeamError("training needs torch: run pip install '.[train]' in rtbeam's folder")
