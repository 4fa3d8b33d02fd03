"""A layer over a plot that draws in pixels, so that zooming never stretches its lines or text."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from engine.core.arrays import Floats
from gui.plots.plot import PlotBox
from gui.state.guard import guarded

_FAR_PIXELS = 50_000  # Qt's rasteriser works in 16 bits and a fraction.


class Overlay(pg.GraphicsObject):
    def __init__(self, box: PlotBox) -> None:
        super().__init__()
        self.box = box
        self.setParentItem(self.box)
        self.setZValue(100)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.box.sigRangeChanged.connect(self._on_moved)
        self.box.sigResized.connect(self._on_moved)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Where to draw these positions, with the very far ones brought within Qt's reach."""
        across, down = self.box.pixels(x, y)
        return np.clip(across, -_FAR_PIXELS, _FAR_PIXELS), np.clip(down, -_FAR_PIXELS, _FAR_PIXELS)

    def boundingRect(self) -> QRectF:
        return self.box.rect()

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        self.draw(painter)

    def _on_moved(self) -> None:
        self.prepareGeometryChange()
        self.update()
