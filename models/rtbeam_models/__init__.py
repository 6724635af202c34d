"""The data that ships with rtbeam."""

from pathlib import Path

DESIGNS = Path(__file__).parent / "designs"
LISTENER = Path(__file__).parent / "listener.onnx"
LOCALISERS = Path(__file__).parent / "localisers"
SCENES = Path(__file__).parent / "scenes"
SPEECH = Path(__file__).parent / "speech"
