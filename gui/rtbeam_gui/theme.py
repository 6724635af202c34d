"""The app's colours."""

import pyqtgraph as pg
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

BACKGROUND, PANEL, GRID = "#14171c", "#22272f", "#3a414c"
TEXT, FAINT, ERROR = "#e6e9ee", "#98a1af", "#7a2a22"
SPECTRUM, BEAM = "#56b4e9", "#f0f0f0"
LEVEL, CLIPPING = "#009e73", "#d55e00"
# From Okabe and Ito's palette, whose colours stay distinct with colour blindness.
_TRACKS = ("#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00")


def track_colour(number: int) -> str:
    return _TRACKS[(number - 1) % len(_TRACKS)]


def apply(app: QApplication) -> None:
    app.setStyle("Fusion")
    palette = QPalette(QColor(PANEL), QColor(BACKGROUND))
    palette.setColor(QPalette.ColorRole.Base, QColor(PANEL))
    palette.setColor(QPalette.ColorRole.PlaceholderText, QColor(FAINT))
    palette.setColor(QPalette.ColorRole.Highlight, QColor("#0072b2"))
    app.setPalette(palette)
    app.setStyleSheet(
        "QToolBar { spacing: 6px; padding: 4px; border: none; }"
        f"QToolButton {{ padding: 5px 14px; border-radius: 4px; background: {PANEL}; }}"
        f"QToolButton:hover, QToolButton:focus {{ background: {GRID}; }}"
        "QToolButton:checked { background: #0072b2; }"
    )
    pg.setConfigOptions(background=BACKGROUND, foreground=FAINT, imageAxisOrder="row-major")
