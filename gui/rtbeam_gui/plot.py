"""The plot that all views start from."""

import pyqtgraph as pg
from PySide6.QtWidgets import QVBoxLayout, QWidget


class View(QWidget):
    """Holds one plot whose range is fixed: there is no zooming and no menu."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.canvas = pg.PlotWidget(title=title, enableMenu=False)
        self.plot = self.canvas.getPlotItem()
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.setAccessibleName(title)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.canvas)
