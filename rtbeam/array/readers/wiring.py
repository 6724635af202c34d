"""The channel of each microphone, from whatever a file lists beside the positions."""

import re
from collections.abc import Iterable, Sequence

from rtbeam.errors import RtbeamError

MAX_CHANNEL = 64  # or twice the microphones; larger numbers are angles or serial numbers
_HEADING = re.compile(r"(?:channel|chan|ch)(?: (?:no|nr|number|id|index))?")
_NUMBERED = re.compile(r"(?:\D*[^\d.,-]|\D*[^\W\d]-)?(\d{1,9})(?:[.,]0+)?\D*")


def channel_map(columns: Iterable[tuple[str, str, Sequence[str]]]) -> list[int] | None:
    """Return the channels from each column's place in words, its heading and its cells.

    A column headed "channel" settles them. Without one, no column that could be them is ignored.
    """
    listed = list(columns)
    named = [column for column in listed if _HEADING.fullmatch(column[1])]
    if named[1:]:
        raise RtbeamError(f"{named[0][0]} and {named[1][0]} both give channels; keep one")
    for place, _, cells in named:
        if len(channels := _numbers(cells)) < len(cells):
            raise RtbeamError(f"{place} needs a whole number for each microphone")
        return None if counts(cells) else [channel + (0 in channels) for channel in channels]
    for place, _, cells in listed:
        most = max(MAX_CHANNEL, 2 * len(cells))
        if (could_be_channels(cells, most) and not counts(cells)) or _is_shuffled(cells, most):
            raise RtbeamError(
                f"{place} has {', '.join(cells):.40}, which could be the channels; if it is, name "
                'it "channel", and if not, remove it and list the microphones in channel order'
            )
    return None


def could_be_channels(cells: Sequence[str], most: int) -> bool:
    """Tell whether most cells hold a whole number, such as 3 or "ADC 3", and none repeats."""
    numbers = _numbers(cells)
    return len(cells) / 2 < len(numbers) == len(set(numbers)) and max(numbers) <= most


def _is_shuffled(cells: Sequence[str], most: int) -> bool:
    """Tell whether codes like I2S_3, 2L or C mostly differ, and are out of their own order."""
    codes = [cell for cell in cells if re.fullmatch(r"[A-H]|(?!-)[^.,]*\d[^.,]*", cell)]
    keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(9), code) for code in codes]
    is_small = all(int(n) <= most for code in codes for n in re.findall(r"\d+", code)[-1:])
    return is_small and len(set(codes)) > len([*filter(None, cells)]) / 2 and keys != sorted(keys)


def counts(cells: Sequence[str]) -> bool:
    """Tell whether the cells only count the rows, from 0 or from 1."""
    return any(_numbers(cells) == list(range(start, start + len(cells))) for start in (0, 1))


def _numbers(cells: Sequence[str]) -> list[int]:
    return [int(match[1]) for match in map(_NUMBERED.fullmatch, cells) if match]
