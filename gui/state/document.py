"""The window's state. Panels edit it and redraw from it, and do not know each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.analysis.result import Result, SavedModel
from engine.analysis.run import analyse, roles_for
from engine.analysis.settings import Settings
from engine.core.arrays import Integers
from engine.core.errors import IsoscopeError
from engine.core.features import Role
from engine.core.outputs import Input
from engine.core.thresholds import Rule, Threshold
from engine.findings.listing import Finding
from engine.review import Review, Verdict
from engine.review.agenda import HighScores, agenda_of, reading_order
from engine.review.shortlist import Shortlist
from engine.table.table import Table
from gui.state.history import History
from gui.state.jobs import Jobs
from gui.state.selection import RowFilter, Selection

_ANALYSIS = "analysis"
_CELLS_MARKED_AT_ONCE = 10_000
_QUICK_TABLE = 200_000  # Rows. Marking looks through them all for copies.


class Change(Flag):
    TABLE = auto()
    SETTINGS = auto()  # What the user asked for, which the result may not reflect yet.
    SCORES = auto()  # Another model, and perhaps other features. It comes with FLAGS and LABELS.
    FLAGS = auto()
    LABELS = auto()  # The roles outside the model, or the label that means outlier.
    SELECTION = auto()
    FILTER = auto()
    REVIEW = auto()
    THEME = auto()


EVERYTHING = ~Change(0)


@dataclass(frozen=True)
class Edits:
    """All that undo restores."""

    settings: Settings = field(default_factory=Settings)
    review: Review = field(default_factory=Review)


class Document(QObject):
    changed = Signal(object)  # A Change.

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.history = History(Edits())
        self.table: Table | None = None
        self.source_hash = ""
        self.earlier_files: tuple[Input, ...] = ()  # Fitted on or reviewed before this one.
        self.model: SavedModel | None = None  # Set while judging against another file's model.
        self.result: Result | None = None  # Always of `table`.
        self.problem = ""  # Why the settings gave no result. An earlier one stays on show.
        self.selection = Selection()
        self.row_filter: RowFilter | None = None
        self.agenda: tuple[Finding, ...] = ()
        self.is_lasso_on = False

    @property
    def settings(self) -> Settings:
        return self.history.state.settings

    @property
    def review(self) -> Review:
        return self.history.state.review

    @property
    def roles(self) -> dict[str, Role]:
        """As the settings have them, which the result may not reflect yet."""
        return {} if self.table is None else roles_for(self.table, self.settings, self.model)

    @property
    def finding(self) -> Finding | None:
        return self.row_filter.finding if self.row_filter else None

    @property
    def inputs(self) -> list[Input]:
        """The files that no output may replace."""
        return [*(self.table.inputs if self.table else ()), *self.earlier_files]

    @property
    def shortlist(self) -> Shortlist | None:
        result = self.result
        return Shortlist(result.ranking, result.cut, self.review) if result else None

    def load(
        self,
        table: Table | None,
        result: Result | None,
        edits: Edits,
        source_hash: str = "",
        problem: str = "",
        earlier_files: tuple[Input, ...] = (),
    ) -> None:
        self.jobs.drop(_ANALYSIS)
        self.table, self.result, self.problem = table, result, problem
        self.source_hash, self.earlier_files = source_hash, earlier_files
        self.model = result.judged_by if result else None
        self.history = History(edits)
        self.agenda = agenda_of(result) if result else ()
        self._turn_to(next(iter(self.agenda), None))
        self.changed.emit(EVERYTHING)

    def edit(self, settings: Settings, gesture: object = None) -> None:
        """Successive edits with an equal `gesture` are one step to undo."""
        self._record(replace(self.history.state, settings=settings), gesture)

    def set_threshold(self, threshold: Threshold, gesture: object = None) -> None:
        self.edit(replace(self.settings, threshold=threshold), gesture)

    def set_method(self, name: str) -> None:
        if name == self.settings.method:
            return
        # A score means nothing on another method's scale.
        threshold = self.settings.threshold
        threshold = Threshold() if threshold.rule is Rule.ABOVE else threshold
        self.edit(replace(self.settings, method=name, parameters={}, threshold=threshold))

    def set_role(self, names: str | Sequence[str], role: Role) -> None:
        roles = dict(self.settings.roles)
        if role in (Role.GROUP, Role.LABEL):  # One column at most has each of these.
            roles = {name: other for name, other in roles.items() if other is not role}
        roles.update(dict.fromkeys([names] if isinstance(names, str) else names, role))
        outlier_label = None if role is Role.LABEL else self.settings.outlier_label
        self.edit(replace(self.settings, roles=roles, outlier_label=outlier_label))

    def mark(
        self,
        rows: Integers,
        verdict: Verdict | None = None,
        note: str | None = None,
        gesture: object = None,
    ) -> None:
        """Give rows a verdict or a note. A few rows have it at once, and many by way of a job."""
        table, roles, review = self.table, self.roles, self.review
        if table is None:
            return

        def record(marked: Review) -> None:
            if self.table is table and self.review is review:
                self._record(replace(self.history.state, review=marked), gesture)
            elif self.table is table:  # Other verdicts were given meanwhile.
                self.mark(rows, verdict, note, gesture)

        work = partial(review.marked, table, roles, rows, verdict, note, result=self.result)
        is_quick = len(rows) * len(roles) <= _CELLS_MARKED_AT_ONCE and len(table) <= _QUICK_TABLE
        if is_quick or len(rows) == 1:
            record(work())
        else:
            self.jobs.start(("mark", gesture or object()), work, record, title="Marking")

    def take_over(self, review: Review) -> None:
        """With verdicts from another window, which no undo may then take back."""
        self.history = History(replace(self.history.state, review=review))
        self.changed.emit(Change.REVIEW)

    def undo(self) -> None:
        before = self.history.state
        self.history.undo()
        self._follow_edits(before)

    def redo(self) -> None:
        before = self.history.state
        self.history.redo()
        self._follow_edits(before)

    def select(self, rows: Integers | Sequence[int], current: int | None = None) -> None:
        """Unless it is given, the current row is the most unusual of them."""
        rows = np.asarray(rows, np.intp)
        if current is None and len(rows) and self.result:
            current = int(rows[self.result.scores[rows].argmax()])
        self.selection = Selection(rows, current)
        self.changed.emit(Change.SELECTION)

    def set_row_filter(self, row_filter: RowFilter | None) -> None:
        self.row_filter = row_filter
        self.changed.emit(Change.FILTER)

    def choose(self, finding: Finding | None) -> None:
        """Show one finding's rows, or else all rows."""
        self._turn_to(finding)
        self.changed.emit(Change.FILTER | Change.SELECTION)

    def _turn_to(self, finding: Finding | None) -> None:
        self.row_filter = _filter_for(finding) if finding else None
        rows = self.result.ranking.order if self.result else Selection().rows
        rows = self.row_filter.rows if self.row_filter else rows
        self.selection = Selection(rows[:1], int(rows[0]) if len(rows) else None)

    def _record(self, edits: Edits, gesture: object) -> None:
        before = self.history.state
        if edits != before:
            self.history.record(edits, gesture)
            self._follow_edits(before)

    def _follow_edits(self, before: Edits) -> None:
        if self.review is not before.review:
            self.changed.emit(Change.REVIEW)
        settings, table = self.settings, self.table
        if settings == before.settings or table is None:
            return
        if _as_now(before.settings, settings) == settings and self.result:
            self._show(self.result)
            return
        previous, model, self.problem = self.result, self.model, ""
        self.jobs.start(
            _ANALYSIS,
            lambda progress: analyse(table, settings, progress, previous, model),
            self._show,
            title="Analysing",
            failed=self._on_failed,
            cancelled=self._on_cancelled,
        )
        self.changed.emit(Change.SETTINGS)

    def _show(self, result: Result) -> None:
        # The threshold may have moved while this result was being worked out.
        previous, listed = self.result, self.agenda
        self.result = replace(result, settings=_as_now(result.settings, self.settings))
        self.agenda = agenda_of(self.result)
        changes = Change.SETTINGS | Change.FLAGS
        if previous is None or previous.scores is not result.scores:
            changes |= Change.SCORES
        if previous is not result:
            changes |= Change.LABELS
        shown, chosen = self.row_filter, self.finding
        if previous is None or (chosen and chosen not in self.agenda):
            self._turn_to_successor(chosen, listed)
            changes |= Change.FILTER | Change.SELECTION
        elif shown and (shown.follows_flags or (shown.follows_scores and Change.SCORES in changes)):
            self.row_filter = None
            changes |= Change.FILTER
        self.changed.emit(changes)

    def _on_failed(self, error: IsoscopeError) -> None:
        self.problem = str(error)
        self.changed.emit(Change.SETTINGS)

    def _on_cancelled(self) -> None:
        if self.result:
            self.history.record(replace(self.history.state, settings=self.result.settings))
        else:
            self.problem = "The analysis was cancelled. Change a setting to run it again."
        self.changed.emit(Change.SETTINGS)

    def _turn_to_successor(self, chosen: Finding | None, listed: tuple[Finding, ...]) -> None:
        """The same finding in a new result, or else the one that has taken its place."""
        before, place = self.selection, listed.index(chosen) if chosen in listed else 0
        same = [f for f in self.agenda if chosen and _name(f) == _name(chosen)]
        same.sort(key=lambda each: not (chosen and each.is_flagged == chosen.is_flagged))
        self._turn_to(next(iter([*same, *self.agenda[place:], *self.agenda[-1:]]), None))
        if same and before.current is not None and (same[0].rows == before.current).any():
            self.selection = before


def _name(finding: Finding) -> str:
    return "" if isinstance(finding, HighScores) else finding.title


def _filter_for(finding: Finding) -> RowFilter:
    return RowFilter(finding.title, reading_order(finding), keeps_order=True, finding=finding)


def _as_now(settings: Settings, now: Settings) -> Settings:
    """With the latest of what needs no analysis."""
    return replace(settings, threshold=now.threshold, conclusion=now.conclusion)
