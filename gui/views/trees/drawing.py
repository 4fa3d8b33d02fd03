"""Draws a tree's branches, and labels as many of its nodes as there is room for."""

from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontInfo,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
)

from engine.core.arrays import Flags, Floats, Integers
from engine.pictures.trees.layout import TreeLayout
from engine.pictures.trees.path import Path
from engine.pictures.trees.shown_forest import ShownForest
from engine.pictures.trees.terms import Sides
from gui.plots.overlay import Overlay
from gui.plots.plot import Plot
from gui.widgets.theme import colours

_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
_WIDEST_BRANCH = 7
_PADDING = 4.5
_GAP = 10
_MOST_LABELS = 250
_REACH_PIXELS = 8


class Captions:
    """The words on one tree's nodes, and the room that they need. Ask about parents first."""

    def __init__(self, subject: ShownForest, path: Path, font: QFont) -> None:
        self._subject, self._path = subject, path
        self._ancestries = {path.root: [path.root]}
        self._questions: dict[int, str] = {}
        self.font = QFont(font)
        self.font.setPixelSize(round(QFontInfo(font).pixelSize() * 0.9))  # The same in an SVG.
        self.metrics = QFontMetricsF(self.font)
        self._widths: dict[tuple[int, bool], float] = {}

    def sides(self, node: int) -> tuple[str, Sides]:
        ancestry = self._ancestries[node]
        for child in self._subject.forest.children(node):
            self._ancestries[child] = [*ancestry, child]
        return self._subject.sides(ancestry, self._path)

    def question(self, node: int) -> str:
        """What is true of the rows that go left."""
        if node not in self._questions:
            name, sides = self.sides(node)
            of_name = Qt.TextElideMode.ElideRight, 110
            if len(self._subject.forest.weights(node)) > 1:
                of_name = Qt.TextElideMode.ElideMiddle, 210  # It has a column at each end.
            self._questions[node] = " ".join(
                self.metrics.elidedText(" ".join(part.split()), *how)
                for part, how in ((name, of_name), (sides.left, (Qt.TextElideMode.ElideRight, 140)))
            )
        return self._questions[node]

    def size(self, node: int) -> str:
        return f"{self._subject.forest.size[node]:,}"

    def width(self, node: int, is_open: bool) -> float:
        if (node, is_open) not in self._widths:
            text = self.size(node) + (self.question(node) if is_open else "")
            padding = 4 * _PADDING if is_open else 2
            self._widths[node, is_open] = self.metrics.horizontalAdvance(text) + padding
        return self._widths[node, is_open]

    def room(self, node: int, is_open: bool) -> float:
        return self.width(node, is_open) + _GAP


