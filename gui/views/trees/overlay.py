"""A layer over a plot that draws in pixels, so that zooming never stretches its lines or text."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from engine.arrays import Floats
from gui.plots.guard import guarded
from gui.plots.plot import Plot

_FAR_PIXELS = 50_000  # Qt's rasteriser works in 16 bits and a fraction.


class Overlay(pg.GraphicsObject):
    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self.box = plot.box
        self.setParentItem(self.box)
        self.setZValue(100)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.box.sigRangeChanged.connect(self._on_moved)
        self.box.sigResized.connect(self._on_moved)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        (left, right), (low, high) = self.box.viewRange()
        share = (y - low) / (high - low)
        across = (x - left) / (right - left) * self.box.width()
        down = (share if self.box.yInverted() else 1 - share) * self.box.height()
        return np.clip(across, -_FAR_PIXELS, _FAR_PIXELS), np.clip(down, -_FAR_PIXELS, _FAR_PIXELS)

    def boundingRect(self) -> QRectF:
        return self.box.rect()

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.draw(painter)

    def _on_moved(self) -> None:
        self.prepareGeometryChange()
        self.update()
