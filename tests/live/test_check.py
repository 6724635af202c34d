import numpy as np
import soundfile

from running import render, rtbeam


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
