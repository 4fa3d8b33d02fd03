"""Paints a cloud of rows and its markers in one pass, which keeps a matrix of plots fast."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from engine.core.arrays import Floats
from engine.pictures.raster import Frame
from gui.plots.overlay import Overlay
from gui.plots.plot import PlotBox
from gui.widgets.theme import translucent


@dataclass(frozen=True)
class Mark:
    shape: str  # "dot", "diamond", "square" or "ring".
    size: float
    colour: str
    opacity: float = 1
    line_width: float = 0
    line_colour: str = ""

    def dress(self, painter: QPainter) -> None:
        is_ring = self.shape == "ring"
        line = (self.line_colour or self.colour) if self.line_width else None
        painter.setPen(pg.mkPen(line, width=self.line_width, cosmetic=False))
        painter.setBrush(translucent(self.colour, 0 if is_ring else self.opacity))

    def draw(self, painter: QPainter, at: QPointF) -> None:
        radius = self.size / 2
        if self.shape == "diamond":
            corners = (0, -1), (0.82, 0), (0, 1), (-0.82, 0)
            painter.drawPolygon([at + QPointF(*corner) * radius for corner in corners])
        elif self.shape == "square":
            painter.drawRect(QRectF(at.x() - radius, at.y() - radius, self.size, self.size))
        else:
            painter.drawEllipse(at, radius, radius)


class RowLayer(Overlay):
    def __init__(self, box: PlotBox, order: tuple[str, ...]) -> None:
        """`order` names the groups of points, from the lowest to the topmost."""
        super().__init__(box)
        self.groups: dict[str, tuple[Mark, Floats, Floats] | None] = dict.fromkeys(order)
        self.density: tuple[QImage, Frame] | None = None
        self._is_exporting = False
        self._fragments = PrimitiveArray(QPainter.PixmapFragment, 10)
        self.setZValue(10)

    def place(self, group: str, mark: Mark, x: Floats, y: Floats) -> None:
        self.groups[group] = (mark, x, y) if len(x) else None
        self.update()

    def shade(self, shade: Floats | None, frame: Frame, colour: str) -> None:
        """Density from 0 to 1 over a frame, with the bottom row first."""
        self.density = None
        if shade is not None:
            pixels = np.empty((*shade.shape, 4), np.uint8)
            pixels[:] = np.array(QColor(colour).getRgb())
            pixels[..., 3] = np.where(shade > 0, 70 + 170 * shade, 0)
            height, width = shade.shape
            image = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888)
            self.density = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied), frame
        self.update()

    def clear(self) -> None:
        self.groups, self.density = dict.fromkeys(self.groups), None
        self.update()

    def setExportMode(self, is_exporting: bool, _: object = None) -> None:
        self._is_exporting = is_exporting

    def draw(self, painter: QPainter) -> None:
        frame = self.box.frame()
        if self.density:
            image, shaded = self.density
            (left, right), (start, end) = self.box.pixels(
                np.array([shaded.left, shaded.right]), np.array([shaded.bottom, shaded.top])
            )
            painter.save()
            painter.translate(left, start)
            painter.scale((right - left) / image.width(), (end - start) / image.height())
            painter.drawImage(0, 0, image)
            painter.restore()
        for mark, x, y in filter(None, self.groups.values()):
            x, y = self.box.pixels(x, y)
            seen = (x > -9) & (x < frame.width + 9) & (y > -9) & (y < frame.height + 9)
            if self._is_exporting:
                mark.dress(painter)
                for at in zip(x[seen].tolist(), y[seen].tolist(), strict=True):
                    mark.draw(painter, QPointF(*at))
            elif seen.any():
                self._stamp(painter, mark, x[seen], y[seen])

    def _stamp(self, painter: QPainter, mark: Mark, x: Floats, y: Floats) -> None:
        sharpness = painter.device().devicePixelRatioF()
        sprite = _sprite(mark, sharpness)
        self._fragments.resize(len(x))
        fragments = self._fragments.ndarray()
        fragments[:, 0], fragments[:, 1] = x, y
        # The part of the sprite to use, its scale, rotation and opacity.
        fragments[:, 2:] = 0, 0, sprite.width(), sprite.height(), 1 / sharpness, 1 / sharpness, 0, 1
        stamps = self._fragments.drawargs()
        painter.drawPixmapFragments(*stamps, QPixmap.fromImage(sprite))  # type: ignore[call-arg]


@lru_cache(maxsize=256)
def _sprite(mark: Mark, sharpness: float) -> QImage:
    side = math.ceil((mark.size + 2 * mark.line_width) * sharpness)
    sprite = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(sharpness, sharpness)
        mark.dress(painter)
        mark.draw(painter, QPointF())
    return sprite
