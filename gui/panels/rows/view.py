"""Paints the ranked table and turns clicks and keys into the shared selection."""

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from engine.core.arrays import Flags
from engine.review import Verdict
from gui.panels.rows.model import LINE, RANK, REASON, SCORE, VERDICT, Index, RowsModel
from gui.state.document import Document
from gui.state.guard import guarded
from gui.widgets.painting import LEFT, RIGHT
from gui.widgets.theme import colours

_PADDING = 6
_MEASURED_COLUMNS, _MEASURED_ROWS = 40, 24
_LONGEST_PAINTED = 300
_DIAMOND = [QPointF(0, -4), QPointF(4, 0), QPointF(0, 4), QPointF(-4, 0)]


class RowsView(QTableView):
    """Qt's own selection is off: it would need an object for each run of selected rows."""

    def __init__(self, document: Document, model: RowsModel) -> None:
        super().__init__()
        self._document, self.rows_model = document, model
        self.is_selected: Flags = np.zeros(0, bool)
        self.empty_text = ""
        self._anchor = 0
        self.setModel(model)
        self.setItemDelegate(_CellPainter(self))
        self.setAccessibleName("Ranked rows")
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.horizontalHeader().setSortIndicatorShown(True)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setResizeContentsPrecision(0)

    def fit_columns(self) -> None:
        model, metrics = self.rows_model, self.fontMetrics()
        for k, column in enumerate(model.columns[:_MEASURED_COLUMNS]):
            texts = [column.title]
            if k in (RANK, LINE):
                texts.append(f"{len(model.rows) * 2:,}")
            if k == SCORE:  # Room for any method's scores.
                texts.append("0.00000")
            if k not in (REASON, VERDICT):
                texts += column.cells(model.rows[:_MEASURED_ROWS])
            width = max(metrics.horizontalAdvance(text[:28]) for text in texts)
            self.setColumnWidth(k, width + 2 * _PADDING + (18 if k == RANK else 6))
        self.setColumnWidth(VERDICT, metrics.horizontalAdvance("Confirmed: a note"))
        self.setColumnWidth(REASON, max(self.width() // 2, 260))

    def show_selection(self, scroll: bool = True) -> None:
        result, selection = self.rows_model.result, self._document.selection
        if result is None:
            return
        self.is_selected = selection.mask(len(result.scores))
        places = np.flatnonzero(self.rows_model.rows == selection.current)
        if len(places) and places[0] != self.currentIndex().row():
            self._anchor = int(places[0])
            self._move_cursor(self._anchor, scroll)
        self.viewport().update()

    def selectAll(self) -> None:
        self._document.select(self.rows_model.rows)

    def keyboardSearch(self, search: str) -> None:
        """Off, as Qt would read every row to find a match."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self.rowAt(int(event.position().y()))
        if place < 0:
            return
        is_kept = event.button() != Qt.MouseButton.LeftButton
        if not (is_kept and self.is_selected[self.rows_model.rows[place]]):
            self._select(place, event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.rowAt(int(event.position().y()))
        is_dragging = bool(event.buttons() & Qt.MouseButton.LeftButton)
        if is_dragging and place not in (-1, self.currentIndex().row()):
            self._select(place, Qt.KeyboardModifier.ShiftModifier)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and len(self.rows_model.rows):
            self._move_cursor(
                0 if event.key() == Qt.Key.Key_Home else len(self.rows_model.rows) - 1
            )
        else:
            super().keyPressEvent(event)
        if (place := self.currentIndex().row()) not in (before, -1):
            self._select(place, event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not len(self.rows_model.rows):
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colours().muted))
                painter.drawText(
                    self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.empty_text
                )

    def _select(self, place: int, keys: Qt.KeyboardModifier) -> None:
        if self.rows_model.result is None or not self._is_up_to_date():
            return
        rows = self.rows_model.rows
        row: int | None = int(rows[place])
        if keys & Qt.KeyboardModifier.ShiftModifier:
            chosen = rows[min(place, self._anchor) : max(place, self._anchor) + 1]
        elif keys & Qt.KeyboardModifier.ControlModifier:
            self._anchor, chosen = place, self._document.selection.toggled(int(rows[place]))
            row = row if row in chosen else None
        else:
            self._anchor, chosen = place, rows[place : place + 1]
        self._move_cursor(place)
        self._document.select(chosen, row)

    def _is_up_to_date(self) -> bool:
        return bool(self.rows_model.result and self.rows_model.result.table is self._document.table)

    def _move_cursor(self, place: int, scroll: bool = True) -> None:
        across, down = self.horizontalScrollBar().value(), self.verticalScrollBar().value()
        index = self.rows_model.index(place, max(self.currentIndex().column(), 0))
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.scrollTo(index)
        self.horizontalScrollBar().setValue(across)
        if not scroll:
            self.verticalScrollBar().setValue(down)


class _CellPainter(QStyledItemDelegate):
    """One call for each cell, where Qt's own painter would ask the model seven times."""

    def __init__(self, view: RowsView) -> None:
        super().__init__(view)
        self._view = view

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, theme, area = self._view.rows_model, colours(), option.rect
        place, column = index.row(), index.column()
        row, result = model.rows[place], model.result
        assert result is not None
        is_flagged = result.scores[row] > result.cut.score
        if self._view.is_selected[row]:
            painter.fillRect(area, QColor(theme.tint))
        painter.setPen(QColor(theme.border))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        if column == RANK and is_flagged:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.flagged))
            painter.drawPolygon(
                QPolygonF(_DIAMOND).translated(area.left() + 9, area.center().y() + 1)
            )
            painter.restore()

        text = model.text(place, column)[:_LONGEST_PAINTED].replace("\n", " ")
        is_quiet = column == LINE or (column <= REASON and not is_flagged)
        colour = theme.muted if is_quiet else theme.flagged if column == SCORE else theme.text
        if column == VERDICT:
            colour = theme.good if text.lower().startswith(Verdict.CONFIRMED) else theme.muted
        painter.setPen(QColor(colour))
        area = area.adjusted(_PADDING, 0, -_PADDING, 0)
        text = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, RIGHT if model.columns[column].is_number else LEFT, text)
