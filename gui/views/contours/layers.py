"""Draws a relief: the filled map with its lines, and the colour bar beside it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPainterPath, QTransform

from engine.core.arrays import Floats
from engine.pictures.relief import Relief
from engine.pictures.ticks import tick_text
from gui.plots.band import small_font
from gui.plots.plot import Plot
from gui.state.guard import guarded
from gui.widgets.painting import scaled_font
from gui.widgets.theme import colours, translucent

_BAR_WIDTH = 9
_MOST_JOINED = 1_500  # Segments of the cut. Drawn one by one they are quicker, but look beaded.
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


def band_colours(levels: Floats, cut: float) -> list[tuple[QColor, QColor]]:
    """Each band's colour below the cut and above it: cool, then warm, and palest at the cut."""
    step = levels[1] - levels[0] if len(levels) > 1 else abs(cut) or 1.0
    middles = np.append(levels - step / 2, levels[-1] + step / 2 if len(levels) else cut)
    depths = np.clip((cut - middles) / max(cut - middles[0], 2 * step), 0, 1)
    heights = np.clip((middles - cut) / max(middles[-1] - cut, 3 * step), 0, 1)
    places = np.append(0.4 - 0.4 * depths, 0.56 + 0.44 * heights)
    shades = [
        QColor(*rgba) for rgba in pg.ColorMap(None, colours().score_ramp).map(places).tolist()
    ]
    return list(zip(shades[: len(middles)], shades[len(middles) :], strict=True))


