"""From where on a minus sign is a mistake, or a kind of its own such as a refund."""

import math

import numpy as np

from engine.core.arrays import Floats
from engine.norms import fences
from engine.norms.fences import FEW

_FEW_NEGATIVES, _MOST_NEGATIVES = 0.02, 0.25
_FAR_FROM_ZERO = 1 / 12  # Of the median.
_VERY_SKEWED, _WIDE = 2.5, 1.5
_THIN_SIDE = 0.35  # Values that run through zero are about as dense on both sides of it.
_TAIL_ROWS, _TAIL_REACH = 20, 1.5  # A tail goes on this many times as far as its last rows span.
_FEWEST_VALUES = 8
_SKEWED, _SKEWED_RANGE = 1.25, 3
_LONE_NEGATIVES = 2
_CHANCE_MARGIN, _NEAR_ZERO = 10, 1 / 3
_TAIL_SHARE = 0.02
_MIRROR_ROWS, _MIRROR_MARGIN, _MIRROR_SHARE = 20, 10, 0.125  # How far in the mirror image lies.
_CLEAR_OF_ZERO = 3


def sign_limit(values: Floats, column_count: int) -> float:
    """Below this a negative value is out of place, unless the column runs through zero anyway."""
    count, negatives = len(values), int(np.searchsorted(values, 0))
    if count < _FEWEST_VALUES or negatives > max(_MOST_NEGATIVES * count * (count >= FEW), 1):
        return -math.inf
    positive = values[negatives:]
    low, middle, high = fences.eighths(positive)
    is_apart = positive[0] > _FAR_FROM_ZERO * middle
    if negatives > max(
        _FEW_NEGATIVES * count, 1
    ):  # Refunds, which must not bend the amounts' scale.
        below, above = np.diff(np.searchsorted(values, [-low, 0, low]))
        is_amounts = high - middle > _VERY_SKEWED * (middle - low) and below < _THIN_SIDE * above
        is_amounts &= middle > _WIDE * low
        is_mirrored = is_apart and low < middle and low <= -values[negatives // 2] <= high
        return 0.0 if is_amounts or is_mirrored else -math.inf
    # Among many short columns, one has a single negative value by chance.
    if (
        count * column_count > 2 ** min(count, 60) / _CHANCE_MARGIN
        and positive[0] < _NEAR_ZERO * middle
    ):
        return -math.inf
    is_skewed = high - middle > _SKEWED * (middle - low) and high > _SKEWED_RANGE * low
    if is_skewed and (is_apart or negatives <= _LONE_NEGATIVES):
        return 0.0
    if is_apart:  # A cold day is no wrong sign, if the tail was heading for zero anyway.
        span = positive[min(_TAIL_ROWS, int(_TAIL_SHARE * count))] - positive[0]
        return min(float(positive[0] - _TAIL_REACH * span), 0.0)
    # A tail that crosses zero has about as many values just below it as just above.
    limit = -float(
        positive[min(_MIRROR_ROWS * negatives + _MIRROR_MARGIN, int(_MIRROR_SHARE * count))]
    )
    if not negatives:
        return limit
    typical = values[negatives // 2]
    is_wrong = typical < limit or positive[min(2, negatives - 1)] > -_CLEAR_OF_ZERO * typical
    return max(limit, values[negatives - 1] / 2) if is_wrong else -math.inf
