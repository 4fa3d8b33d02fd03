"""The grid of plots, in which each column keeps one range wherever it appears."""

from functools import partial
from itertools import product

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from engine.core.arrays import Flags
from engine.pictures.scale import padded_range
from gui.plots.picture import Picture
from gui.plots.rows import RowScatter, row_legend
from gui.state.document import Change, Document
from gui.views.pairs.diagonal import Binned, Diagonal
from gui.widgets.theme import colours

_AXIS_WIDTH, _LEVEL_AXIS_WIDTH, _AXIS_HEIGHT = 58, 104, 19
_GAP = 3


class Matrix(Picture):
    def __init__(self, document: Document, count: int) -> None:
        super().__init__(document, "Pairs")
        self.count, self._has_known = count, False
        self.cells = {place: self.add_plot(*place) for place in product(range(count), repeat=2)}
        self.diagonals = [Diagonal(self.cells[k, k].box) for k in range(count)]
        self.scatters = {
            (row, column): RowScatter(self, plot, marker_size=8 if count < 4 else 7, is_live=False)
            for (row, column), plot in self.cells.items()
            if row != column
        }
        self.grid.setSpacing(_GAP)
        self._axis_width = _AXIS_WIDTH
        for (row, column), plot in self.cells.items():
            plot.grid.setContentsMargins(0, 0, 0, 0)
            plot.setPreferredSize(1, 1)
            plot.x_axis.setVisible(row == count - 1)
            plot.y_axis.setVisible(column == 0)
            if row == count - 1:
                plot.x_axis.setHeight(_AXIS_HEIGHT)
            plot.x_axis.keeps_within = plot.y_axis.keeps_within = True
            plot.box.sigRangeChangedManually.connect(partial(self._spread_range, row, column))
            plot.box.went_home.connect(partial(self._spread_range, row, column))
            if row == column:
                plot.box.setMouseEnabled(y=False)
                plot.box.clicked.connect(partial(self._select_bar, row))
        self.grid.geometryChanged.connect(self._share_room)
        self.followed.connect(self._follow)

    def show_columns(self, columns: list[Binned], known: Flags | None) -> None:
        assert self.document.result
        has_levels = any(column.dimension.scale.field.levels for column in columns)
        self._axis_width = _LEVEL_AXIS_WIDTH if has_levels else _AXIS_WIDTH
        self._has_known = known is not None
        for (row, column), plot in self.cells.items():
            across, up = columns[column].dimension, columns[row].dimension
            plot.x_axis.set_scale(across.scale, "")
            plot.y_axis.set_scale(up.scale, "")
            if column == 0:
                plot.y_axis.setWidth(self._axis_width)
            plot.box.set_home(
                padded_range(np.array(across.home), 0.01), padded_range(np.array(up.home), 0.09)
            )
            if scatter := self.scatters.get((row, column)):
                scatter.set_points(across.positions, up.positions, known=known, go_home=False)
        for diagonal, binned in zip(self.diagonals, columns, strict=True):
            diagonal.binned = binned
        self._share_room()
        self._follow(Change.FLAGS | Change.THEME)

    def empty(self) -> None:
        for scatter in self.scatters.values():
            scatter.clear()
        for diagonal in self.diagonals:
            diagonal.show_counts(None)

    def _follow(self, changes: Change) -> None:
        if Change.THEME in changes:
            self.set_legend(row_legend(self._has_known))
            for plot in self.cells.values():
                plot.box.setBorder(pg.mkPen(colours().border))
        if Change.FLAGS in changes and (result := self.document.result):
            for diagonal in self.diagonals:
                diagonal.show_counts(diagonal.binned, result.cut.flagged_count)

    def _share_room(self) -> None:
        """Boxes of one size, though the first column and the last row also hold the axes."""
        layout, size, gaps = self.grid.layout, self.grid.size(), _GAP * self.count + 2
        width = max((size.width() - self._axis_width - gaps) / self.count, 1)
        height = max((size.height() - _AXIS_HEIGHT - gaps) / self.count, 1)
        for k in range(self.count):
            layout.setColumnPreferredWidth(k, width + self._axis_width * (k == 0))
            layout.setRowPreferredHeight(k, height + _AXIS_HEIGHT * (k == self.count - 1))

    def _spread_range(self, row: int, column: int, *_: object) -> None:
        across, up = self.cells[row, column].box.viewRange()
        ranges = {row: up, column: across}
        for (other_row, other_column), plot in self.cells.items():
            x_range, y_range = ranges.get(other_column), ranges.get(other_row)
            if x_range or y_range:
                plot.box.setRange(xRange=x_range, yRange=y_range, padding=0)

    def _select_bar(self, column: int, position: QPointF, _: bool) -> None:
        result, binned = self.document.result, self.diagonals[column].binned
        if result and binned:
            rows = binned.rows_at(result, self.cells[column, column].box.mapToView(position).x())
            if len(rows):
                self.document.select(rows)
