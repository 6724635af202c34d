"""Choosing what plays: a scene, a recording or a device."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu, QToolBar, QToolButton, QWidget

from rtbeam.audio.devices import Device
from rtbeam.audio.driver import list_devices
from rtbeam.errors import RtbeamError
from rtbeam.live import Setup
from rtbeam.scene import shipped_scenes
from rtbeam_gui.array_dialog import ArrayDialog

AUDIO_FILES = "Audio (*.wav *.flac *.ogg *.opus *.aif *.aiff *.caf *.w64 *.rf64);;All files (*)"
POLL_MILLISECONDS = 50


def _list_into(listing: Future[list[Device]]) -> None:
    try:
        listing.set_result(list_devices())
    except (RtbeamError, OSError) as error:
        listing.set_exception(error)


class SourceBar(QToolBar):
    chosen = Signal(Setup)

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Source", parent)
        self.current: Setup | None = None
        self._asking_for: Setup | None = None
        self.dialog = ArrayDialog(parent)
        self.dialog.accepted.connect(self._array_chosen)

        self.scenes = self._add_menu("Scene", "Play a simulated scene")
        for name in shipped_scenes():
            self.scenes.addAction(name, partial(self.open_scene, name))
        self.scenes.addSeparator()
        self.scenes.addAction("Open a scene file…", self._browse_scene)
        recording = self.addAction("Recording…", self._browse_recording)
        recording.setToolTip("Play a multichannel audio file")
        recording.setShortcut(QKeySequence.StandardKey.Open)
        self.devices = self._add_menu("Device", "Monitor a live microphone array")
        self.devices.aboutToShow.connect(self._find_devices)
        self.change_array = self.addAction("Array…", lambda: self._ask_array(self.current))
        self.change_array.setToolTip("Play the same source with another array")

        self._listing: Future[list[Device]] | None = None
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._show_devices)

    def open_scene(self, name: str) -> None:
        self.chosen.emit(Setup("scene", name, loop=True))

    def open_recording(self, path: str) -> None:
        self._ask_array(Setup("file", path, loop=True))

    def _add_menu(self, text: str, tip: str) -> QMenu:
        button = QToolButton(self)
        button.setText(text)
        button.setToolTip(tip)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setMenu(menu := QMenu(button))
        self.addWidget(button)
        return menu

    def _browse_scene(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open a scene", filter="Scenes (*.toml)")
        if path:
            self.open_scene(path)

    def _browse_recording(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open a recording", filter=AUDIO_FILES)
        if path:
            self.open_recording(path)

    def _find_devices(self) -> None:
        self.devices.clear()
        self.devices.addAction("Looking for devices…").setEnabled(False)
        if self._listing is None:
            self._listing = Future()
            # A daemon, so that a frozen audio system cannot keep the app from quitting.
            threading.Thread(target=_list_into, args=(self._listing,), daemon=True).start()
            self._timer.start()

    def _show_devices(self) -> None:
        if (listing := self._listing) is None or not listing.done():
            return
        self._timer.stop()
        self._listing = None
        self.devices.clear()
        error = listing.exception()
        names = [] if error else [device.name for device in listing.result() if device.inputs]
        if self.current and self.current.kind == "device":
            names.append(self.current.name)  # hardware that is in use is not listed
        for name in dict.fromkeys(names):
            ask = partial(self._ask_array, Setup("device", name))
            self.devices.addAction(name.replace("&", "&&"), ask)
        if not names:
            self.devices.addAction(str(error or "No input device found")).setEnabled(False)

    def _ask_array(self, setup: Setup | None) -> None:
        """Always ask: with the last source's array, a new one would give wrong directions."""
        if setup:
            self._asking_for = setup
            name = setup.name if setup.kind == "device" else Path(setup.name).name
            self.dialog.ask(
                f"Which array is {name} heard with?", setup.name if setup.kind == "file" else None
            )

    def _array_chosen(self) -> None:
        if self._asking_for:
            self.chosen.emit(replace(self._asking_for, array=self.dialog.array))
