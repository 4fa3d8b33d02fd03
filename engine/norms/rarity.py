"""When something that seldom happens is rare enough to stand out."""

import math
from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Floats, Integers

FEWEST_ROWS = 50  # In a smaller table, happening once is not rare.
# Things up to this many times as frequent count as equally rare.
SIMILAR = 6
_LEAST_HANDFUL, _HANDFUL_ROOT = 2, 25
_DECADES_TO_DOUBLE, _DECADES_FOR_EACH = 10, 3


def handful(row_count: float) -> float:
    """More occurrences than this are a small class of their own: 2 in 1,000, 40 in a million."""
    return max(_LEAST_HANDFUL, math.sqrt(row_count) / _HANDFUL_ROOT)


def rarity_strength(counts: Integers | Floats, row_count: Integers | Floats | int) -> Floats:
    """A little over 1, and more for the rarer: odd, but less so than a plain error."""
    return 1 + np.log10(np.maximum(row_count / (counts + 0.5), 2)) / (
        _DECADES_TO_DOUBLE + _DECADES_FOR_EACH * counts
    )


def rare_columns(events: Sequence[Integers | None], row_count: int, share: float) -> Floats:
    """The strength of an event in each column, given the rows that have it, if they are few.

    It is 0 where more than `share` of all rows have an event as rare in some column: in a wide
    table with a blank here and there, no blank is remarkable.
    """
    strengths = np.zeros(len(events))
    if row_count < FEWEST_ROWS:
        return strengths
    counts = np.array([math.inf if rows is None else len(rows) for rows in events])
    rarest = np.full(row_count, math.inf, np.float32)
    for rows, count in zip(events, counts, strict=True):
        if rows is not None:
            rarest[rows] = np.minimum(rarest[rows], count)
    affected = np.searchsorted(
        np.sort(rarest[rarest < math.inf]), SIMILAR * counts.clip(1), "right"
    )
    rare = (affected <= max(share * row_count, 1)) & (counts < math.inf)
    strengths[rare] = rarity_strength(counts[rare], row_count)
    return strengths


def repeated(values: np.ndarray) -> np.ndarray:
    """The values with more than a handful of copies, ascending."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts > handful(len(values))]
