"""A review in a spreadsheet: verdicts are read from a column, and an export says what is next."""

from collections.abc import Callable
from functools import cache

import numpy as np

from engine.analysis.result import Outcome, Result
from engine.core.arrays import Integers
from engine.core.errors import SettingsError
from engine.core.features import Role
from engine.core.wording import counted, quoted
from engine.review.examples import has_examples
from engine.review.learning import Learner
from engine.review.marks import Verdict
from engine.review.recall import Derived
from engine.review.review import Review
from engine.table.table import Table

_OWN_VERDICTS, _OWN_NOTES = "outlier_verdict", "outlier_note"
_WORDS = {word.lower(): verdict for verdict in Verdict for word in (verdict, verdict.label)}


def with_verdicts(review: Review, result: Result, name: str | None) -> Review:
    """A review of the rows as read, with the verdicts in this column. A blank takes none away.

    An export's own column of verdicts brings its notes with it.
    """
    if name is None:
        return review
    table = result.table.as_read
    verdicts = _read_verdicts(table, name)
    roles = {**result.roles, name: Role.LABEL}  # It gets filled in, so it is no part of the row.
    notes: dict[int, str] = {}
    if name == _OWN_VERDICTS and _OWN_NOTES in table.names:
        notes = _filled(table, _OWN_NOTES)
    opinions = {row: (verdicts.get(row), notes.get(row)) for row in sorted({*verdicts, *notes})}
    return review.with_opinions(table, roles, opinions, result)


def review_columns(
    result: Outcome, review: Review, derived: Derived, is_asked: bool = False
) -> dict[str, Callable[[Integers], list[str]]]:
    """The columns that an export gains. The order is worked out once the export wants it."""

    @cache
    def places() -> Integers:
        order, found = (
            Learner(result, derived).order(review),
            np.zeros(len(result.scores), np.int32),
        )
        found[order] = np.arange(1, len(order) + 1)
        return found

    def next_cells(rows: Integers) -> list[str]:
        return [str(place or "") for place in places()[rows].tolist()]

    has_next = is_asked or has_examples(review)
    return review.export_columns() | ({"outlier_next": next_cells} if has_next else {})


def _read_verdicts(table: Table, name: str) -> dict[int, Verdict]:
    cells = _filled(table, name)
    if wrong := [row for row, cell in cells.items() if cell.lower() not in _WORDS]:
        others = f", and {counted(len(wrong) - 1, 'more cell')} like it" * (len(wrong) > 1)
        raise SettingsError(
            f"{quoted(name)} has {quoted(cells[wrong[0]])} in {table.places.name(wrong[0])}"
            f"{others}. A verdict is confirmed (or problem), dismissed (or fine), or blank."
        )
    return {row: _WORDS[cell.lower()] for row, cell in cells.items()}


def _filled(table: Table, name: str) -> dict[int, str]:
    column = table.column(name)
    rows = np.flatnonzero(~column.blanks())
    return dict(zip(rows.tolist(), map(str.strip, column.cells(rows)), strict=True))
