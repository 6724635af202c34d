"""How well the pipeline does in a scene, where the truth is known."""

from dataclasses import dataclass

from rtbeam.tracks import Track


@dataclass(frozen=True)
class Verdict:
    """The figures cover the last few seconds. One is None while there is nothing to measure."""

    truth: tuple[Track, ...]
    """The sources that sound now. An id is the source's place in the scene, from 1."""
    places: tuple[tuple[float, float, float], ...]
    """Of all sources, in the room's coordinates."""
    matches: dict[int, int]
    """The source that each estimated track belongs to, both by their ids."""
    error: float | None
    """The mean error in azimuth of the sources that were found, in degrees."""
    missed: float | None
    """The share of the sources' sounding time in which they were not found."""
    target: int | None
    """The source that the beam is on."""
    gain_db: float | None
    """The beam's signal-to-distortion ratio for that source, less that of one microphone."""
