"""Which rows the table lists, and in which order before the verdicts have their say."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import Progress
from engine.pictures.filtering import passing_rows
from engine.pictures.search import find_rows
from engine.review import Verdict
from gui.state.document import Document
from gui.state.selection import RowFilter


class Show(StrEnum):
    FINDING = "This finding"
    ALL = "All rows"
    FLAGGED = "Flagged"
    SELECTED = "Selected"
    TO_REVIEW = "Flagged, no verdict yet"
    CONFIRMED = "Problems"
    DISMISSED = "Fine"

    def rows_in(self, result: Result, document: Document) -> Flags | None:
        """None for all of them."""
        review, count = document.review, len(result.scores)
        match self:
            case Show.FLAGGED:
                return result.flags
            case Show.SELECTED:
                return document.selection.mask(count)
            case Show.TO_REVIEW:
                judged = review.rows_with((Verdict.CONFIRMED, Verdict.DISMISSED), count)
                return result.flags & ~judged
            case Show.CONFIRMED | Show.DISMISSED:
                return review.rows_with((Verdict[self.name],), count)
        return None


def ordered_rows(
    result: Result,
    row_filter: RowFilter | None,
    text: str,
    formulas: list[str],
    sort_keys: Callable[[], Floats | Integers] | None,
    descending: bool,
    progress: Progress,
) -> Integers:
    rows = result.ranking.order
    if row_filter:
        rows = row_filter.rows
        if not row_filter.keeps_order:
            rows = rows[np.argsort(result.ranking.ranks[rows], kind="stable")]
    if formulas:
        rows = rows[passing_rows(result.table, formulas, result.roles)[rows]]
    if text:
        rows = rows[np.isin(rows, find_rows(result, text, progress), kind="table")]
    if sort_keys:
        keys = sort_keys()[rows].astype(float)
        rows = rows[np.argsort(-keys if descending else keys, kind="stable")]  # Blanks go last.
    return rows