class ContourLayer(pg.GraphicsObject):
    """It stays where it was surveyed, and so moves with a pan until the next relief arrives."""

    def __init__(self) -> None:
        super().__init__()
        self.relief: Relief | None = None
        self.cut, self._colours = 0.0, colours()
        self._image = QImage()
        self._lines = QPainterPath()
        self._cut_line: Floats = np.empty((0, 2))
        self._cut_segments: list[QLineF] = []
        self._is_exporting = False

    def show_relief(self, relief: Relief | None, cut: float = 0) -> None:
        if relief is self.relief and cut == self.cut and colours() is self._colours:
            return
        self._colours = colours()
        if relief is not self.relief:
            self.prepareGeometryChange()
            self.relief = relief
            if relief:
                frame = relief.frame
                place = QTransform().translate(frame.left, frame.bottom)
                across, up = frame.right - frame.left, frame.top - frame.bottom
                self.setTransform(place.scale(across / frame.width, up / frame.height))
                self._lines = _path(np.concatenate([np.empty((0, 2)), *relief.lines]))
        if relief:
            self.cut, self._cut_line = cut, relief.line_at(cut)
            ends = np.hstack([self._cut_line[:-1], self._cut_line[1:]])
            self._cut_segments = [QLineF(*four) for four in ends[~np.isnan(ends.sum(1))].tolist()]
            shades = np.ascontiguousarray(relief.bands * 2 + (relief.image > cut), np.uint8)
            height, width = shades.shape
            image = QImage(shades.data, width, height, width, QImage.Format.Format_Indexed8)
            image.setColorTable(
                [c.rgb() for pair in band_colours(relief.levels, cut) for c in pair]
            )
            self._image = image.convertToFormat(QImage.Format.Format_RGB32)
        self.update()

    def boundingRect(self) -> QRectF:
        frame = self.relief.frame if self.relief else None
        return QRectF(0, 0, frame.width, frame.height) if frame else QRectF()

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        if self.relief is None:
            return
        if self._is_exporting:
            self._fill_bands(painter, self.relief)
        else:
            painter.drawImage(self.boundingRect(), self._image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        to_box = self.itemTransform(self.getViewBox())[0]
        if not self._is_exporting:
            self._sketch_lines(painter)
        # Pens and words keep their size in a zoom, and grow with a picture that is saved large.
        painter.setTransform(to_box.inverted()[0], combine=True)
        if self._is_exporting:
            self._stroke_lines(painter, to_box)
        painter.setFont(scaled_font(small_font(), 0.9))
        painter.setPen(QColor(colours().muted))
        for label in self.relief.labels:
            painter.save()
            painter.translate(to_box.map(QPointF(label.x, label.y)))
            painter.rotate(-label.angle)
            painter.drawText(QRectF(-1, -1, 2, 2), _CENTRED, label.text)
            painter.restore()

    def setExportMode(self, is_exporting: bool, _: object = None) -> None:
        self._is_exporting = is_exporting

    def _fill_bands(self, painter: QPainter, relief: Relief) -> None:
        """As shapes, each over the one below, since enlarged pixels would show their steps."""
        shades = band_colours(relief.levels, self.cut)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for level in -np.inf, *sorted([*relief.levels, self.cut]):
            band = int(np.searchsorted(relief.levels, level, "right"))
            painter.fillPath(
                _path(relief.area_between(level, np.inf)), shades[band][int(level >= self.cut)]
            )

    def _sketch_lines(self, painter: QPainter) -> None:
        """Qt is many times faster at one-pixel lines and separate segments than at wide paths."""
        sharpness = painter.device().devicePixelRatioF()
        thin = translucent(colours().muted, min(0.34 * sharpness, 0.8))
        painter.strokePath(self._lines, pg.mkPen(thin, width=1))
        painter.setPen(pg.mkPen(colours().flagged, width=2 * sharpness))
        if len(self._cut_segments) > _MOST_JOINED:
            painter.drawLines(self._cut_segments)
        else:
            painter.strokePath(_path(self._cut_line), painter.pen())

    def _stroke_lines(self, painter: QPainter, to_box: QTransform) -> None:
        for path, colour, width in (
            (self._lines, translucent(colours().muted, 0.42), 0.8),
            (_path(self._cut_line), QColor(colours().flagged), 2),
        ):
            painter.strokePath(to_box.map(path), pg.mkPen(colour, width=width, cosmetic=False))


class ColourBar(pg.GraphicsWidget):
    """As tall as the plot's box, with the cut marked on it."""

    def __init__(self, plot: Plot, layer: ContourLayer) -> None:
        super().__init__()
        self._plot, self._layer = plot, layer
        self.setFont(small_font())
        self.refit()

    def refit(self) -> None:
        relief, metrics = self._layer.relief, QFontMetricsF(self.font())
        texts = ["Score", *(map(tick_text, relief.levels) if relief else ())]
        widest = max(metrics.horizontalAdvance(text) for text in texts[1:] or texts)
        # Never narrower than before: a new width resizes the plot, which asks for a new relief.
        self.setFixedWidth(max(_BAR_WIDTH + 6 + widest, 40, self.minimumWidth()))
        self.update()

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        if (relief := self._layer.relief) is None:
            return
        levels, cut, metrics = relief.levels, self._layer.cut, QFontMetricsF(self.font())
        box = self.mapRectFromItem(self._plot.box, self._plot.box.rect())
        step = box.height() / (len(levels) + 1)
        ends = np.array([relief.mesh.min(), *levels, relief.mesh.max()])
        cut_y = box.bottom() - step * np.interp(cut, ends, np.arange(len(ends)))
        painter.setFont(self.font())
        painter.setPen(QColor(colours().muted))
        for k, (below, above) in enumerate(band_colours(levels, cut)):
            top = box.bottom() - (k + 1) * step
            change = min(max(cut_y, top), top + step)
            painter.fillRect(QRectF(0, top, _BAR_WIDTH, change - top), above)
            painter.fillRect(QRectF(0, change, _BAR_WIDTH, top + step - change), below)
            if k < len(levels) and k % int(metrics.height() / step + 1) == 0:
                at = QPointF(_BAR_WIDTH + 5, top + metrics.capHeight() / 2)
                painter.drawText(at, tick_text(levels[k]))
        painter.drawText(QPointF(5, box.bottom() + metrics.ascent() + 6), "Score")
        painter.setPen(pg.mkPen(colours().edge, width=0.8, cosmetic=False))
        painter.drawRect(QRectF(0, box.top(), _BAR_WIDTH, box.height()))
        if ends[0] <= cut <= ends[-1]:
            painter.fillRect(QRectF(0, cut_y - 1, _BAR_WIDTH + 2, 2), QColor(colours().flagged))


def _path(points: Floats) -> QPainterPath:
    return pg.arrayToQPath(points[:, 0], points[:, 1], connect="finite")
