"""Random walks, and those that wander by percentages, as prices do."""

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.series.robust import Sheet, agreement, middle, quantile, sample_places

_FEWEST_READINGS, _SHORTEST_LAG, _LAGS_IN_LINE = 128, 32, 16
_LEAST_REACH = 0.5  # Of how far a random walk gets in a lag. What returns to a level gets less far.
_MOST_AGREEMENT = 0.25  # Between one step and the next. A wave has more, and noise turns back.
_MOST_NOT_POSITIVE, _FLOOR_SHARE = 0.01, 0.01
_LEAST_GROWTH = 1.1  # With a narrower range, steps and percentages come to the same.
_STEP_SHARE = 0.75  # Above the median, as a low price often stays within its last digit.
_SAMPLED_STEPS = 2_000


def are_walks(sheet: Sheet) -> Flags:
    """For each line, whether it strays ever further by steps that owe nothing to the last."""
    if sheet.shape[1] < _FEWEST_READINGS:
        return np.zeros(len(sheet), bool)
    places, lag = _places_and_lag(sheet)
    steps, moves = (middle(np.abs(sheet[:, places + k] - sheet[:, places])) for k in (1, lag))
    found = moves > _LEAST_REACH * np.sqrt(lag) * steps
    found[found] = np.abs(agreement(np.diff(sheet[found]))) < _MOST_AGREEMENT
    return found


def are_prices(values: Floats) -> Flags:
    """For each line, whether it is a positive walk whose steps grow with its level."""
    found = are_walks(values)
    if not found.any():
        return found
    places = _places_and_lag(values)[0]
    levels = values[:, places]
    steps = np.abs(values[:, places + 1] - levels)
    found &= quantile(levels, _MOST_NOT_POSITIVE)[:, 0] > 0
    order = np.argsort(levels[found], axis=1, kind="stable")

    def halves(sheet: Floats, share: float) -> list[Sheet]:
        by_level = np.take_along_axis(sheet[found], order, 1)
        return [quantile(half, share)[:, 0] for half in np.array_split(by_level, 2, axis=1)]

    (low, high), (small, large) = halves(levels, 0.5), halves(steps, _STEP_SHARE)
    # The steps' ratio is nearer to that of the levels than to 1.
    found[found] = (high > _LEAST_GROWTH * low) & (large > small * np.sqrt(high / low))
    return found


def as_logarithms(values: Floats) -> tuple[Floats, Floats]:
    """Of each reading's share of its line's highest, and those. A stray 0 is a deep dip.

    None is then positive, so nothing takes them for amounts and measures their ratios again.
    """
    tops = values.max(1, keepdims=True)
    floors = _FLOOR_SHARE * np.where(values > 0, values, tops).min(1, keepdims=True)
    return np.log(np.maximum(values, floors)) - np.log(tops), tops


def _places_and_lag(sheet: Sheet) -> tuple[Integers, int]:
    lag = max(sheet.shape[1] // _LAGS_IN_LINE, _SHORTEST_LAG)
    return sample_places(sheet.shape[1] - lag, _SAMPLED_STEPS), lag
