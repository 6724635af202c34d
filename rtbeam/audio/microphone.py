"""A live input device as a source."""

import logging
import time
from pathlib import Path

from rtbeam.array import MicArray
from rtbeam.audio import driver
from rtbeam.audio.devices import Device, choose
from rtbeam.audio.ring import Ring
from rtbeam.audio.source import Blocks
from rtbeam.errors import RtbeamError
from rtbeam.workers import Worker

log = logging.getLogger(__name__)

WARNING_SECONDS = 10.0  # between two warnings
VIRTUAL_RATE = 16000  # what most arrays send; a sound server does not tell the hardware's rate
RING_SECONDS = 4
FIRST_SAMPLE_SECONDS, FROZEN_SECONDS = 5.0, 2.0


def stream_width(device: Device, array: MicArray) -> int:
    """Return how many channels to ask of the device."""
    wanted = array.stream_channels or max(array.channel_numbers)
    return min(wanted, device.inputs) if device.is_virtual else device.inputs


class DeviceSource:
    """Captures all the channels of a device, unchanged. The stream opens with `blocks`."""

    def __init__(self, name: str, array: MicArray, rate: int | None = None) -> None:
        self._device = device = choose(driver.list_devices(), name, "input")
        self.name = f'"{device.name}"'
        self.rate = rate or array.rate or (VIRTUAL_RATE if device.is_virtual else device.rate)
        self.channels = stream_width(device, array)
        self.samples: int | None = None
        self.files: tuple[Path, ...] = ()
        self.dropouts = 0

    def blocks(self) -> Blocks:
        """Yield the samples as they come, and an empty block after each 0.1 s without any."""
        ring = Ring(RING_SECONDS * self.rate, self.channels)
        least = round(driver.CALLBACK_SECONDS * self.rate)
        arguments = self._device, self.rate, self.channels, ring
        with Worker(f"the driver of {self.name}", driver.capture, *arguments) as worker:
            worker.receive(driver.OPEN_SECONDS)
            deadline = time.monotonic() + FIRST_SAMPLE_SECONDS
            received, quiet_until = 0, 0.0
            while True:
                ring.wait(least, self.rate, 0.1)
                if len(block := ring.read(ring.capacity)):
                    deadline = time.monotonic() + FROZEN_SECONDS
                else:
                    worker.poll()
                    if time.monotonic() > deadline:
                        raise RtbeamError(f"{self.name} sends no audio; plug it in again")
                received += len(block)
                if ring.dropouts > self.dropouts:
                    self.dropouts = ring.dropouts
                    if time.monotonic() > quiet_until:
                        quiet_until = time.monotonic() + WARNING_SECONDS
                        log.warning("fell behind and lost input near %.1f s", received / self.rate)
                yield block
