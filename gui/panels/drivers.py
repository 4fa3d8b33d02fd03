"""The columns that drive the flagged rows as a whole. A click shows those rows in the table."""

from functools import partial

from PySide6.QtCore import QTimer

from engine.core.arrays import Integers
from engine.core.wording import counted
from engine.pictures.row_details import driving_columns
from gui.state.document import Change, Document
from gui.state.following import Panel
from gui.state.selection import RowFilter
from gui.widgets.bars import BarButton
from gui.widgets.controls import clear_layout, column, frame, label, scrolling, tooltip

_JOB = "driving columns"
_MOST_COLUMNS = 50
_MOST_IN_VIEW = 5  # A longer list scrolls, and ends on half a line to show it.
_DRAG_PAUSE_MS = 150


class DriversPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.bars: list[BarButton] = []
        self._filters: list[RowFilter] = []
        self._list = column(spacing=0)
        self._area = scrolling(self._list)
        self._empty = label("No row is flagged.", "muted")
        heading = label("What drives the flagged rows", "heading")
        heading.setToolTip(tooltip("How many flagged rows have each column first in their reason."))
        self.setLayout(column(frame(kind="rule"), heading, self._area, self._empty, spacing=4))
        self._pause = QTimer(self, singleShot=True, interval=_DRAG_PAUSE_MS)
        self._pause.timeout.connect(self._count_if_outdated)
        self._is_outdated = False

    def refresh(self, changes: Change) -> None:
        if Change.FLAGS in changes:
            # The old bars stay up until the new ones are counted, but no longer filter.
            self._is_outdated, self._filters = True, []
            self.document.jobs.drop(_JOB)
            if not self._pause.isActive():
                self._count_if_outdated()
        self._mark_filter()

    def _count_if_outdated(self) -> None:
        result, is_outdated, self._is_outdated = self.document.result, self._is_outdated, False
        if not is_outdated:
            return
        self._pause.start()
        if result is None or not result.cut.flagged_count:
            self._show([])
        else:
            self.document.jobs.start(_JOB, partial(driving_columns, result), self._show)

    def _show(self, drivers: list[tuple[str, Integers]]) -> None:
        clear_layout(self._list)
        self.bars, self._filters = [], []
        for place, (name, rows) in enumerate(drivers[:_MOST_COLUMNS]):
            share = len(rows) / len(drivers[0][1])
            bar = BarButton(name, share, f"{len(rows):,}", "flagged", partial(self._toggle, place))
            bar.setToolTip(tooltip(f"Show the {counted(len(rows), 'row')} flagged for {name}"))
            self._list.addWidget(bar)
            self.bars.append(bar)
            self._filters.append(RowFilter(f"Flagged for {name}", rows, follows_flags=True))
        line = self.bars[0].sizeHint().height() if self.bars else 0
        lines = len(self.bars) if len(self.bars) <= _MOST_IN_VIEW else _MOST_IN_VIEW - 0.5
        self._area.setFixedHeight(int(line * lines))
        self._area.setVisible(bool(self.bars))
        self._empty.setVisible(not self.bars)
        self._mark_filter()

    def _toggle(self, place: int) -> None:
        if self._filters:
            chosen = self._filters[place]
            is_on = self.document.row_filter is not chosen
            self.document.set_row_filter(chosen if is_on else None)
            if is_on:
                self.document.select(chosen.rows[:1])
        self._mark_filter()

    def _mark_filter(self) -> None:
        for place, bar in enumerate(self.bars):
            bar.setChecked(bool(self._filters) and self._filters[place] is self.document.row_filter)
