import numpy as np
import soundfile

from running import examples, render, rtbeam


def test_check_finds_a_dead_channel_on_a_device(virtual_array, tmp_path):
    audio = render(
        "ring4", seconds=15, noise={"sensor_db": -60}, source=[{"sound": "fan", "azimuth": 30}]
    )
    soundfile.write(tmp_path / "in.wav", audio * np.array([1, 0, 1, 1]), 16000)
    player = virtual_array(4, 16000).play(tmp_path / "in.wav")
    result = rtbeam("check", "--device", "virtual_array", "--array", "ring4", "--seconds", 3)
    player.kill()
    assert result.returncode == 1
    assert "Talk or clap" in result.stderr
    assert "! channel 2 is dead" in result.stdout


def test_the_walk_through_for_a_device_runs(virtual_array, tmp_path):
    talkers = [
        {"sound": "pink", "azimuth": 0, "end": 2},
        {"sound": "pink", "azimuth": 90, "start": 2},
    ]
    mics = render("respeaker-usb", seconds=4, noise={"sensor_db": -70}, source=talkers)
    soundfile.write(tmp_path / "in.wav", np.tile(np.pad(mics, ((0, 0), (1, 1))), (8, 1)), 16000)
    player = virtual_array(6).play(tmp_path / "in.wav")
    for line in examples("docs/walkthroughs.md", "sh")[1].splitlines():
        short = line.replace("--seconds 60", "--seconds 1").replace("--guided", "--seconds 3")
        result = rtbeam(*short.replace("ReSpeaker", "virtual_array").split()[1:], cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
    player.kill()
    assert soundfile.read(tmp_path / "talker.wav")[0].std() > 0.003
