"""A ROC or precision-recall curve, with the cut as a point to drag along it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal

from engine.core.arrays import Floats, Integers
from engine.core.features import Field
from engine.pictures.scale import Scale
from gui.plots.band import Key
from gui.plots.pens import line_pen
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.widgets.theme import colours

_DRAWN_POINTS = 1_500


def points_to_draw(x: Floats, y: Floats) -> Integers:
    """All the points of a short curve, or points at equal distances along a long one."""
    if len(x) <= _DRAWN_POINTS:
        return np.arange(len(x))
    travelled = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
    marks = np.searchsorted(travelled, np.linspace(0, travelled[-1], _DRAWN_POINTS))
    return np.unique(np.append(marks, len(x) - 1))


class CurvePicture(Picture):
    point_chosen = Signal(int, object)  # The curve's point, and the gesture that chose it.

    def __init__(self, document: Document, name: str, x_title: str, y_title: str) -> None:
        super().__init__(document, name)
        self.setToolTip("Drag the point, or click the curve, to flag more or fewer.")
        self.setAntialiasing(True)
        self.plot = self.add_plot()
        self.plot.x_axis.set_scale(Scale(Field(x_title)))
        self.plot.y_axis.set_scale(Scale(Field(y_title)))
        self.plot.box.set_home((-0.04, 1.04), (-0.04, 1.04))
        self.plot.box.clicked.connect(self._on_click)
        self._chance, self.curve = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.marker = pg.TargetItem(size=13, symbol="o")
        self.marker.setCursor(Qt.CursorShape.OpenHandCursor)
        self.marker.sigPositionChanged.connect(self._on_drag)
        self.marker.sigPositionChangeFinished.connect(self._on_release)
        for item in self._chance, self.curve, self.marker:
            self.plot.addItem(item, ignoreBounds=True)
        self._gesture = object()
        self.empty()

    def empty(self) -> None:
        self._x = self._y = np.zeros(1)
        self._drawn: Integers = np.zeros(1, np.intp)

    def draw(self, x: Floats, y: Floats, drawn: Integers, chance: tuple[float, float]) -> None:
        """`chance` is the height, at each end, of the line that random scores would give."""
        self._x, self._y, self._drawn = x, y, drawn
        theme = colours()
        self.curve.setData(x[drawn], y[drawn], pen=line_pen(theme.accent))
        dotted = line_pen(theme.faint, 1.2, dotted=True)
        self._chance.setData([0, 1], list(chance), pen=dotted)
        self.marker.setPen(line_pen(theme.surface, 1.5))
        self.marker.setHoverPen(line_pen(theme.text, 1.5))
        self.marker.setBrush(pg.mkBrush(theme.flagged))
        self.marker.setHoverBrush(pg.mkBrush(theme.flagged))
        self.set_legend(
            [Key("As flagged now", theme.flagged, "o"), Key("Chance", theme.faint, "dashes")]
        )

    def mark(self, point: int) -> None:
        self.marker.blockSignals(True)
        self.marker.setPos(self._x[point], self._y[point])
        self.marker.blockSignals(False)

    def _choose_near(self, position: QPointF) -> None:
        across, up = self.plot.box.viewPixelSize()
        distances = np.hypot(
            (self._x[self._drawn] - position.x()) / across,
            (self._y[self._drawn] - position.y()) / up,
        )
        point = int(self._drawn[distances.argmin()])
        self.mark(point)
        self.point_chosen.emit(point, self._gesture)

    def _on_drag(self) -> None:
        self._choose_near(self.marker.pos())

    def _on_release(self) -> None:
        self._gesture = object()  # The next drag is another step to undo.

    def _on_click(self, position: QPointF) -> None:
        self._choose_near(self.plot.box.mapToView(position))
        self._on_release()
