"""Tables as text, for the papers' results."""

from collections.abc import Iterable, Sequence


def markdown_table(rows: Iterable[dict[str, object]]) -> str:
    table = list(rows)
    lines: list[Sequence[object]] = [
        list(table[0]),
        ["---"] * len(table[0]),
        *(list(row.values()) for row in table),
    ]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
