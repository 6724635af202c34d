"""Starting the app."""

import signal
from pathlib import Path

from PySide6.QtWidgets import QApplication

from rtbeam.errors import RtbeamError
from rtbeam.live import Setup
from rtbeam.live.engine import Engine
from rtbeam.outputs import staged
from rtbeam.workers import STOP_SIGNALS
from rtbeam_gui import theme
from rtbeam_gui.window import MainWindow

SCREENSHOT_SECONDS = 8.0


def show(setup: Setup, *, seconds: float | None = None, screenshot: Path | None = None) -> None:
    """Run the window until it is closed, or until `seconds` of audio have played."""
    if screenshot and screenshot.suffix.lower() != ".png":
        raise RtbeamError(f"{screenshot} must end in .png")
    app = QApplication(["rtbeam"])
    theme.apply(app)
    window = MainWindow(Engine())
    window.open(setup)
    window.show()
    failures: list[str] = []

    def fail(reason: str) -> None:
        failures.append(reason)
        app.exit()

    if screenshot or seconds is not None:
        limit = SCREENSHOT_SECONDS if seconds is None else seconds
        window.advanced.connect(lambda time: app.exit() if time >= limit else None)
        window.halted.connect(fail)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: app.exit())
    app.exec()
    picture = window.grab()
    window.close()
    if failures:
        raise RtbeamError(failures[0])
    if screenshot:
        with staged(screenshot) as draft:
            if not picture.save(str(draft), "PNG"):
                raise RtbeamError(f"{screenshot} cannot be written")
