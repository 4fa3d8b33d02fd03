"""A small table of figures that copies into a spreadsheet."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from engine.exact.phrasing import Cells


class FigureTable(QTableWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._cells: Cells = []

    def fill(self, cells: Cells) -> None:
        """The first line is the header."""
        self._cells = cells
        self.clear()
        self.setRowCount(max(len(cells) - 1, 0))
        self.setColumnCount(len(cells[0]) if cells else 0)
        for place, line in enumerate(cells):
            for column, text in enumerate(line):
                item = QTableWidgetItem(text)
                side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                if place:
                    self.setItem(place - 1, column, item)
                else:
                    self.setHorizontalHeaderItem(column, item)
        if cells:
            self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)

    def copy(self) -> None:
        QGuiApplication.clipboard().setText("".join("\t".join(line) + "\n" for line in self._cells))

    def event(self, event: QEvent) -> bool:
        # The window's own Copy is for the ranked rows, so this table claims the keys first.
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            if event.type() == QEvent.Type.KeyPress:
                self.copy()
            event.accept()
            return True
        return super().event(event)
