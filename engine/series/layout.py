"""Tells whether a table is a series, or several, from the rows of a short stretch of time."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import stop_if_cancelled

FEWEST_READINGS = 24
_STRETCH_ROWS, _STRETCH_TIMES, _MOST_STRETCH_ROWS = 20_000, 8, 200_000
_MOST_REPEATED = 0.05
_STEP_TOLERANCE = 0.12  # Months differ by a tenth.
_LEAST_REGULAR = 0.6
_MOST_ROUGH = 0.75  # A step to the next reading, as a share of a step to any other.
_KEY_GAIN = 0.7
_MOST_KEYS, _MOST_PAIRED = 16, 5


class _Trial(NamedTuple):
    keys: tuple[int, ...]
    step_size: float  # Between neighbours, in ranks.


def stretch_of(times: Floats) -> Integers:
    """Rows from the middle of the table's time, whatever its order."""
    dated = np.flatnonzero(np.isfinite(times))
    if len(dated) <= _STRETCH_ROWS:
        return dated
    ascending = np.sort(times[dated])
    start = np.searchsorted(ascending, ascending[(len(dated) - _STRETCH_ROWS) // 2])
    some = ascending[start : start + _MOST_STRETCH_ROWS]
    end = max(some[_STRETCH_ROWS - 1], np.unique(some)[:_STRETCH_TIMES][-1])
    return np.flatnonzero((times >= some[0]) & (times <= end))


def find_keys(
    times: Floats, labels: Mapping[int, Integers], numbers: Mapping[int, Floats], row_count: int
) -> tuple[int, ...] | None:
    """The columns that tell the series apart: none for one series, and None for no series.

    `labels` are the codes, from 0, of the columns that might. A series has one row at a time, and
    either a regular step or numbers that follow on from each other.
    """
    moments = np.unique(times, return_inverse=True)[1]
    if len(times) < FEWEST_READINGS or moments.max() < 2:
        return None
    ranks: dict[int, Floats] = {}
    best = None
    for keys, series in _candidates(labels, len(times)):
        stop_if_cancelled()
        if best and len(keys) > max(len(best.keys), 1):
            break
        places = series * (moments.max() + 1) + moments
        if (np.diff(np.sort(places)) == 0).mean() > _MOST_REPEATED:
            continue
        if np.count_nonzero(np.bincount(series)) * FEWEST_READINGS > row_count:
            continue
        ranks = ranks or {column: _ranks(values) for column, values in numbers.items()}
        if not (own := [ranks[column] for column in ranks if column not in keys]):
            continue
        order = np.lexsort([own[0], places])
        size = _step_size(times[order], series[order], np.array(own)[:, order])
        if size is not None and (best is None or size < _KEY_GAIN * best.step_size):
            best = _Trial(keys, size)
    return best.keys if best else None


def _candidates(
    labels: Mapping[int, Integers], count: int
) -> Iterator[tuple[tuple[int, ...], Integers]]:
    yield (), np.zeros(count, np.int64)
    varied = [column for column in labels if labels[column].any()][:_MOST_KEYS]
    for column in sorted(varied, key=lambda column: labels[column].max()):
        yield (column,), labels[column].astype(np.int64)
    for one, other in combinations(varied[:_MOST_PAIRED], 2):
        pairs = labels[one].astype(np.int64) * (labels[other].max() + 1) + labels[other]
        if pairs.max() < 4 * count:  # Or else most pairs never occur, as in a ledger.
            yield (one, other), pairs


def _ranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[places]


def _step_size(times: Floats, series: Integers, ranks: Floats) -> float | None:
    """How much the numbers change between neighbours, or None if these are no series."""
    is_pair = series[1:] == series[:-1]
    steps = np.diff(times)[is_pair]
    if not (steps > 0).any():
        return None
    usual = np.median(steps[steps > 0])
    is_regular = (np.abs(steps - usual) <= _STEP_TOLERANCE * usual).mean() >= _LEAST_REGULAR
    near = np.abs(np.diff(ranks))[:, is_pair].mean(1)
    shuffled = np.lexsort([np.random.default_rng(0).random(len(series)), series])
    far = np.abs(np.diff(ranks[:, shuffled]))[:, is_pair].mean(1)
    follows_on = 2 * (near < _MOST_ROUGH * far).sum() > (far > 0).sum()
    return float(near.mean()) if far.any() and (is_regular or follows_on) else None
