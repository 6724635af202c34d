"""The data that ships with rtbeam."""

from pathlib import Path

SCENES = Path(__file__).parent / "scenes"
SPEECH = Path(__file__).parent / "speech"