class TreeDrawing(Overlay):
    def __init__(self, plot: Plot) -> None:
        super().__init__(plot.box)
        self.layout: TreeLayout | None = None
        self.labels: dict[int, QRectF] = {}  # By place in the layout, as last drawn.
        self._depth = 0

    def set_tree(
        self, layout: TreeLayout, captions: Captions, sizes: Integers, on_path: Flags
    ) -> None:
        self.layout, self._captions, self._sizes, self._on_path = layout, captions, sizes, on_path
        self.labels = {}
        self.update()

    def clear(self) -> None:
        self.layout = None
        del self._captions

    def set_depth(self, depth: int) -> None:
        """The path is lit this far."""
        self._depth = depth
        self.update()

    def place_at(self, position: QPointF) -> int | None:
        if self.layout is None:
            return None
        for place, area in self.labels.items():
            if area.contains(position):
                return place
        x, y = self.pixels(self.layout.x, self.layout.depth.astype(float))
        distances = np.hypot(x - position.x(), y - position.y())
        return int(distances.argmin()) if distances.min() <= _REACH_PIXELS else None

    def draw(self, painter: QPainter) -> None:
        if (layout := self.layout) is None:
            return
        x, y = self.pixels(layout.x, layout.depth.astype(float))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        lit = self._on_path & (layout.depth <= self._depth)
        self._draw_branches(painter, layout, x, y, lit)
        width, height = self.box.width(), self.box.height()
        shown = np.flatnonzero((x > -9) & (x < width + 9) & (y > -9) & (y < height + 9))
        for place in shown.tolist():
            self._draw_node(painter, layout, place, QPointF(x[place], y[place]), lit[place])
        painter.setFont(self._captions.font)
        self._place_labels(layout, shown, x, y)
        for place, area in self.labels.items():
            self._draw_label(painter, layout, place, area, lit[place])

    def _draw_branches(
        self, painter: QPainter, layout: TreeLayout, x: Floats, y: Floats, lit: Flags
    ) -> None:
        top_x, top_y = x[layout.parents], y[layout.parents]
        in_view = (np.maximum(x, top_x) > 0) & (np.minimum(x, top_x) < self.box.width())
        in_view &= (y > 0) & (top_y < self.box.height()) & (layout.depth > 0)
        widths = (1 + (_WIDEST_BRANCH - 1) * (self._sizes / self._sizes[0]) ** 0.6).round()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for chosen, colour, extra in (~lit, colours().edge, 0), (lit, colours().accent, 1):
            for place in np.flatnonzero(in_view & chosen).tolist():
                middle = (top_y[place] + y[place]) / 2
                curve = QPainterPath(QPointF(top_x[place], top_y[place]))
                curve.cubicTo(top_x[place], middle, x[place], middle, x[place], y[place])
                painter.setPen(QPen(QColor(colour), widths[place] + extra))
                painter.drawPath(curve)

    def _draw_node(
        self, painter: QPainter, layout: TreeLayout, place: int, centre: QPointF, is_lit: bool
    ) -> None:
        colour = QColor(colours().accent if is_lit else colours().normal)
        painter.setPen(QPen(colour, 1))
        painter.setBrush(QColor(colours().surface) if layout.is_open[place] else colour)
        if layout.is_folded[place]:
            corners = QPointF(0, -4), QPointF(4, 3), QPointF(-4, 3)
            painter.drawPolygon(QPolygonF([centre + corner for corner in corners]))
        else:
            radius = 4 if is_lit else 2.5 if layout.is_open[place] else 1.8
            painter.drawEllipse(centre, radius, radius)

    def _place_labels(self, layout: TreeLayout, shown: Integers, x: Floats, y: Floats) -> None:
        """The path's come first, then those of large nodes. None may hide a label or a node."""
        order = shown[np.lexsort([-self._sizes[shown], ~self._on_path[shown]])][:_MOST_LABELS]
        self.labels = {}
        for place in order.tolist():
            for area in self._label_areas(layout, place, QPointF(x[place], y[place])):
                covered = (np.abs(x[shown] - area.center().x()) < area.width() / 2 + 2) & (
                    np.abs(y[shown] - area.center().y()) < area.height() / 2
                )
                is_clear = (shown[covered] == place).all()
                padded = area.adjusted(-1, -0.5, 1, 0.5)
                if is_clear and not any(map(padded.intersects, self.labels.values())):
                    self.labels[place] = area
                    break

    def _label_areas(self, layout: TreeLayout, place: int, at: QPointF) -> Iterator[QRectF]:
        """Where a node's label could go, the best first. One on the path may slide aside."""
        metrics, is_open = self._captions.metrics, bool(layout.is_open[place])
        width = self._captions.width(int(layout.nodes[place]), is_open)
        if not is_open:
            yield QRectF(at.x() - width / 2, at.y() + 4, width, metrics.ascent())
            return
        height = metrics.height() + 3
        for share in (0.5, 0.3, 0.7, 0.05, 0.95) if self._on_path[place] else (0.5,):
            left = max(min(at.x() - share * width, self.box.width() - width - 1), 1)
            yield QRectF(left, at.y() - height / 2, width, height)

    def _draw_label(
        self, painter: QPainter, layout: TreeLayout, place: int, area: QRectF, is_lit: bool
    ) -> None:
        theme, node = colours(), int(layout.nodes[place])
        size = self._captions.size(node)
        if not layout.is_open[place]:
            painter.setPen(QColor(theme.accent if is_lit else theme.muted))
            painter.drawText(area, _CENTRED, size)
            return
        painter.setPen(pg.mkPen(theme.accent if is_lit else theme.edge, cosmetic=False))
        painter.setBrush(QColor(theme.tint if is_lit else theme.field))
        painter.drawRoundedRect(area, 4, 4)
        divider = area.right() - self._captions.width(node, False) - 2 * _PADDING + 2
        painter.drawLine(QPointF(divider, area.top()), QPointF(divider, area.bottom()))
        inner = area.adjusted(_PADDING, 0, -_PADDING, 0)
        middle = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        painter.setPen(QColor(theme.text))
        painter.drawText(inner, middle | Qt.AlignmentFlag.AlignLeft, self._captions.question(node))
        painter.setPen(QColor(theme.muted))
        painter.drawText(inner, middle | Qt.AlignmentFlag.AlignRight, size)
