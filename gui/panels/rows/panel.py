"""Sorts, filters and copies the ranked rows."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np
from PySide6.QtCore import Qt, QTimer, Slot
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit, QSizePolicy

from engine.analysis.result import Result
from engine.core.arrays import Flags, Floats, Integers
from engine.core.errors import IsoscopeError
from engine.core.progress import Progress
from engine.core.wording import counted
from engine.export.clipboard import as_tabbed_text
from engine.review import Verdict
from gui.panels.rows.model import RANK, VERDICT, RowsModel, table_columns
from gui.panels.rows.view import RowsView
from gui.state.document import Change, Document
from gui.state.following import Panel
from gui.state.selection import RowFilter
from gui.widgets.controls import Chooser, button, column, label, no_shortcut, row, tooltip
from gui.widgets.theme import icon

MOST_COPIED_CELLS = 2_000_000
_TYPING_PAUSE_MILLISECONDS = 200


class Show(StrEnum):
    ALL = "All rows"
    FLAGGED = "Flagged"
    SELECTED = "Selected"
    TO_REVIEW = "Flagged, no verdict yet"
    CONFIRMED = "Confirmed"
    DISMISSED = "Dismissed"


class RowsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        # Commands export, copy and review its rows even while the picture is enlarged.
        self.follower.waits_while_hidden = False
        self.model = RowsModel(document)
        self.view = RowsView(document, self.model)
        self.view.horizontalHeader().sectionClicked.connect(self._on_header_click)
        self.show_choice = Chooser(
            lambda _: self._narrow(), {s: s.value for s in Show}, characters=9
        )
        self.show_choice.setAccessibleName("Rows to show")
        self.search = QLineEdit(placeholderText="Find in any column")
        self.search.setMaximumWidth(220)
        self.search.setAccessibleName("Find")
        self.search.setClearButtonEnabled(True)
        self.search.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MILLISECONDS)
        self._typing.timeout.connect(self._order)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.filter_chip = button("", lambda: document.set_row_filter(None))
        self.filter_chip.setIcon(icon("close"))
        self.filter_chip.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.count = label(kind="muted")
        bar = row(self.show_choice, self.search, self.filter_chip, None, self.count)
        bar.setStretchFactor(self.search, 3)
        self.setLayout(column(bar, self.view, spacing=4))
        self._sort: tuple[int, bool] | None = None  # The column, and whether it descends.
        self._ordered: Integers = np.empty(0, np.intp)
        document.changed.connect(self._forget_old_order)

    @property
    def shown_rows(self) -> Integers:
        return self.model.rows

    def refresh(self, changes: Change) -> None:
        if Change.TABLE in changes:
            self._sort = None
            self.search.clear()
            self._typing.stop()
            self.show_choice.set_value(Show.ALL)
        if Change.FILTER in changes:
            self._show_filter(self.document.row_filter)
        if changes & (Change.SCORES | Change.FILTER):
            self._order()
        elif changes & (Change.FLAGS | Change.REVIEW) or self.show_choice.value is Show.SELECTED:
            self._narrow(keep_place=True)
        if Change.TABLE in changes:
            self.view.fit_columns()
        if Change.SELECTION in changes:
            self.view.show_selection()

    def select_next(self) -> None:
        """Move on to the row below, before a verdict can take this one out of the list."""
        places = np.flatnonzero(self.shown_rows[:-1] == self.document.selection.current)
        if len(places):
            self.document.select(self.shown_rows[places[:1] + 1])

    def copy_selection(self) -> None:
        """Copies the selected rows that are on show, for pasting in a spreadsheet."""
        rows = self.shown_rows[self.view.is_selected[self.shown_rows]]
        columns = [c for k, c in enumerate(self.model.columns) if not self.view.isColumnHidden(k)]
        if len(rows) * len(columns) > MOST_COPIED_CELLS:
            message = f"{counted(len(rows), 'row')} are too many to copy. Export them instead."
            self.document.jobs.failed.emit(IsoscopeError(message))
        elif len(rows):
            cells = [(c.title, c.cells) for c in columns]
            self.document.jobs.start(
                "copy",
                lambda progress: as_tabbed_text(cells, rows, progress),
                QGuiApplication.clipboard().setText,
                title="Copying",
            )

    @Slot(object)
    def _forget_old_order(self, changes: Change) -> None:
        """At once, as a refresh comes later, and not at all while the table is hidden."""
        if Change.SCORES in changes:
            self.document.jobs.drop(id(self))
            self._ordered = np.empty(0, np.intp)

    def _show_filter(self, row_filter: RowFilter | None) -> None:
        self.filter_chip.setVisible(row_filter is not None)
        if row_filter:
            short = self.fontMetrics().elidedText(
                row_filter.title, Qt.TextElideMode.ElideRight, 170
            )
            self.filter_chip.setText(no_shortcut(short))
            self.filter_chip.setToolTip(
                tooltip(f"{row_filter.title}\nClick to show all rows again.")
            )
            self._sort = None if row_filter.keeps_order else self._sort

    def _on_header_click(self, section: int) -> None:
        if self.model.columns[section].sort_keys:
            self._sort = section, (self._sort or (RANK, False)) == (section, False)
        self._order()

    def _order(self) -> None:
        """Sorting and searching can be slow, so they run as a job."""
        result, row_filter, text = (
            self.document.result,
            self.document.row_filter,
            self.search.text(),
        )
        section, descending = self._sort or (RANK, False)
        order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        self.view.horizontalHeader().setSortIndicator(section, order)
        self.document.jobs.drop(id(self))
        if result is None or not (self._sort or row_filter or text):
            self._set_ordered(result.ranking.order if result else np.empty(0, np.intp))
            return
        if not (self.model.result and self.model.result.scores is result.scores):
            self._set_ordered(np.empty(0, np.intp))  # Rather than rows of an earlier result.
        keys = table_columns(self.document)[section].sort_keys if self._sort else None
        self.document.jobs.start(
            id(self),
            lambda progress: _ordered_rows(result, row_filter, text, keys, descending, progress),
            self._set_ordered,
        )

    def _set_ordered(self, rows: Integers) -> None:
        self._ordered = rows
        self._narrow()

    def _narrow(self, keep_place: bool = False) -> None:
        result, rows = self.document.result, self._ordered
        if result and self.show_choice.value is Show.FLAGGED and rows is result.ranking.order:
            rows = result.flagged_rows
        elif result and (wanted := self._wanted(result)) is not None:
            rows = rows[wanted[rows]]
        place = self.view.verticalScrollBar().value()
        self.model.set_rows(rows)
        self.view.setColumnHidden(VERDICT, not self.document.review.marks)
        self.view.verticalScrollBar().setValue(place if keep_place else 0)
        self.view.show_selection(scroll=False)
        is_waiting = result is None or self.document.jobs.is_running(id(self))
        self.view.empty_text = "" if is_waiting else "No row matches."
        total = len(result.scores) if result else 0
        self.count.setText(
            ("" if len(rows) == total else f"{len(rows):,} of ") + counted(total, "row")
        )

    def _wanted(self, result: Result) -> Flags | None:
        review, count = self.document.review, len(result.scores)
        match self.show_choice.value:
            case Show.FLAGGED:
                return result.flags
            case Show.SELECTED:
                return self.document.selection.mask(count)
            case Show.TO_REVIEW:
                return result.flags & ~review.rows_with(
                    (Verdict.CONFIRMED, Verdict.DISMISSED), count
                )
            case Show.CONFIRMED | Show.DISMISSED as shown:
                return review.rows_with((Verdict(shown.lower()),), count)
        return None


def _ordered_rows(
    result: Result,
    row_filter: RowFilter | None,
    text: str,
    sort_keys: Callable[[], Floats | Integers] | None,
    descending: bool,
    progress: Progress,
) -> Integers:
    rows = result.ranking.order
    if row_filter:
        rows = row_filter.rows
        if not row_filter.keeps_order:
            rows = rows[np.argsort(result.ranking.ranks[rows], kind="stable")]
    if text:
        rows = rows[np.isin(rows, result.table.rows_containing(text, progress), kind="table")]
    if sort_keys:
        keys = sort_keys()[rows].astype(float)
        rows = rows[np.argsort(-keys if descending else keys, kind="stable")]  # Blanks go last.
    return rows
