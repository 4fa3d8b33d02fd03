"""Which of the rows that look like totals are the sum, or the mean, of others."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from engine.cells.spelling import Spelling
from engine.core.arrays import Flags, Floats
from engine.reading.source import Block

_TOTAL_WORD = r"(?:(?:grand|sub)[- ]?)?totals?"
TOTAL_LABEL = (
    rf"(?i:{_TOTAL_WORD}\b.*|.* {_TOTAL_WORD}:?"
    r"|(?:sum|summe|gesamt|gesamtsumme|zwischensumme|totaal|totale|somme|suma|average|mean):?"
    r"|[合小总總]计|[合小総]計|합계|소계|총계|итого.*|всего:?)"
)

_ROUNDING = 1e-3  # A total may be of amounts that are only shown rounded.
_HALF_A_CENT = 0.0051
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
    stated: Floats
    above: Floats  # Shaped (2, columns): the sums and counts of the plain rows above it.


def find_totals(
    blocks: Iterable[tuple[Block, Claims]], columns: Mapping[int, Spelling]
) -> set[int]:
    """The rows whose number, in one of these columns, adds up a run of rows above or below."""
    with np.errstate(over="ignore", invalid="ignore"):
        marks, whole = _marks(blocks, columns)
        totals: set[int] = set()
        bounds, kept = [np.zeros_like(whole)], np.zeros_like(whole)
        for mark, after in zip(marks, [*(m.above for m in marks[1:]), whole], strict=False):
            here = mark.above + kept
            if mark.is_claim:
                ends = bounds[:1] + bounds[-1:] * mark.is_labelled
                near = [here - end for end in ends]
                if mark.is_labelled or not mark.above.any():
                    near += [after - mark.above] * mark.is_labelled + [whole - mark.above]
                far = [here - end for end in bounds[-_MOST_SECTIONS:] * mark.is_labelled]
                if not (_agrees(mark, near, _ROUNDING) or _agrees(mark, far, 0)):
                    kept += _sums_and_counts(mark.stated)  # It is data, which later totals include.
                    continue
                totals.add(mark.row)
            bounds.append(here)
    return totals


def _agrees(mark: _Mark, runs: list[Floats], rounding: float) -> bool:
    if not runs:
        return False
    sums, counts = np.stack(runs, axis=1)
    enough = counts >= (1 if mark.is_labelled else 2)
    figures = [sums, sums / np.maximum(counts, 1)] if rounding and mark.is_labelled else [sums]
    is_close = np.isclose(mark.stated, figures, rounding, _HALF_A_CENT) & enough
    # Zeros agree too easily to count, unless the row has nothing else.
    is_telling = (mark.stated != 0) | (mark.is_labelled and not np.nansum(np.abs(mark.stated)))
    return bool((is_close & is_telling).any())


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
                values[k].copy(),
                through[:, k] - plain[:, k],
            )
            for k in np.flatnonzero(is_claim | claims.starts)
        ]
        passed = through[:, -1]
    return marks, passed


def _sums_and_counts(values: Floats) -> Floats:
    is_filled = np.isfinite(values)
    return np.stack([np.where(is_filled, values, 0), is_filled])
