"""A level meter for each microphone."""

import numpy as np
import pyqtgraph as pg

from rtbeam.array import MicArray
from rtbeam.live.snapshot import Snapshot
from rtbeam_gui import theme
from rtbeam_gui.plot import View

FLOOR_DB, CLIPPING_DB = -80.0, -0.1
FALL_DB = 0.6  # of the peak mark, per snapshot


class MetersView(View):
    def __init__(self) -> None:
        super().__init__("Microphones")
        self.plot.setLabels(left="Level (dBFS)", bottom="Channel")
        self.bars = pg.BarGraphItem(x=[], y0=FLOOR_DB, y1=[], width=0.7, pen=pg.mkPen(None))
        self._marks = pg.PlotCurveItem(pen=pg.mkPen(theme.TEXT, width=2), connect="pairs")
        self.plot.addItem(self.bars)
        self.plot.addItem(self._marks)
        self._brushes = pg.mkBrush(theme.LEVEL), pg.mkBrush(theme.CLIPPING)
        self._peaks = np.zeros(0)

    def set_array(self, array: MicArray) -> None:
        self._peaks = np.full(len(array), FLOOR_DB)
        channels = array.channel_numbers
        ticks = list(enumerate(map(str, channels)))[:: 1 + (len(array) - 1) // 16]
        self.plot.getAxis("bottom").setTicks([ticks])
        self.plot.setRange(xRange=(-0.6, len(array) - 0.4), yRange=(FLOOR_DB, 1), padding=0)

    def clear(self) -> None:
        self.bars.setOpts(x=[], y1=[], brushes=None)
        self._marks.clear()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._peaks = np.maximum(self._peaks - FALL_DB, snapshot.peak).clip(FLOOR_DB, 0)
        places = np.arange(len(self._peaks))
        brushes = [self._brushes[int(peak > CLIPPING_DB)] for peak in snapshot.peak]
        self.bars.setOpts(x=places, y1=snapshot.rms.clip(FLOOR_DB, 0), brushes=brushes)
        ends = np.add.outer(places, [-0.35, 0.35]).ravel()
        self._marks.setData(ends, self._peaks.repeat(2))
