"""The array from above: where the sound is, what is tracked, and where the beam listens."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from rtbeam.array import MicArray
from rtbeam.axes import Real
from rtbeam.directions import from_angles
from rtbeam.live.snapshot import Snapshot
from rtbeam.locate.grid import PROFILE_AZIMUTHS
from rtbeam.tracks import Track
from rtbeam_gui import theme
from rtbeam_gui.plot import View

HUB = 0.26  # the array is drawn inside this radius, and the curves from it out to 1
PATTERN_DB = 18
FULL_POWER = 0.35  # the spatial spectrum is scaled to its peak, but noise is not blown up
SNAP_DEGREES = 10  # a click this near a track takes the track's direction
MOST_NUMBERED = 16
_CIRCLE = np.append(PROFILE_AZIMUTHS, 0)


class PolarView(View):
    steered = Signal(float, float)
    """The azimuth and elevation that the user clicked."""

    def __init__(self) -> None:
        super().__init__("Seen from above. Click to steer.")
        plot = self.plot
        plot.setAspectLocked()
        plot.hideAxis("left")
        plot.hideAxis("bottom")
        plot.setRange(xRange=(-1.2, 1.2), yRange=(-1.3, 1.2), padding=0)
        self.canvas.setAntialiasing(True)
        self._draw_dial()
        self._spectrum = QGraphicsPathItem()
        fill = QColor(theme.SPECTRUM)
        fill.setAlpha(110)
        self._spectrum.setBrush(fill)
        self._spectrum.setPen(pg.mkPen(theme.SPECTRUM))
        self._hub: QPainterPath = pg.arrayToQPath(*_points(_CIRCLE, HUB))
        self.pattern = pg.PlotCurveItem(pen=pg.mkPen(theme.BEAM, width=1.5), antialias=True)
        self._look = pg.PlotCurveItem(pen=pg.mkPen(theme.BEAM, style=Qt.PenStyle.DashLine))
        self._mics = pg.ScatterPlotItem(size=6, pen=None, brush=theme.TEXT)
        self.markers = pg.ScatterPlotItem(size=20)
        for item in self._spectrum, self.pattern, self._look, self._mics, self.markers:
            plot.addItem(item, ignoreBounds=True)
        self._numbers: list[Any] = []
        self._labels: dict[int, Any] = {}
        self._array: MicArray | None = None
        self._tracks: tuple[Track, ...] = ()
        self.canvas.setCursor(Qt.CursorShape.CrossCursor)
        self.canvas.scene().sigMouseClicked.connect(self._clicked)

    def set_array(self, array: MicArray) -> None:
        self._array = array
        plan = array.centred[:, :2]
        plan = plan * 0.7 * HUB / max(np.linalg.norm(plan, axis=1).max(), 1e-3)
        self._mics.setData(*plan.T)
        for number in self._numbers:
            self.plot.removeItem(number)
        channels = array.channel_numbers
        gaps = np.linalg.norm(plan[:, None] - plan, axis=-1) + np.eye(len(array))
        legible = len(array) <= MOST_NUMBERED and gaps.min() > 0.07
        self._numbers = [
            self._write(str(channel), x, y - 0.045, small=True)
            for channel, (x, y) in zip(channels, plan, strict=True)
            if legible
        ]

    def show_snapshot(self, snapshot: Snapshot) -> None:
        power = snapshot.spatial_spectrum
        outline = pg.arrayToQPath(*_curve(power / max(power.max() / 0.9, FULL_POWER)))
        outline.addPath(self._hub)
        self._spectrum.setPath(outline)
        if snapshot.look is None or snapshot.beampattern is None:
            self.pattern.clear()
            self._look.clear()
        else:
            self.pattern.setData(*_curve(1 + snapshot.beampattern / PATTERN_DB))
            self._look.setData(*_points(snapshot.look[0], np.array([HUB, 1])))
        self._show_tracks(snapshot.sources)

    def clear(self) -> None:
        self._spectrum.setPath(QPainterPath())
        self.pattern.clear()
        self._look.clear()
        self._show_tracks(())

    def _show_tracks(self, tracks: tuple[Track, ...]) -> None:
        self._tracks = tracks
        for gone in self._labels.keys() - {track.id for track in tracks}:
            self.plot.removeItem(self._labels.pop(gone))
        spots: list[dict[str, Any]] = []
        for track in tracks:
            colour = theme.track_colour(track.id)
            x, y = _points(track.azimuth, 1)
            spots.append({"pos": (x, y), "brush": colour, "pen": theme.BACKGROUND})
            if (mirror := self._mirror(track)) is not None:
                spots.append({"pos": mirror, "brush": QColor(0, 0, 0, 0), "pen": colour})
            if track.id not in self._labels:
                self._labels[track.id] = pg.TextItem(color=colour, fill=theme.BACKGROUND + "d0")
                self.plot.addItem(self._labels[track.id], ignoreBounds=True)
            label = self._labels[track.id]
            label.setText(_caption(track))
            label.setAnchor((0.5 + 0.55 * x, 0.5 - 0.6 * y))  # inside the dial, clear of the spot
            label.setPos(0.95 * x, 0.95 * y)
        self.markers.setData(spots)

    def _mirror(self, track: Track) -> tuple[float, float] | None:
        """Return where the array would hear the same, if that is at another azimuth."""
        facing = self._array.facing if self._array else None
        if facing is None or abs(facing[2]) > 0.99:
            return None
        direction = from_angles(track.azimuth, track.elevation or 0)
        x, y, _ = direction - 2 * (direction @ facing) * facing
        angle = math.atan2(y, x)
        return math.cos(angle), math.sin(angle)

    def _clicked(self, event: Any) -> None:
        point: QPointF = self.plot.vb.mapSceneToView(event.scenePos())
        if event.button() != Qt.MouseButton.LeftButton or math.hypot(point.x(), point.y()) > 1.25:
            return
        azimuth, elevation = math.degrees(math.atan2(point.y(), point.x())) % 360, 0.0
        for track in self._tracks:
            if abs((track.azimuth - azimuth + 180) % 360 - 180) < SNAP_DEGREES:
                azimuth, elevation = track.azimuth, track.elevation or 0.0
                break
        self.steered.emit(azimuth, elevation)

    def _draw_dial(self) -> None:
        pen = pg.mkPen(theme.GRID)
        for step, radius in enumerate(np.linspace(1, HUB, 4)):
            self.plot.addItem(pg.PlotCurveItem(*_points(_CIRCLE, radius), pen=pen, antialias=True))
            if radius > HUB:
                gain = f"{-step * PATTERN_DB // 3} dB"
                self._write(gain, *_points(105, radius - 0.04), small=True)
        for azimuth in range(0, 360, 30):
            self.plot.addItem(pg.PlotCurveItem(*_points(azimuth, np.array([HUB, 1])), pen=pen))
            axis = {0: "\n+x", 90: " +y"}.get(azimuth, "")
            self._write(f"{azimuth}°{axis}", *_points(azimuth, 1.11))
        key = pg.TextItem(anchor=(0.5, 0.5))
        key.setHtml(
            f'<span style="color:{theme.SPECTRUM}">■ sound</span> &nbsp; '
            f'<span style="color:{theme.BEAM}">— beam gain</span> &nbsp; '
            f'<span style="color:{theme.track_colour(1)}">● tracked source</span>'
        )
        key.setPos(0, -1.24)
        self.plot.addItem(key)

    def _write(self, text: str, x: float, y: float, *, small: bool = False) -> Any:
        item = pg.TextItem(text, color=theme.FAINT, anchor=(0.5, 0.5))
        if small:
            font = self.font()
            font.setPointSizeF(0.8 * font.pointSizeF())
            item.setFont(font)
        item.setPos(x, y)
        self.plot.addItem(item, ignoreBounds=True)
        return item


def _points(azimuth: ArrayLike, radius: Real | float) -> tuple[Any, Any]:
    return radius * np.cos(np.radians(azimuth)), radius * np.sin(np.radians(azimuth))


def _curve(shares: Real) -> tuple[Real, Real]:
    """Return a closed curve: a share of 0 lies on the hub, and one of 1 on the rim."""
    return _points(_CIRCLE, HUB + (1 - HUB) * np.append(shares, shares[0]).clip(0, 1.08))


def _caption(track: Track) -> str:
    caption = f"{track.id}:  {round(track.azimuth) % 360}°"
    if track.elevation is None:
        return caption
    return f"{caption}, {abs(track.elevation):.0f}° {'down' if track.elevation < 0 else 'up'}"
