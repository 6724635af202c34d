"""The beam's last few seconds, as frequency against time."""

import numpy as np
import pyqtgraph as pg

from rtbeam.live.snapshot import HISTORY_SECONDS, Snapshot, Stream
from rtbeam_gui.plot import View

RANGE_DB = -100, -25


class SpectrogramView(View):
    def __init__(self) -> None:
        super().__init__("Beam")
        self.plot.setLabels(left="Frequency (kHz)", bottom="Time (s)")
        self.image = pg.ImageItem()
        self.plot.addItem(self.image)
        scale = pg.ColorBarItem(
            RANGE_DB, width=10, colorMap="inferno", label="Level (dBFS)", interactive=False
        )
        scale.setImageItem(self.image, insert_in=self.plot)
        self._levels = np.zeros((0, 0), np.float32)  # (bin, step)

    def set_stream(self, stream: Stream) -> None:
        steps = round(HISTORY_SECONDS / stream.step_seconds)
        self._levels = np.full((stream.bins, steps), RANGE_DB[0], np.float32)
        self.image.setImage(self._levels, autoLevels=False)
        self.image.setRect(-HISTORY_SECONDS, 0, HISTORY_SECONDS, stream.rate / 2000)
        self.plot.setRange(xRange=(-HISTORY_SECONDS, 0), yRange=(0, stream.rate / 2000), padding=0)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        new = snapshot.spectrogram.T
        self._levels = np.concatenate([self._levels[:, new.shape[1] :], new], axis=1)
        self.image.setImage(self._levels, autoLevels=False)
