"""A multichannel microphone and a stereo speaker that PortAudio opens like hardware.

They are null sinks of a private PulseAudio server, named "virtual_array" and "virtual_speaker".
The server remixes, as users' servers do. Its default source is the microphone.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import soundfile

SPEAKERS = "front-left front-right rear-left rear-right front-center lfe side-left side-right"
# Without norewinds the monitor loses the first samples of each file.
SINK = "module-null-sink format=float32le norewinds=1"


def why_unavailable():
    if sys.platform != "linux":
        return "the virtual audio device needs Linux"
    if not (shutil.which("pulseaudio") and shutil.which("paplay")):
        return "the virtual audio device needs pulseaudio, pulseaudio-utils and libasound2-plugins"
    return None


def _channel_map(channels):
    """Return the loudspeaker names that ALSA's plug-in asks for."""
    named = channels - 1 if channels in (3, 7) else min(channels, 8)
    return ",".join(SPEAKERS.split()[:named] + [f"aux{n}" for n in range(channels - named)])


class VirtualArray:
    def __init__(self, channels, rate):
        self._folder = folder = Path(tempfile.mkdtemp(prefix="array-"))  # sockets need short paths
        self._microphone = channels, rate
        files = {
            "server.pa": [
                f"load-module {SINK} sink_name=speaker rate={rate} channels=2",
                f"load-module module-native-protocol-unix socket={folder}/socket"
                f" auth-cookie={folder}/cookie",
            ],
            "daemon.conf": [
                "exit-idle-time = -1",
                *(f"{key} = no" for key in ("enable-shm", "high-priority", "realtime-scheduling")),
            ],
            "client.conf": ["autospawn = no"],
            "asound.conf": [
                "pcm.virtual_array { type asym; capture.pcm { type pulse; device array.monitor } }",
                "pcm.virtual_speaker { type asym; playback.pcm { type pulse; device speaker } }",
                "pcm.default { type asym; capture.pcm virtual_array",
                "              playback.pcm virtual_speaker }",
            ],
        }
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines) + "\n")
        self.environment = {
            "ALSA_CONFIG_PATH": f"{folder}/asound.conf",
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_CLIENTCONFIG": f"{folder}/client.conf",
            "PULSE_COOKIE": f"{folder}/cookie",
        }
        private = dict.fromkeys(["HOME", "PULSE_RUNTIME_PATH", "PULSE_STATE_PATH"], str(folder))
        private |= {
            "PULSE_CONFIG": f"{folder}/daemon.conf",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }
        self._private = private
        self.plug_in()

    def plug_in(self):
        folder, private = self._folder, self._private
        self._server = self._start(
            "pulseaudio", "-n", f"--file={folder}/server.pa", "--use-pid-file=no", **private
        )
        deadline = time.monotonic() + 20
        while self._start("pactl", "get-sink-mute", "speaker").wait():
            if time.monotonic() > deadline:
                self.close()
                raise TimeoutError("PulseAudio did not start")
            time.sleep(0.05)
        self.attach(*self._microphone)

    def attach(self, channels, rate, channel_map=None, description="Array"):
        """Give the running server its microphone."""
        self.rate, self._map = rate, channel_map or _channel_map(channels)
        self._module = self.pactl(
            "load-module",
            *SINK.split(),
            f"sink_name=array rate={rate} channels={channels} channel_map={self._map}",
            f"sink_properties='device.description=\"{description}\"'",
        )
        self.pactl("set-default-source", "array.monitor")

    def detach(self):
        """Take the microphone away. The server goes on, with another default source."""
        self.pactl("unload-module", self._module)

    def define(self, pcms):
        """Add these lines to ALSA's configuration."""
        with (self._folder / "asound.conf").open("a") as file:
            file.write(f"{pcms}\n")

    def pactl(self, *arguments):
        environment = os.environ | self.environment
        return subprocess.check_output(["pactl", *arguments], env=environment, text=True).strip()

    def play(self, file):
        """Start feeding a file to the microphone, and return the player's process."""
        options = f"--channel-map={self._map}", "--no-remap", "--latency-msec=500"
        return self._start("paplay", "--device=array", *options, str(file))

    @contextmanager
    def listening(self):
        """Yield a function that returns the speaker's left channel so far."""
        path = self._folder / "speaker.raw"
        path.touch()
        options = f"--rate={self.rate}", "--channels=2", "--format=float32le", "--latency-msec=20"
        recorder = self._start("parec", "--device=speaker.monitor", *options, "--raw", str(path))
        try:
            yield lambda: soundfile.read(path, samplerate=self.rate, channels=2, subtype="FLOAT")[
                0
            ][:, 0]
        finally:
            recorder.kill()
            recorder.wait()

    def tap(self, sink):
        """Start a process that writes what "array" or "speaker" plays at once, in 16 bits."""
        options = f"--device={sink}.monitor", "--format=s16le", "--fix-rate", "--fix-channels"
        return self._start("parec", *options, "--latency-msec=4", stdout=subprocess.PIPE)

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def unplug(self):
        self._server.kill()
        self._server.wait()

    def close(self):
        self.unplug()
        shutil.rmtree(self._folder)

    def _start(self, *command, stdout=subprocess.DEVNULL, **extra):
        quiet = dict.fromkeys(["stdin", "stderr"], subprocess.DEVNULL) | {"stdout": stdout}
        return subprocess.Popen(command, env=os.environ | self.environment | extra, **quiet)
