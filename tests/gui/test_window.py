"""Whole tasks in the window, with a real engine behind it."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage

from designs import spec
from physics import hiss, plane_wave, towards, turn
from rtbeam import array
from rtbeam.live import Setup
from rtbeam.live.engine import Engine
from rtbeam_designer.filters.methods import design
from rtbeam_gui.window import MainWindow
from running import rtbeam


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=40000)


@pytest.fixture
def open_window(qtbot):
    def start():
        qtbot.addWidget(window := MainWindow(Engine()))
        window.show()
        return window

    return start


def save(path, name, azimuth):
    soundfile.write(path, plane_wave(array.load(name), hiss(4), 16000, azimuth), 16000)
    return str(path)


def answer(window, name):
    dialog = window.sources.dialog
    assert dialog.isVisible()
    dialog.name.setCurrentText(name)
    dialog.ok.click()


def tracks(window, azimuth):
    return window.snapshot and any(turn(t.azimuth, azimuth) < 4 for t in window.snapshot.sources)


def looks(window, azimuth):
    return window.snapshot.look and turn(window.snapshot.look[0], azimuth) < 4


def test_play_a_scene_steer_by_a_click_and_follow_again(open_window, until, qtbot):
    window = open_window()
    next(a for a in window.sources.scenes.actions() if a.text() == "demo").trigger()
    until(lambda: tracks(window, 45) and looks(window, 45) and window.follow.isChecked())
    (spot,) = window.polar.markers.points()
    assert np.hypot(*(np.array([spot.pos().x(), spot.pos().y()]) - towards(45)[:2])) < 0.1
    assert np.ptp(window.spectrogram.image.image) > 30
    assert len(window.meters.bars.opts["y1"]) == 8

    canvas = window.polar.canvas
    place = canvas.mapFromScene(window.polar.plot.vb.mapViewToScene(QPointF(0, -0.8)))
    qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=place)
    until(lambda: looks(window, 270) and not window.follow.isChecked())
    x, y = window.polar.pattern.getData()
    assert y[np.hypot(x, y).argmax()] == pytest.approx(-1, abs=0.05)

    sharp = window.snapshot.beampattern.mean()
    window.beam.activated.emit(window.beam.findData("delay-and-sum"))
    until(lambda: window.snapshot.beampattern.mean() > sharp + 1)
    window.follow.trigger()
    until(lambda: not looks(window, 270))


def test_mistakes_are_explained_and_the_last_source_returns(open_window, until, tmp_path):
    window = open_window()
    window.sources.open_recording(save(tmp_path / "line.wav", "line4", 60))
    answer(window, "nonsense")
    assert "no array" in window.sources.dialog.verdict.text()
    answer(window, "line4")
    until(lambda: tracks(window, 60))
    assert len(window.polar.markers.points()) == 2  # the source and its mirror

    window.sources.open_recording(save(tmp_path / "<b>ring.wav", "ring8", 200))
    answer(window, "ring4")
    assert "has 8 channels" in window.sources.dialog.verdict.text()
    window.sources.dialog.reject()

    first = window.stream
    window.sources.open_scene(str(tmp_path / "<b>gone.toml"))
    until(lambda: window.stream is not first and tracks(window, 60))
    assert "<b>gone.toml: No such file" in window.error.text()


def test_a_single_look_design_says_so_and_a_bank_follows(open_window, until, tmp_path):
    with (tmp_path / "one.npz").open("wb") as file:
        design(spec("ring8", look=(100, 0))).design.write(file)
    window = open_window()
    window.open(Setup("scene", "demo", str(tmp_path / "one.npz")))
    until(lambda: tracks(window, 45) and looks(window, 100))
    window.polar.steered.emit(200, 0)
    until(lambda: "cannot be steered" in window.error.text())
    assert not window.follow.isChecked()
    window.sources.open_scene("designed")
    until(lambda: tracks(window, 50) and looks(window, 50) and window.follow.isChecked())


def test_choose_a_trained_localiser(open_window, until):
    window = open_window()
    window.sources.open_scene("demo")
    until(lambda: tracks(window, 45))
    for name in "ring8-complex", "respeaker-usb-real":
        before = window.stream
        window.localiser.activated.emit(window.localiser.findData(name))
        until(lambda before=before: window.stream is not before and tracks(window, 45))
        until(lambda: window.localiser.currentText() == "ring8-complex")
    assert "is for 4 microphones" in window.error.text()


def test_monitor_a_device_listen_lose_it_and_get_it_back(
    virtual_array, open_window, until, tmp_path
):
    device, window = virtual_array(4), open_window()
    menu = window.sources.devices
    menu.aboutToShow.emit()
    until(lambda: menu.actions()[0].text() == "virtual_array")
    menu.actions()[0].trigger()
    answer(window, "ring4")
    until(lambda: window.snapshot)
    with device.listening() as heard:
        window.listen.trigger()
        device.play(save(tmp_path / "in.wav", "ring4", 300))
        until(lambda: tracks(window, 300) and abs(heard()).max(initial=0) > 0.1)
    device.unplug()
    until(lambda: 'Waiting for "virtual_array"' in window.status.text())
    assert window.error.isVisible()
    until(lambda: not window.listen.isChecked())
    device.plug_in()
    until(lambda: not window.snapshot.is_waiting)
    device.play(save(tmp_path / "in.wav", "ring4", 120))
    until(lambda: tracks(window, 120))
    device.freeze()
    until(lambda: window.snapshot.is_waiting)
    window.sources.open_scene("demo")
    until(lambda: tracks(window, 45))


def test_the_command_saves_a_picture(tmp_path):
    result = rtbeam("gui", "orbit", "--seconds", 1, "--screenshot", tmp_path / "app.png")
    assert result.returncode == 0, result.stderr
    picture = QImage(str(tmp_path / "app.png"))
    colours = {picture.pixel(x, y) for x in range(0, 1280, 4) for y in range(0, 720, 4)}
    assert len(colours) > 200
