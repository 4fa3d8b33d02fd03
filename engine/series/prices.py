"""Series that wander by percentages, as prices do. They are judged as logarithms."""

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.series.robust import Sheet, agreement, middle, quantile, sample_places

_FEWEST_READINGS, _SHORTEST_LAG, _LAGS_IN_LINE = 128, 32, 16
_LEAST_REACH = 0.5  # Of how far a random walk gets in a lag. What returns to a level gets less far.
_MOST_AGREEMENT = 0.25  # Between one step and the next. A wave has more, and noise turns back.
_MOST_NOT_POSITIVE, _FLOOR_SHARE = 0.01, 0.01
_LEAST_GROWTH = 1.1  # With a narrower range, steps and percentages come to the same.
_STEP_SHARE = 0.75  # Above the median, as a low price often stays within its last digit.
_SAMPLED_STEPS = 2_000


def are_prices(values: Floats) -> Flags:
    """For each line, whether it is a positive walk whose steps grow with its level."""
    found = np.zeros(len(values), bool)
    if values.shape[1] < _FEWEST_READINGS:
        return found
    lag = max(values.shape[1] // _LAGS_IN_LINE, _SHORTEST_LAG)
    places = sample_places(values.shape[1] - lag, _SAMPLED_STEPS)
    levels = values[:, places]
    steps, moves = (np.abs(values[:, places + k] - levels) for k in (1, lag))
    lines = np.flatnonzero(middle(moves) > _LEAST_REACH * np.sqrt(lag) * middle(steps))
    lines = lines[quantile(levels[lines], _MOST_NOT_POSITIVE)[:, 0] > 0]
    order = np.argsort(levels[lines], axis=1, kind="stable")

    def halves(sheet: Floats, share: float) -> list[Sheet]:
        by_level = np.take_along_axis(sheet[lines], order, 1)
        return [quantile(half, share)[:, 0] for half in np.array_split(by_level, 2, axis=1)]

    (low, high), (small, large) = halves(levels, 0.5), halves(steps, _STEP_SHARE)
    # The steps' ratio is nearer to that of the levels than to 1.
    lines = lines[(high > _LEAST_GROWTH * low) & (large > small * np.sqrt(high / low))]
    found[lines] = np.abs(agreement(np.diff(values[lines]))) < _MOST_AGREEMENT
    return found


def as_logarithms(values: Floats) -> tuple[Floats, Floats]:
    """Of each reading's share of its line's highest, and those. A stray 0 is a deep dip.

    None is then positive, so nothing takes them for amounts and measures their ratios again.
    """
    tops = values.max(1, keepdims=True)
    floors = _FLOOR_SHARE * np.where(values > 0, values, tops).min(1, keepdims=True)
    return np.log(np.maximum(values, floors)) - np.log(tops), tops
