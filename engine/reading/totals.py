"""Which of the rows that look like totals are the sum, or the mean, of others."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from engine.cells.spelling import Spelling
from engine.core.arrays import Flags, Floats
from engine.reading.source import Block

TOTAL_WORD = r"(?:(?:grand|sub)[- ]?)?totals?"
TOTAL_LABEL = (
    rf"(?i:{TOTAL_WORD}\b.*|.* {TOTAL_WORD}:?"
    r"|(?:sum|summe|gesamt|gesamtsumme|zwischensumme|totaal|totale|somme|suma|average|mean):?"
    r"|[合小总總]计|[合小総]計|합계|소계|총계|итого.*|всего:?)"
)


_ROUNDING = 1e-3  # A total may be of amounts that are only shown rounded.
_HALF_A_CENT = 0.0051
_LEAST_SPECIFIC = 100  # Smaller whole numbers often add up by chance.
_MOST_SECTIONS = 500  # That one total spans, unless it spans them all.


class Claims(NamedTuple):
    """The rows of a block that look like totals."""

    labelled: Flags  # With a word such as Total, and blanks where other rows have labels.
    possible: Flags  # These too, but they count only as the total of the whole table.
    starts: Flags  # Rows that begin a section.


class _Mark(NamedTuple):
    row: int
    is_claim: bool
    is_labelled: bool
    label: str
    stated: Floats
    above: Floats  # Shaped (2, columns): the sums and counts of the plain rows above it.


def find_totals(
    blocks: Iterable[tuple[Block, Claims]], columns: Mapping[int, Spelling]
) -> set[int]:
    """The rows whose number, in one of these columns, adds up a run of rows above or below."""
    with np.errstate(over="ignore", invalid="ignore"):
        marks, whole = _marks(blocks, columns)
        totals = _adding_up(marks, whole, set())
    # Of many payments to a firm called Total, some will equal their neighbours by chance.
    claimed = Counter(mark.label for mark in marks if mark.label)
    proven = Counter(mark.label for mark in marks if mark.row in totals)
    names = {label for label, count in claimed.items() if 2 * proven[label] < count}
    if not any(proven[label] for label in names):
        return totals
    with np.errstate(over="ignore", invalid="ignore"):
        return _adding_up(marks, whole, names)


def _adding_up(marks: list[_Mark], whole: Floats, names: set[str]) -> set[int]:
    """Rows with one of these `names` count only as the total of the whole table."""
    totals: set[int] = set()
    bounds, kept = [np.zeros_like(whole)], np.zeros_like(whole)
    for mark, after in zip(marks, [*(m.above for m in marks[1:]), whole], strict=False):
        here = mark.above + kept
        if mark.is_claim:
            is_doubted = mark.label in names
            claim = mark._replace(is_labelled=False) if is_doubted else mark
            if (is_doubted and mark is not marks[-1]) or not _adds_up(
                claim, here, bounds, after, whole
            ):
                kept += _sums_and_counts(mark.stated)  # It is data, which later totals include.
                continue
            totals.add(mark.row)
        bounds.append(here)
    return totals


def _adds_up(mark: _Mark, here: Floats, bounds: list[Floats], after: Floats, whole: Floats) -> bool:
    """`bounds` are the running sums where sections began, and `after` where the next one does."""
    rest = [whole - mark.above] if mark.is_labelled or not mark.above.any() else []
    if not mark.is_labelled:
        return _agrees(mark, np.array([here, *rest]), _ROUNDING)
    # Subtotals that were not recognised double the sum.
    near = np.array([here, here / 2, here - bounds[-1], after - mark.above, *rest])
    return _agrees(mark, near, _ROUNDING) or _agrees(mark, here - bounds[-_MOST_SECTIONS:], 0)


def _agrees(mark: _Mark, runs: Floats, rounding: float) -> bool:
    """Whether the row states the sums of one run. `runs` is shaped (runs, 2, columns)."""
    stated, sums, counts = mark.stated, runs[:, 0], runs[:, 1]
    is_mean = mark.label.lower().rstrip(":") in ("average", "mean")
    figures = sums / np.maximum(counts, 1) if is_mean else sums
    is_close = np.abs(stated - figures) <= rounding * np.abs(figures) + _HALF_A_CENT
    is_close &= counts >= (1 if mark.is_labelled else 2)
    # Other columns may hold ratios, so one is enough if it cannot be chance.
    is_specific = ((np.abs(stated) >= _LEAST_SPECIFIC) | (stated % 1 > 0)) & (not is_mean)
    is_most = 2 * is_close.sum(axis=1) > np.isfinite(stated).sum()
    return bool(is_most.any() or (is_close & is_specific & (counts >= 2)).any())


def _marks(
    blocks: Iterable[tuple[Block, Claims]], columns: Mapping[int, Spelling]
) -> tuple[list[_Mark], Floats]:
    marks, passed = [], np.zeros((2, len(columns)))
    for block, claims in blocks:
        values = np.column_stack(
            [spelling.parse_numbers(block.columns[k]).values for k, spelling in columns.items()]
        )
        is_claim = claims.labelled | claims.possible
        plain = _sums_and_counts(np.where(is_claim[:, None], np.nan, values))
        through = passed[:, None] + np.cumsum(plain, axis=1)
        marks += [
            _Mark(
                int(block.rows[k]),
                bool(is_claim[k]),
                bool(claims.labelled[k]),
                _label(block, k) if claims.labelled[k] else "",
                values[k].copy(),
                through[:, k] - plain[:, k],
            )
            for k in np.flatnonzero(is_claim | claims.starts).tolist()
        ]
        passed = through[:, -1]
    return marks, passed


def _label(block: Block, position: int) -> str:
    cells = (cell.strip() for cell in block.record(position).cells)
    return next((cell for cell in cells if re.fullmatch(TOTAL_LABEL, cell)), "")


def _sums_and_counts(values: Floats) -> Floats:
    is_filled = np.isfinite(values)
    return np.stack([np.where(is_filled, values, 0), is_filled])
