"""The files beside a live recording: its array, and the list of its gaps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from rtbeam.array import MicArray, to_json
from rtbeam.audio.microphone import Gap
from rtbeam.audio.source import Source
from rtbeam.outputs import staged


def beside(recording: Path) -> tuple[Path, Path]:
    """Return the paths of a recording's array and of its gaps."""
    return recording.with_suffix(".array.json"), recording.with_suffix(".gaps.jsonl")


def as_recorded(array: MicArray, channels: int, rate: int) -> MicArray:
    """Return the array with the channel map that holds in a stream of that many channels."""
    numbers = tuple(int(column) + 1 for column in array.columns(channels))
    return replace(array, channels=numbers, stream_channels=channels, rate=rate, any_width=False)


@contextmanager
def sidecars(
    recording: Path, source: Source, array: MicArray, gaps: Sequence[Gap], start: int = 0
) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the recording's length so far and brings both files up to date.

    `gaps` grows at its end as the source runs. Nothing is written before the first sample, and
    there is no list of gaps until there is a gap. It begins at the source's sample `start`.
    """
    array_path, gaps_path = beside(recording)
    described, file, closed, offset, listed = False, None, 0, 0, None

    def update(samples: int) -> None:
        nonlocal described, file, closed, offset, listed
        if samples and not described:
            described = True
            gaps_path.unlink(missing_ok=True)
            with staged(array_path) as draft:
                text = to_json(as_recorded(array, source.channels, source.rate))
                draft.write_text(text + "\n", encoding="utf-8")
        if not described or not gaps or gaps[-1] == listed or gaps[-1].end <= start:
            return
        file = file or stack.enter_context(gaps_path.open("wb", buffering=0))
        # The last line is written over as its gap grows, so it is true whenever the process dies.
        lines = [
            _line(gap, start, samples, source.rate) for gap in gaps[closed:] if gap.end > start
        ]
        file.seek(offset)
        file.write(b"".join(lines))
        offset += sum(map(len, lines[:-1]))
        closed, listed = len(gaps) - 1, gaps[-1]

    with ExitStack() as stack:
        yield update


def _line(gap: Gap, first: int, samples: int, rate: int) -> bytes:
    start, end = max(gap.start - first, 0) / rate, min(gap.end - first, samples) / rate
    return f'{{"start": {start:.6f}, "end": {end:.6f}, "cause": "{gap.cause}"}}\n'.encode()
