"""The selected row's path, written out."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from engine.core.wording import one_line
from engine.pictures.trees.shown_forest import Rule
from gui.widgets.controls import button, column, label, row, tooltip
from gui.widgets.painting import LEFT, RIGHT
from gui.widgets.theme import colours

_HEADINGS = "", "Rule", "This row", "Rows"
_RULE, _CELL, _ROWS = 1, 2, 3
_LONGEST_TEXT = 90


class RuleList(QWidget):
    depth_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.heading = label(kind="strong", wrap=True)
        self.copy_button = button("Copy", self._copy, "link", "Copy these rules as text")
        self.table = QTableWidget(0, len(_HEADINGS))
        self.table.setProperty("kind", "ruled")
        self.table.setShowGrid(False)
        self.table.setTabKeyNavigation(False)
        self.table.setAccessibleName("The selected row's path")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setVerticalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.table.setMinimumSize(160, 50)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setMinimumSectionSize(0)
        for place, text in enumerate(_HEADINGS):
            tip = "How many of the tree's sampled rows meet every rule so far" * (place == _ROWS)
            self.table.setHorizontalHeaderItem(place, _item(text, place, tip))
        header = self.table.horizontalHeader()
        header.setMinimumSectionSize(16)
        header.setSectionsClickable(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(_RULE, QHeaderView.ResizeMode.Stretch)
        header.sectionResized.connect(self.table.resizeRowsToContents)
        self.table.currentCellChanged.connect(self._on_chosen)
        top = row(self.heading, self.copy_button)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.table, spacing=2))
        self._rules: list[Rule] = []

    def show_rules(self, heading: str, rules: list[Rule]) -> None:
        self._rules = rules
        self.heading.setText(heading)
        self.copy_button.setVisible(bool(rules))
        with QSignalBlocker(self.table):
            self.table.setRowCount(0)
            self.table.setRowCount(len(rules))
        for step, rule in enumerate(rules):
            texts = str(step + 1), rule.condition, rule.cell, f"{rule.rows_left:,}"
            for place, text in enumerate(texts):
                self.table.setItem(step, place, _item(text, place, text))
        self._fit()

    def set_depth(self, depth: int) -> None:
        """Fade the splits that are still to come, and mark the latest one of a replay."""
        for step in range(len(self._rules)):
            for place in range(len(_HEADINGS)):
                if item := self.table.item(step, place):
                    item.setForeground(QColor(colours().text if step < depth else colours().faint))
        if depth != self.table.currentRow() + 1:
            with QSignalBlocker(self.table):
                self.table.setCurrentCell(depth - 1 if depth < len(self._rules) else -1, _RULE)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        for place in 0, _CELL, _ROWS:
            self.table.resizeColumnToContents(place)
        self.table.setColumnWidth(
            _CELL, min(self.table.columnWidth(_CELL), int(0.3 * self.width()))
        )
        self.table.resizeRowsToContents()

    def _on_chosen(self, step: int) -> None:
        if step >= 0:
            self.depth_chosen.emit(step + 1)

    def _copy(self) -> None:
        lines = [
            f"{number}. {rule.condition} (this row: {rule.cell}; rows left: {rule.rows_left:,})"
            for number, rule in enumerate(self._rules, start=1)
        ]
        QGuiApplication.clipboard().setText("\n".join([self.heading.text(), *lines]))


def _item(text: str, place: int, tip: str) -> QTableWidgetItem:
    item = QTableWidgetItem(one_line(text, _LONGEST_TEXT))
    item.setTextAlignment(RIGHT if place == _ROWS else LEFT)
    item.setToolTip(tooltip(tip))
    return item
