"""Stands in for PortAudio when this folder is on PYTHONPATH: one input that loops a WAV file.

Unlike the virtual array it takes any number of channels. FAKE_DEVICE names the file.
"""

import os
import threading
import time
from itertools import count
from types import SimpleNamespace

import soundfile

_FILE = soundfile.info(os.environ["FAKE_DEVICE"])
_DEVICE = {
    "name": "fake",
    "index": 0,
    "hostapi": 0,
    "max_input_channels": _FILE.channels,
    "max_output_channels": 0,
    "default_samplerate": _FILE.samplerate,
    "default_low_input_latency": 0.01,
    "default_low_output_latency": 0.01,
}
default = SimpleNamespace(device=(0, -1))


class PortAudioError(Exception):
    pass


def query_devices(index=None):
    return [_DEVICE] if index is None else _DEVICE


def query_hostapis(_index):
    return {"name": "Fake"}


class InputStream:
    def __init__(self, rate, size, *_, callback):
        self._rate, self._size, self._callback = rate, size, callback
        self._audio = soundfile.read(_FILE.name, dtype="float32")[0]
        self.active = False

    def start(self):
        self.active = True
        threading.Thread(target=self._run, daemon=True).start()

    def close(self):
        self.active = False

    def _run(self):
        began, size, status = time.monotonic(), self._size, SimpleNamespace(input_overflow=False)
        for number in count():
            time.sleep(max(0, began + (number + 1) * size / self._rate - time.monotonic()))
            start = number % (len(self._audio) // size) * size
            self._callback(self._audio[start : start + size], size, None, status)
