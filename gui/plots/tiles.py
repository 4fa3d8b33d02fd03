"""A grid of shaded, labelled tiles: a confusion matrix, or the agreement between methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from gui.state.guard import guarded
from gui.widgets.controls import tooltip
from gui.widgets.painting import RIGHT, fill_rounded, scaled_font
from gui.widgets.theme import colours, translucent

_CENTRE = Qt.AlignmentFlag.AlignCenter
_LARGEST_TILE = 130


@dataclass(frozen=True)
class Tile:
    text: str
    colour: str
    strength: float  # From 0 to 1.
    note: str = ""  # Under the text.
    tip: str = ""


class TileGrid(pg.GraphicsWidget):
    clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.row_names: Sequence[str] = ()
        self.column_names: Sequence[str] = ()
        self.tiles: Sequence[Sequence[Tile]] = ()
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def fill(
        self, row_names: Sequence[str], column_names: Sequence[str], tiles: Sequence[Sequence[Tile]]
    ) -> None:
        self.row_names, self.column_names, self.tiles = row_names, column_names, tiles
        self.update()

    def area(self, row: int, column: int) -> QRectF:
        """Of one tile. Row -1 and column -1 hold the names."""
        metrics = QFontMetricsF(self.font())
        left = max((metrics.size(0, name).width() for name in self.row_names), default=0) + 8
        top = max((metrics.size(0, name).height() for name in self.column_names), default=0) + 4
        width = min((self.width() - left) / max(len(self.column_names), 1), _LARGEST_TILE)
        height = min((self.height() - top - 4) / max(len(self.row_names), 1), _LARGEST_TILE)
        return QRectF(
            left + column * width if column >= 0 else 0,
            top + row * height if row >= 0 else 0,
            width if column >= 0 else left - 6,
            height if row >= 0 else top,
        )

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        painter.setPen(QColor(colours().muted))
        for row, name in enumerate(self.row_names):
            painter.drawText(self.area(row, -1), RIGHT, name)
        for column, name in enumerate(self.column_names):
            area = self.area(-1, column)
            elide, right = painter.fontMetrics().elidedText, Qt.TextElideMode.ElideRight
            lines = [elide(line, right, int(area.width())) for line in name.split("\n")]
            painter.drawText(area, _CENTRE, "\n".join(lines))
        for row, tiles in enumerate(self.tiles):
            for column, tile in enumerate(tiles):
                self._paint_tile(painter, self.area(row, column).adjusted(1, 1, -1, -1), tile)

    def _paint_tile(self, painter: QPainter, area: QRectF, tile: Tile) -> None:
        fill_rounded(painter, area, translucent(tile.colour, 0.05 + 0.5 * tile.strength), 4)
        painter.setPen(QColor(colours().text))
        font = self.font()
        if tile.note:
            line = QFontMetricsF(font).height()
            painter.setFont(font)
            painter.drawText(area.translated(0, 0.65 * line), _CENTRE, tile.note)
            area = area.translated(0, -0.55 * line)
            longest = max(len(each.text) for tiles in self.tiles for each in tiles)
            font = scaled_font(font, 1.4 if longest <= 5 else 1.1, bold=True)
        painter.setFont(font)
        painter.drawText(area, _CENTRE, tile.text)

    def _place(self, event: Any) -> tuple[int, int] | None:
        places = ((r, c) for r in range(len(self.tiles)) for c in range(len(self.column_names)))
        return next((place for place in places if self.area(*place).contains(event.pos())), None)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (place := self._place(event)):
            event.accept()
            self.clicked.emit(*place)

    def hoverEvent(self, event: Any) -> None:
        place = None if event.isExit() else self._place(event)
        self.setToolTip(tooltip(self.tiles[place[0]][place[1]].tip) if place else "")
