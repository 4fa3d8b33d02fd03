"""How many random splits it takes to isolate the selected row, worked out exactly."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QStackedWidget

from engine.analysis.result import Result
from engine.exact import phrasing
from engine.studies.exact_inputs import result_distance_title
from gui.state.document import Change, Document
from gui.views.base import View
from gui.views.exact.chart import SplitChart
from gui.views.exact.strip import StripPlot
from gui.views.exact.work import (
    Choice,
    Prepared,
    RowOutcome,
    Whole,
    blamed_column,
    examine,
    prepare,
)
from gui.widgets.controls import Chooser, button, column, frame, label, no_shortcut, tooltip
from gui.widgets.figure_table import FigureTable

_SMALL_TABLE = 30  # Rows. Most such tables are within the budget for all their columns.
_QUICK_ROWS = 20_000
_ABOUT = (
    "Split the rows at a random value, keep the side that holds this row, and repeat until it is "
    "alone. An unusual row needs few splits. Mathematics gives the exact chance of each number; "
    "the markers show how often it happened in random trees grown on the same rows."
)


class ExactView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._prepared: Prepared | None = None
        self._outcome: RowOutcome | None = None
        self._asked_row: int | None = None
        self._asked_choice: Choice | None = None
        self._user_choice: Choice | None = None
        self._usual_choice: Choice = Whole.DISTANCE  # For a row that blames no column.
        self._add_controls()

        self.sentence = label(kind="strong", wrap=True)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.sentence.setContentsMargins(4, 2, 0, 0)
        self.sentence.setToolTip(tooltip(_ABOUT))
        self.chart, self.strip = SplitChart(document), StripPlot(document)
        self.tables = {
            "splits": FigureTable("Chances of each number of splits"),
            "left": FigureTable("Rows left at the depth limit"),
        }
        self.footnote = label(kind="muted", wrap=True)
        self.footnote.setContentsMargins(4, 0, 0, 0)
        pictures = column(self.chart, self.strip, spacing=0)
        pictures.setStretch(0, 5)
        pictures.setStretch(1, 2)
        self._shown = QStackedWidget()
        self._shown.addWidget(frame(pictures))
        self._shown.addWidget(frame(column(*self.tables.values(), self.footnote, spacing=4)))
        self.body.addWidget(self.sentence)
        self.body.addWidget(self._shown, 1)
        self._show_page("chart")

    def _add_controls(self) -> None:
        self.choice = Chooser(
            self._choose,
            tip="The numbers that are split: until you choose, the column that the row's reason "
            "blames. The distance sums a row up in one number, as the "
            "Transformed Isolation Forest does. All columns together can be worked out exactly "
            "for a few dozen rows, and are simulated beyond that.",
            characters=13,
        )
        self.page = Chooser(
            self._show_page, {"chart": "Chart", "splits": "Table", "left": "Rows left"}
        )
        self.limit = QSpinBox(minimum=0, maximum=999)
        self.limit.setSpecialValueText("Automatic")
        self.limit.setKeyboardTracking(False)
        self.limit.setToolTip(
            tooltip(
                "The height limit: limited trees stop after this many splits. "
                "Automatic is log2 of the rows, rounded up."
            )
        )
        self.limit.valueChanged.connect(lambda _: self._examine())
        self.copy_button = button("Copy table", self._copy, tip="To paste into a spreadsheet.")
        self.suggestion = button("", self._follow_suggestion, "link")
        self.controls.add("Isolate by", self.choice)
        self.controls.add("Show", self.page)
        self.controls.add("Depth limit", self.limit)
        self._copy_part = self.controls.add(self.copy_button)
        self._suggestion_part = self.controls.add(self.suggestion)
        self._suggestion_part.hide()

    def refresh(self, changes: Change) -> None:
        if Change.TABLE in changes:  # It can come before the new table has a result.
            self._user_choice = None
        super().refresh(changes)

    def redraw(self, result: Result, changes: Change) -> None:
        if Change.SCORES in changes:
            self._prepared = self._asked_choice = None
            self._offer_choices(result)
            self._follow_row(result)
            return
        if Change.THEME in changes and self._prepared:
            self.strip.draw(self._prepared.strip)
            self._draw(self._outcome)
        if self.document.selection.current != self._asked_row:
            self._follow_row(result)

    def forget(self) -> None:
        self._prepared = self._outcome = None

    def _offer_choices(self, result: Result) -> None:
        names, is_transformed = result.features.names, result.settings.method == "transformed"
        choices: dict[Choice, str] = {}
        title = result_distance_title(result)
        if title and (len(names) > 1 or is_transformed):
            choices[Whole.DISTANCE] = title
        if len(names) > 1:
            choices[Whole.ALL_COLUMNS] = f"All {len(names):,} columns"
        choices |= {name: name for name in names}
        self.choice.set_choices(choices)
        usual = next(iter(choices))
        if not title:
            usual = str(result.settings.parameters.get("column") or names[0])
        elif len(names) > 1 and len(result.scores) <= _SMALL_TABLE and not is_transformed:
            usual = Whole.ALL_COLUMNS
        self._usual_choice = usual
        self._user_choice = self._user_choice if self._user_choice in choices else None
        self.choice.set_value(self._user_choice or usual)

    def _follow_row(self, result: Result) -> None:
        """Until the user chooses, each row is shown in the column that its reason blames."""
        at = self._asked_row = self.document.selection.current
        self.drop("row")
        if at is None or self._user_choice or result.settings.method == "transformed":
            self.drop("blame")
            self._isolate_by(self.choice.value)
            return
        self.start(
            "blame",
            lambda _: blamed_column(result, at),
            lambda name: self._isolate_by(name or self._usual_choice),
        )

    def _isolate_by(self, choice: Choice) -> None:
        self.choice.set_value(choice)
        if choice == self._asked_choice:
            self._examine()
        else:
            self._prepare()

    def _choose(self, choice: Choice) -> None:
        self._user_choice = choice
        self.drop("blame")
        self._prepare()

    def _follow_suggestion(self) -> None:
        if self._outcome:
            self.choice.choose(self._outcome.leading_column)

    def _prepare(self) -> None:
        if (result := self.document.result) is None:
            return
        self.show_body()
        self.drop("row")
        self._prepared, choice = None, self.choice.value
        self._asked_choice = choice
        self.strip.empty()
        self._draw(None, "Working it out…")
        self.start(
            "subject",
            lambda progress: prepare(result, choice, progress),
            self._on_prepared,
            title=self._job_title(result),
            cancelled=self._on_cancelled,
        )

    def _on_prepared(self, prepared: Prepared) -> None:
        self._prepared = prepared
        self.strip.draw(prepared.strip)
        self._examine()

    def _examine(self) -> None:
        result, at = self.document.result, self.document.selection.current
        if result is None or self._prepared is None:
            return
        self._asked_row, prepared = at, self._prepared
        if at is None:
            self.drop("row")
            self._draw(None, "Select a row, in the table or among the dots, to see its chances.")
            return
        title, limit = self._job_title(result), self.limit.value() or None
        if title:
            self._draw(None, "Working it out…")
        self.start(
            "row",
            lambda progress: examine(result, prepared, at, limit, progress),
            self._draw,
            title=title,
            cancelled=self._on_cancelled,
        )

    def _job_title(self, result: Result) -> str:
        """Only work that takes a while shows progress; the rest would make the window flicker."""
        is_slow = self.choice.value is Whole.ALL_COLUMNS and len(result.scores) > _SMALL_TABLE
        return "Working out the chances" if is_slow or len(result.scores) > _QUICK_ROWS else ""

    def _on_cancelled(self) -> None:
        self._draw(None, "Cancelled. Choose what to isolate by, above, to start again.")

    def _draw(self, outcome: RowOutcome | None, instead: str = "") -> None:
        self._outcome = outcome
        self.copy_button.setEnabled(outcome is not None)
        self._update_hints()
        if outcome is None or self._prepared is None:
            self.sentence.setText(instead or self.sentence.text())
            self.chart.empty()
            for table in self.tables.values():
                table.empty()
            return
        found, subject = outcome.comparison, self._prepared.subject
        self.sentence.setText(outcome.sentence)
        caption = f"{phrasing.moments(found)} {phrasing.provenance(found)}"
        self.chart.draw(found, f"{outcome.place}: {subject.title[:32]}", caption)
        self.chart.setToolTip(tooltip(f"{_ABOUT}\n{subject.note}".strip()))
        for name, table in self.tables.items():
            table.fill_texts(outcome.tables[name])

    def _show_page(self, page: str) -> None:
        self._shown.setCurrentIndex(page != "chart")
        self._copy_part.setVisible(page != "chart")
        for name, table in self.tables.items():
            table.setVisible(name == page)
        self._update_hints()

    def _update_hints(self) -> None:
        outcome, page = self._outcome, self.page.value
        self.footnote.setText(
            f"{outcome.place}. {outcome.footnotes.get(page, '')}" if outcome else ""
        )
        leading = outcome.leading_column if outcome else None
        self._suggestion_part.setVisible(
            page == "chart" and leading not in (None, self.choice.value)
        )
        if leading:
            text = f"Try {leading} alone"
            short = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 136)
            self.suggestion.setText(no_shortcut(short))
            self.suggestion.setToolTip(tooltip(f"The row's reason names {leading} first."))

    def _copy(self) -> None:
        self.tables[self.page.value].copy()
