"""Paints series under their rows' markers: the incidents' shades, the band and the line."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.core.arrays import Floats
from engine.pictures.raster import Frame
from engine.pictures.series import SeriesDrawing
from engine.pictures.series_trace import Strokes
from gui.plots.band import small_font
from gui.plots.overlay import Overlay
from gui.plots.plot import PlotBox
from gui.widgets.theme import colours, translucent

_BAND_OPACITY, _SHADE_OPACITY = 0.2, 0.16
_NARROWEST_SHADE = 4
_MOST_SMOOTHED = 1_200  # Points in a line. Smoothing more takes too long.
_LABELLED_WIDTH, _LABELLED_HEIGHT = 40, 22


def band_colour() -> QColor:
    return translucent(colours().series[4], _BAND_OPACITY)


def shade_colour(is_noted: bool) -> QColor:
    return translucent(colours().noted if is_noted else colours().flagged, _SHADE_OPACITY)


class SeriesLayer(Overlay):
    def __init__(self, box: PlotBox) -> None:
        super().__init__(box)
        self.drawing: SeriesDrawing | None = None
        self.setZValue(5)

    def draw(self, painter: QPainter) -> None:
        if (drawing := self.drawing) is None:
            return
        frame, sharpness = self.box.frame(), painter.deviceTransform().m11()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self._shade(painter, drawing, frame)
        ink = QColor(colours().normal)
        for trace, (bottom, top) in zip(drawing.traces, drawing.heights, strict=False):
            if top < frame.bottom or bottom > frame.top:
                continue
            line, band = trace.seen(frame, sharpness)
            self._stroke(painter, band, band_colour())
            if isinstance(line, Strokes):
                self._stroke(painter, line, ink)
            else:
                is_smooth = len(line[0]) * len(drawing.traces) <= _MOST_SMOOTHED
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_smooth)
                self._path(painter, *line, ink, "finite")
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self._label(painter, drawing, frame)

    def _shade(self, painter: QPainter, drawing: SeriesDrawing, frame: Frame) -> None:
        across, down = self.pixels(drawing.shades[:, :2], drawing.shades[:, 2:])
        widening = np.maximum(_NARROWEST_SHADE - np.diff(across), 0) / 2
        across = (across + widening * [-1, 1]).clip(0, frame.width)
        down = down.clip(0, frame.height)
        shades = np.column_stack([across[:, 0], down[:, 1], np.diff(across), -np.diff(down)])
        is_seen = (shades[:, 2:] > 0).all(1)
        for is_noted in True, False:
            colour = shade_colour(is_noted)
            own = shades[is_seen & (drawing.are_noted == is_noted)]
            for shade in np.unique(own.round(), axis=0).tolist():
                painter.fillRect(QRectF(*shade), colour)

    def _stroke(self, painter: QPainter, strokes: Strokes, colour: QColor) -> None:
        is_drawn = ~np.isnan(strokes.bottoms + strokes.tops)
        ends = np.column_stack([strokes.bottoms, strokes.tops])[is_drawn].ravel()
        self._path(painter, np.repeat(strokes.x[is_drawn], 2), ends, colour, "pairs")

    def _path(self, painter: QPainter, x: Floats, y: Floats, colour: QColor, joins: str) -> None:
        if len(x):
            painter.setPen(QPen(colour, 0))  # Only the thinnest pen is drawn quickly.
            painter.drawPath(pg.arrayToQPath(*self.pixels(x, y), connect=joins))

    def _label(self, painter: QPainter, drawing: SeriesDrawing, frame: Frame) -> None:
        width = frame.width / (frame.right - frame.left)
        if width < _LABELLED_WIDTH or frame.height / (frame.top - frame.bottom) < _LABELLED_HEIGHT:
            return
        painter.setFont(small_font())
        painter.setPen(QColor(colours().text))
        metrics = painter.fontMetrics()
        for left, top, name in drawing.labels:
            if frame.left - 1 < left < frame.right and frame.bottom < top < frame.top + 1:
                (x,), (y,) = self.pixels(np.array([left]), np.array([top]))
                text = metrics.elidedText(name, Qt.TextElideMode.ElideLeft, int(width) - 4)
                painter.drawText(QPointF(x, y + metrics.ascent() - 1), text)
