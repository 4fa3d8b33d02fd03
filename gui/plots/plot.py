"""One pair of axes: panning, zooming, the lasso, and ticks in a column's own terms."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainterPath, QPolygonF
from PySide6.QtWidgets import QGraphicsPathItem

from engine.data.features import Role
from gui.document import Document
from gui.plots.scale import Scale
from gui.theme import colours, translucent
from gui.widgets.controls import rich

Range = tuple[float, float]

_ADDING = Qt.KeyboardModifier.ControlModifier
_LONGEST_TITLE = 36


class Axis(pg.AxisItem):
    def __init__(self, orientation: str) -> None:
        self.column_scale = Scale()
        self._texts: dict[float, str] = {}
        super().__init__(orientation, maxTickLength=3)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickTextOffset=3)

    def set_scale(self, scale: Scale, title: str | None = None) -> None:
        """The title is the column's name unless one is given."""
        self.column_scale = scale
        self.picture = None
        name = scale.field.name.replace("\n", " ")
        name = name if len(name) <= _LONGEST_TITLE else name[: _LONGEST_TITLE - 1] + "…"
        self.set_title(name + (" (log)" if scale.log_unit else "") if title is None else title)

    def set_title(self, title: str) -> None:
        self.setLabel(rich(title))
        self.showLabel(bool(title))

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        field, low, high = self.column_scale.field, min(low, high), max(low, high)
        if self.orientation in ("left", "right"):
            ticks = self.column_scale.ticks(
                low, high, max(int(pixels / (18 if field.levels else 36)), 2)
            )
        else:
            ticks = self.column_scale.ticks(low, high, max(int(pixels / 44), 2))
            room = 8 * max((len(text) for _, text in ticks), default=0) + 12
            if len(ticks) * room > pixels:
                most = max(int(pixels / room), 1 if field.role is Role.CATEGORY else 2)
                ticks = self.column_scale.ticks(low, high, most)
        self._texts = {float(position): text for position, text in ticks}
        return [(1.0, list(self._texts))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._texts.get(value, "") for value in values]


class PlotBox(pg.ViewBox):
    """Drag pans, the wheel zooms, a double click goes home, and Shift-drag draws a lasso."""

    clicked = Signal(object, bool)  # The position in pixels, and whether it adds to a selection.
    lassoed = Signal(object, bool)  # A QPolygonF in pixels, likewise.
    hovered = Signal(object)  # The position in pixels, or None on leaving.

    def __init__(self, document: Document) -> None:
        super().__init__(enableMenu=False)
        self._document = document
        self._home: tuple[Range, Range] | None = None
        self._lasso_points: list[QPointF] = []
        self._lasso = QGraphicsPathItem(self)
        self._lasso.setZValue(1e6)
        self.takes_lasso = False

    def set_home(self, x_range: Range, y_range: Range) -> None:
        """Show this range now, and whenever the user resets the view."""
        self._home = x_range, y_range
        self.go_home()

    def go_home(self) -> None:
        if self._home:
            self.setRange(xRange=self._home[0], yRange=self._home[1], padding=0)
        else:
            self.enableAutoRange()

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        event.accept()
        if event.double():
            self.go_home()
        else:
            self.clicked.emit(QPointF(event.pos()), bool(event.modifiers() & _ADDING))

    def hoverEvent(self, event: Any) -> None:
        is_over = not event.isExit() and not event.buttons()
        self.hovered.emit(QPointF(event.pos()) if is_over else None)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        wanted = self._document.is_lasso_on or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        is_left = event.button() == Qt.MouseButton.LeftButton
        if event.isStart() and self.takes_lasso and wanted and is_left and axis is None:
            self._lasso_points = [QPointF(event.buttonDownPos())]
            self._lasso.setPen(pg.mkPen(colours().accent, width=1.5))
            self._lasso.setBrush(translucent(colours().accent, 0.12))
        if not self._lasso_points:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self._lasso_points.append(QPointF(event.pos()))
        outline, path = QPolygonF(self._lasso_points), QPainterPath()
        if event.isFinish():
            self._lasso_points = []
            self.lassoed.emit(outline, bool(event.modifiers() & _ADDING))
        else:
            path.addPolygon(outline)
            path.closeSubpath()
        self._lasso.setPath(path)


class Plot(pg.PlotItem):
    def __init__(self, document: Document) -> None:
        self.x_axis, self.y_axis = Axis("bottom"), Axis("left")
        self.box = PlotBox(document)
        axes = {"bottom": self.x_axis, "left": self.y_axis}
        super().__init__(viewBox=self.box, axisItems=axes, enableMenu=False)
        self.hideButtons()
        self.restyle()

    def restyle(self) -> None:
        for axis in self.x_axis, self.y_axis:
            axis.setPen(colours().edge)
            axis.setTextPen(colours().muted)
