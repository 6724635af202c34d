"""What a geometry file says in words, where its format's own reader does not look."""

import re

from rtbeam.array.readers.text import decode

_COMMENTS = {
    ".toml": r"#.*",
    ".cfg": r"(?:#|//).*|/\*[\s\S]*?\*/",
    ".xml": r"<!--[\s\S]*?-->",
    # In a table any line may be a title or a note.
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".xyz"], r"[^\r\n]+"),
}


def comments(suffix: str, contents: bytes) -> list[str]:
    """Return the lines of the file's comments."""
    found = re.findall(_COMMENTS[suffix], decode(contents)) if suffix in _COMMENTS else []
    return "\n".join(found).splitlines()
