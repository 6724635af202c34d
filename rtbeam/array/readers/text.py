"""The text of a geometry file."""

import json

from rtbeam.errors import RtbeamError

# Twice an ODAS file for 64 microphones, and little enough to parse in well under a second.
MAX_TEXT_BYTES = 64 << 10


def check_length(contents: bytes) -> bytes:
    if len(contents) > MAX_TEXT_BYTES:
        raise RtbeamError(f"it is over {MAX_TEXT_BYTES >> 10} kB, too large for a file of its kind")
    return contents


def decode(contents: bytes) -> str:
    """Return the text. Bytes of a legacy code page can spoil only labels and comments."""
    return check_length(contents).decode(json.detect_encoding(contents), errors="replace")
