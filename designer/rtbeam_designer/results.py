"""The papers' results, as tables and as files."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from rtbeam.outputs import write_together


def write_results(folder: Path, text: str, numbers: object, pictures: dict[str, bytes]) -> None:
    tables = {"results.md": text.encode(), "results.json": json.dumps(numbers).encode()}
    write_together(folder, pictures | tables)


def markdown_table(rows: Iterable[dict[str, object]]) -> str:
    table = list(rows)
    lines: list[Sequence[object]] = [
        list(table[0]),
        ["---"] * len(table[0]),
        *(list(row.values()) for row in table),
    ]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
