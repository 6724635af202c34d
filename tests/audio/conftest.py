import io
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def pipe(monkeypatch):
    """Return a function that puts bytes on standard input, which arrive a few at a time."""

    class Trickle(io.RawIOBase):
        def __init__(self, content, step):
            self.content, self.step = io.BytesIO(content), step

        def readable(self):
            return True

        def readinto(self, space):
            return self.content.readinto(space[: self.step])

    def send(content, step=4096):
        buffer = io.BufferedReader(Trickle(content, step))
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=buffer, isatty=lambda: False))

    return send
