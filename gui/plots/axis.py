"""An axis labelled in a column's own terms."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from engine.pictures.scale import Scale
from engine.pictures.ticks import Tick
from gui.plots.band import small_font
from gui.state.guard import guarded
from gui.widgets.controls import rich
from gui.widgets.theme import colours

_LABEL_GAP = 8
_OVERHANG = 2  # Pixels that a label may reach past either end of a level axis.


class Axis(pg.AxisItem):
    def __init__(self, orientation: str) -> None:
        self.column_scale = Scale()
        self._texts: dict[float, str] = {}
        self.keeps_within = False  # Whether labels must stay clear of a neighbouring axis.
        self._title = self._fitted_title = ""
        self._metrics = QFontMetricsF(small_font())
        super().__init__(orientation, maxTickLength=3)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickTextOffset=5 if self._is_upright else 3, tickFont=small_font())
        if not self._is_upright:  # Or pyqtgraph drops the labels that `_inside` would move.
            self.setStyle(hideOverlappingLabels=60)
        self.label.setFont(small_font())
        self.label.document().setDocumentMargin(2)

    def set_scale(self, scale: Scale, title: str | None = None) -> None:
        """The title is the column's name unless one is given."""
        self.column_scale = scale
        self.picture = None
        self.update()
        self.set_title(scale.title if title is None else title)

    def set_title(self, title: str) -> None:
        self._title = title
        self._fit_title()
        self.showLabel(bool(title))

    def resizeEvent(self, event: object = None) -> None:
        if event is not None:
            self._fit_title()
        super().resizeEvent(event)
        # pyqtgraph pushes the title past the axis's edge, against whatever comes next.
        self.label.moveBy(0, 0 if self._is_upright else -5)

    def setVisible(self, is_visible: bool) -> None:
        """Only `show` and `hide` give back the axis's room, or take it."""
        if is_visible:
            self.show()
        else:
            self.hide()

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        scale, low, high = self.column_scale, min(low, high), max(low, high)
        if self._is_upright:
            most = max(int(pixels / (16 if scale.field.levels else 32)), 4)
        else:
            most = max(int(pixels / 40), 6)
        # Fewer, rounder ticks read better than many with some left out.
        kept: list[Tick] = []
        for count in dict.fromkeys(max(most * share // 6, 2) for share in (6, 4, 3, 2)):
            ticks = scale.ticks(low, high, count)
            apart, collisions = self._apart(ticks, low, high, pixels)
            kept = apart if len(apart) >= min(len(kept), 2) else kept
            if collisions <= len(scale.squeezes):
                break
        self._texts = {float(position): text for position, text in kept}
        return [(1.0, list(self._texts))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._texts.get(value, "") for value in values]

    def generateDrawSpecs(self, painter: QPainter) -> Any:
        specs = super().generateDrawSpecs(painter)
        for area, *_ in specs[2] if specs and not self._is_upright else ():
            middle = area.center().x()
            area.translate(self._inside(middle, area.width(), self.size().width()) - middle, 0)
        return specs

    @guarded
    def paint(self, painter: QPainter, *arguments: object) -> None:
        super().paint(painter, *arguments)
        box = self.linkedView()
        if box is None or not self.style["showValues"]:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for squeeze in self.column_scale.squeezes:
            if not min(self.range) < squeeze.edge < max(self.range):
                continue
            at = box.mapFromViewToItem(self, QPointF(squeeze.edge, squeeze.edge))
            if self._is_upright:
                centre = QPointF(self.size().width() - 3, at.y())
                slant, gap = QPointF(3, -1.5), QPointF(0, 1.7)
            else:
                centre, slant, gap = QPointF(at.x(), 3), QPointF(1.5, -3), QPointF(1.7, 0)
            stroke = QLineF(centre - slant, centre + slant)
            painter.setPen(pg.mkPen(colours().muted, width=1.1, cosmetic=False))
            painter.drawLines([stroke.translated(gap * side) for side in (-1, 1)])

    @property
    def _is_upright(self) -> bool:
        return self.orientation in ("left", "right")

    def _inside(self, middle: float, length: float, pixels: float) -> float:
        """Where a label's middle goes, so that one near an end is not cut off."""
        least = 0 if self._is_upright else length / 2 - _OVERHANG
        return min(max(middle, least - self.x()), pixels - least)  # x() is the y axis's room.

    def _apart(
        self, ticks: list[Tick], low: float, high: float, pixels: float
    ) -> tuple[list[Tick], int]:
        """Without those whose label would touch an earlier one, and how many such there were."""
        kept: list[Tick] = []
        taken: list[tuple[float, float]] = []
        collisions = 0
        for position, text in ticks:
            length = self._metrics.horizontalAdvance(text) + _LABEL_GAP
            length = self._metrics.height() - 2 if self._is_upright else length
            half, at = length / 2, (position - low) / (high - low) * pixels
            inset = half * (0.6 if self._is_upright else 0.9)
            if self.keeps_within and not inset < at < pixels - inset:
                continue
            at = self._inside(at, length - _LABEL_GAP, pixels)
            if any(abs(at - other) < half + other_half for other, other_half in taken):
                collisions += 1
            else:
                kept.append((position, text))
                taken.append((at, half))
        return kept, collisions

    def _fit_title(self) -> None:
        room = self.size().height() if self._is_upright else self.size().width()
        fitted = self._metrics.elidedText(self._title, Qt.TextElideMode.ElideMiddle, max(room, 60))
        if fitted != self._fitted_title:
            self._fitted_title = fitted
            self.setLabel(rich(fitted))
