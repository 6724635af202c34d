"""All use of PortAudio. It runs in small workers, which can be killed when a driver hangs."""

import os
from multiprocessing.connection import Connection
from typing import Any

from rtbeam.audio.devices import Device, Side, choose
from rtbeam.audio.ring import Ring
from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError
from rtbeam.workers import Worker

OPEN_SECONDS = 20.0
CALLBACK_SECONDS = 0.008
VIRTUAL_LATENCY = 0.1  # a sound server underruns with less
CUSHION_SECONDS, BACKLOG_SECONDS = 0.06, 0.25
SIDES: tuple[Side, Side] = ("input", "output")


def list_devices() -> list[Device]:
    """Return the audio devices that are present now."""
    with Worker("the audio system", _send_devices) as worker:
        devices: list[Device] = worker.receive(OPEN_SECONDS)
    return devices


def capture(pipe: Connection, device: Device, rate: int, channels: int, ring: Ring) -> None:
    """Copy the device's samples into the ring until the pipe ends."""
    losing = False

    def copy(block: Audio, _count: int, _time: object, status: Any) -> None:
        nonlocal losing
        was_losing, losing = losing, not ring.write(block) or status.input_overflow
        if losing and not was_losing:
            ring.count_dropout()

    sounddevice = _load()
    devices = _query(sounddevice)
    same_host = [other for other in devices if other.host == device.host]
    index = devices.index(choose(same_host, device.name, "input"))
    _stream(pipe, sounddevice.InputStream, devices, index, rate, channels, copy)


def play(pipe: Connection, name: str, rate: int, ring: Ring) -> None:
    """Play the ring until the pipe ends, at `rate` if the device can and else at its own."""
    sounddevice = _load()
    devices = _query(sounddevice)
    index = devices.index(device := choose(devices, name, "output"))
    channels = min(2, device.outputs)
    try:
        sounddevice.check_output_settings(index, channels, samplerate=rate)
    except sounddevice.PortAudioError:
        rate = device.rate
    _stream(pipe, sounddevice.OutputStream, devices, index, rate, channels, Playout(ring, rate))


class Playout:
    """The output callback. It keeps a small cushion in the ring and never falls far behind."""

    def __init__(self, ring: Ring, rate: int) -> None:
        self._ring = ring
        self._cushion, self._backlog = int(CUSHION_SECONDS * rate), int(BACKLOG_SECONDS * rate)
        self._playing = False

    def __call__(self, out: Audio, count: int, *_: object) -> None:
        ring = self._ring
        if len(ring) > self._backlog:
            ring.read(len(ring) - self._cushion - count)
            ring.count_dropout()
        elif self._playing and len(ring) < count:
            ring.count_dropout()
        self._playing = len(ring) >= count + (0 if self._playing else self._cushion)
        out[:] = ring.read(count) if self._playing else 0


def _stream(
    pipe: Connection,
    kind: Any,
    devices: list[Device],
    index: int,
    rate: int,
    channels: int,
    callback: object,
) -> None:
    """Send the rate once the stream runs, and raise if it stops by itself."""
    device = devices[index]
    latency = VIRTUAL_LATENCY if device.is_virtual else "high"
    size = round(CALLBACK_SECONDS * rate)
    try:
        stream = kind(rate, size, index, channels, "float32", latency, callback=callback)
        stream.start()
    except _load().PortAudioError as error:
        raise RtbeamError(
            f'"{device.name}" does not open with {channels} channels at {rate} Hz; it may be in '
            f"use or unplugged, or need another --rate ({error.args[0]})"
        ) from None
    pipe.send(rate)
    while not pipe.poll(0.1):
        if not stream.active:
            raise RtbeamError(f'"{device.name}" has stopped; was it unplugged?')
    stream.close()


def _send_devices(pipe: Connection) -> None:
    pipe.send(_query(_load()))


def _load() -> Any:
    # ALSA and PortAudio print their own complaints, which would bury our one message.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        import sounddevice
    except OSError:
        raise RtbeamError(
            "audio devices need PortAudio; on Debian or Ubuntu: sudo apt-get install libportaudio2"
        ) from None
    return sounddevice


def _query(sounddevice: Any) -> list[Device]:
    defaults = dict(zip(SIDES, sounddevice.default.device, strict=True))
    return [
        Device(
            entry["name"],
            sounddevice.query_hostapis(entry["hostapi"])["name"],
            entry["max_input_channels"],
            entry["max_output_channels"],
            round(entry["default_samplerate"]),
            tuple(side for side in SIDES if defaults[side] == entry["index"]),
        )
        for entry in sounddevice.query_devices()
    ]
