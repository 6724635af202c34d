"""Run `rtbeam live` for a long time at 16 channels and 48 kHz, on the virtual device (Linux).

The demo scene plays in a loop while the tracks and the beam are saved. The run passes if nothing
drops out and the data of all its processes stays within 20 MB once it has settled.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import soundfile
import soxr

from processes import usage
from rtbeam import array, offline
from rtbeam.scene import load_scene
from running import COMMAND
from virtual_array import VirtualArray

ARRAY, CHANNELS, RATE = "grid16", 16, 48000
SETTLING_SECONDS, FLAT_MB = 20, 20


def soak(device: VirtualArray, folder: Path, seconds: float, record: bool) -> bool:
    offline.simulate(load_scene("demo", array.load(ARRAY)), folder / "demo.wav")
    audio, rate = soundfile.read(folder / "demo.wav", dtype="float32")
    soundfile.write(folder / "scene.wav", soxr.resample(audio, rate, RATE), RATE, "FLOAT")
    options = f"--device virtual_array --array {ARRAY} --rate {RATE} --out tracks.jsonl"
    options += f" --beam-out beam.wav --record {'raw.wav' if record else os.devnull}"
    messages, readings = folder / "messages.txt", []
    with messages.open("w") as errors:
        child = subprocess.Popen(
            [*COMMAND, "live", *options.split()],
            cwd=folder,
            env=os.environ | device.environment,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    try:
        while child.poll() is None and "Running" not in messages.read_text():
            time.sleep(0.1)
        began, player = time.monotonic(), device.play(folder / "scene.wav")
        while child.poll() is None and (elapsed := time.monotonic() - began) < seconds:
            if player.poll() is not None:
                player = device.play(folder / "scene.wav")
            if elapsed > SETTLING_SECONDS:
                readings.append((elapsed, *usage(child.pid)))
            time.sleep(0.5)
        player.kill()
    finally:
        child.terminate()
    print(messages.read_text() if child.wait() else "", end="")
    if child.returncode:
        return False
    said = messages.read_text().splitlines()[1:]
    times, whole, memory, cpu = zip(*readings, strict=True)
    dropouts = sum(int(line.split()[-1]) for line in said if "dropouts:" in line)
    print(*said, sep="\n", end="\n" * bool(said))
    print(f"audio     {soundfile.info(folder / 'beam.wav').duration:.1f} s in {seconds:.1f} s")
    print(f"dropouts  {dropouts}")
    print(f"memory    {max(whole):.0f} MB at most")
    print(f"data      {min(memory):.1f} to {max(memory):.1f} MB")
    print(f"          {memory[0]:.1f} MB at first, {memory[-1]:.1f} MB at last")
    print(f"CPU       {(cpu[-1] - cpu[0]) / (times[-1] - times[0]):.2f} s per second")
    return not dropouts and max(memory) - min(memory) <= FLAT_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=30)
    parser.add_argument("--record", action="store_true", help="keep the input too: 184 MB a minute")
    arguments = parser.parse_args()
    if arguments.minutes < 0.5:
        parser.error("memory needs half a minute or more to settle and be measured")
    device = VirtualArray(CHANNELS, RATE)
    try:
        with tempfile.TemporaryDirectory() as folder:
            passed = soak(device, Path(folder), 60 * arguments.minutes, arguments.record)
    finally:
        device.close()
    print("passed" if passed else "FAILED")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
