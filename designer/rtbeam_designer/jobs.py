"""What the designer's long jobs share, short of torch itself."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec

from rtbeam.errors import RtbeamError


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise RtbeamError(f"the seed must be from 0 to {2**31 - 1}, not {seed}")


def require_torch() -> None:
    if not find_spec("torch"):
        raise RtbeamError("training needs torch: run pip install '.[train]' in rtbeam's folder")


def markdown_table(rows: Iterable[dict[str, object]]) -> str:
    table = list(rows)
    lines: list[Sequence[object]] = [
        list(table[0]),
        ["---"] * len(table[0]),
        *(list(row.values()) for row in table),
    ]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
