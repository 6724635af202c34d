import os
import signal
import tempfile

import pytest
from hypothesis import settings

from virtual_array import VirtualArray, why_unavailable

os.environ["QT_QPA_PLATFORM"] = "offscreen"
_CONFIG = tempfile.TemporaryDirectory()  # the app under test keeps out of the user's own settings
os.environ["XDG_CONFIG_HOME"] = _CONFIG.name
# A shell starts background jobs deaf to Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def virtual_array(monkeypatch):
    """Yield a function that starts a device, which this process's children then see."""
    if reason := why_unavailable():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    started = []

    def start(channels, rate=16000):
        started.append(device := VirtualArray(channels, rate))
        for name, value in device.environment.items():
            monkeypatch.setenv(name, value)
        return device

    yield start
    for device in started:
        device.close()
