"""Running source, pipeline and sinks in real time, in a terminal or away from the window."""

from rtbeam.live.session import Session
from rtbeam.live.setup import Setup

__all__ = ["Session", "Setup"]
