"""Values that are no measurements at all: placeholders, and slips of magnitude.

They are set aside before a column is described. Every function takes ascending values.
"""

import math
import re

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.norms import fences
from engine.norms.fences import FEW, MOST_BAD_SHARE

MOST_PLACEHOLDERS = 3
_VARIED = 20  # With more distinct values than this, a column is no list of fixed prices or codes.
_SLIP = 300  # Many values this many times the median are in another unit; fewer times, a minority.
_FEWEST_COPIES, _HEAP_SHARE = 5, 0.005
_SKEWED = 1.5
LEAST_HIGH_CODE = 77
_YEAR = 365.25 * 86_400
_NINES = re.compile(r"-9+(\.9+)?|9{2,}(\.9+)?")
# What spreadsheets, databases and clocks write for "no date".
_NO_DATE = np.array(
    [
        *("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01"),
        *("2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"),
    ],
    "datetime64[s]",
).astype(np.float64)
_HEAP_TIMES = 4  # As frequent as the real values are.
_SURE_CODE, _CODE_CLEARANCE, _TIMES_THE_LIST = 999, 0.25, 4
_FEWEST_VALUES, _FEWEST_FOR_TWO_SLIPS = 5, 10
_DATE_GAP, _DATE_GAP_SHARE = 20 * _YEAR, 0.6
_GAP_RANGES, _GROUP_GAPS = 40, 8  # On a plain scale.
_GAP_TIMES, _GAP_SPREADS, _GROUP_SPREADS = 8, 2, 4  # On a logarithmic one.
_GAP_TIMES_AMONG_FEW, _GAP_SPREADS_AMONG_FEW = 3, 2.4
_LOW_GAP_TIMES, _CROWDING_ROWS, _CROWDING_AMONG_FEW, _CROWDING, _LOW_GAP_SHARE = (
    4,
    10,
    1.6,
    2.2,
    2 / 3,
)
_NEAR_ZERO, _FEW_COLUMNS = 1 / 3, 3


def looks_like_placeholder(value: float, is_date: bool) -> bool:
    return value in _NO_DATE if is_date else bool(_NINES.fullmatch(f"{value:.15g}"))


def find_placeholders(
    values: Floats, step: float, is_date: bool, chance: float
) -> tuple[float, ...]:
    """Codes for "no value", such as -999, however often they occur."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct, counts = values[starts], np.diff(starts, append=len(values))
    is_varied = len(distinct) > _VARIED
    heaps = []
    if is_varied and counts.max() >= _HEAP_TIMES:  # Far more frequent than any real value.
        heaps = distinct[counts >= _HEAP_TIMES * np.sort(counts)[-MOST_PLACEHOLDERS - 1]].tolist()
    ends = [*distinct[:MOST_PLACEHOLDERS].tolist(), *distinct[-MOST_PLACEHOLDERS:].tolist()]
    codes = [value for value in {*ends, *heaps} if looks_like_placeholder(value, is_date)]
    if is_varied and distinct[0] == -1 and distinct[1] > 0 and not is_date:
        codes.append(-1.0)
    lone = _lone_heaps(values, distinct, counts) if is_varied and not is_date else []
    codes = sorted({*codes, *lone})
    rest = values[~np.isin(values, codes)] if codes else values
    if not codes or not len(rest):
        return ()
    middle = rest[len(rest) // 2]
    low, high = fences.fences(rest, chance, step)

    def is_clear(code: float) -> bool:
        if code in lone:
            return not low <= code <= high or code < 0 <= rest[0]
        if code in heaps and abs(code) >= _SURE_CODE and (is_date or not code % 1):
            return True
        edge = rest[0] if code < middle else rest[-1]
        if rest[0] <= code <= rest[-1] or abs(code - edge) <= min(step, abs(edge)):
            return False
        if code < 0 <= rest[0]:
            return True
        is_far, is_repeated = not low <= code <= high, bool(counts[distinct == code][0] > 2)
        if is_varied or is_date:
            return is_far or (
                is_repeated and abs(code - edge) > _CODE_CLEARANCE * abs(edge - middle)
            )
        # It may be the top of a price list, as 99 is after 4.99 and 19.99.
        return (
            is_far
            and abs(code) > _TIMES_THE_LIST * abs(edge)
            and (abs(code) >= _SURE_CODE or not (rest % 1).any())
        )

    return tuple(sorted(filter(is_clear, codes), key=abs)[-MOST_PLACEHOLDERS:])


def _lone_heaps(values: Floats, distinct: Floats, counts: Integers) -> list[float]:
    """A whole number that recurs far outside all the others, as a sensor's -200 or 255 does.

    The largest of skewed amounts may well recur, and refunds come in many sizes.
    """
    heaps = []
    for end, neighbour in (0, 1), (-1, -2):
        code, rest = distinct[end], values[values != distinct[end]]
        low, middle, high = fences.eighths(rest)
        is_apart = abs(code - distinct[neighbour]) > high - low
        is_amounts = high - middle > _SKEWED * (middle - low)
        is_only_negative = code < 0 <= rest[0]
        is_heap = counts[end] >= max(_FEWEST_COPIES, _HEAP_SHARE * len(values))
        is_code = not code % 1 and (code <= 0 or (end == -1 and code >= LEAST_HIGH_CODE))
        if is_heap and is_code and (is_only_negative or (is_apart and not is_amounts)):
            heaps.append(float(code))
    return heaps


def magnitude_limits(values: Floats, is_date: bool, column_count: int) -> tuple[float, float]:
    """Limits that cut off values of quite another magnitude, even if there are many of them."""
    count = len(values)
    most = max(int(MOST_BAD_SHARE * count), 1 + (count >= _FEWEST_FOR_TWO_SLIPS))
    if count < _FEWEST_VALUES:
        return -math.inf, math.inf
    if values[0] == 0 and count >= FEW / 2 and not _comes_near_zero(values):
        # Where the rest keep well away from it, a zero is as much a slip as a tiny value is.
        values = np.maximum(values, values[count // 2] / 100)
    if is_date or values[0] <= 0:
        low, _, high = fences.eighths(values)
        gap = (
            max(_DATE_GAP, _DATE_GAP_SHARE * (high - low))
            if is_date
            else _GAP_RANGES * (high - low)
        )
        if not gap:
            return -math.inf, math.inf
        apart = gap if is_date else _GROUP_GAPS * gap
        return -_before_gap(-values[::-1], most, gap, apart), _before_gap(values, most, gap, apart)
    logs = np.log(values)
    spread = fences.robust_spread(logs)
    gap, distance = (
        max(math.log(_GAP_TIMES), _GAP_SPREADS * spread),
        max(math.log(_SLIP), _GROUP_SPREADS * spread),
    )
    caution = math.log(max(column_count / _FEW_COLUMNS, 1))  # More columns bring more chance gaps.
    if count < FEW:  # The fences of so few values are wide, and a gap says more.
        gap = min(
            gap,
            max(math.log(_GAP_TIMES_AMONG_FEW), (_GAP_SPREADS_AMONG_FEW + 0.5 * caution) * spread),
        )
    highest = _before_gap(logs, most, gap, distance)
    # Values crowd towards zero in many columns, so the gap below must dwarf the next few.
    crowding = logs[min(_CROWDING_ROWS, count // 2)] - logs[1]
    room = (_CROWDING_AMONG_FEW if count < FEW else _CROWDING) * min(
        crowding, _GAP_SPREADS * spread
    )
    gap = max(math.log(_LOW_GAP_TIMES) + room, _LOW_GAP_SHARE * gap)
    lowest = -_before_gap(-logs[::-1], most, gap + caution * min(crowding, 1), distance)
    return math.exp(lowest), math.exp(min(highest, 700))


def _comes_near_zero(values: Floats) -> bool:
    positive = values[values > 0]
    return len(positive) <= len(values) / 2 or bool(
        positive[0] <= _NEAR_ZERO * values[len(values) // 2]
    )


def _before_gap(values: Floats, most: int, gap: float, group_distance: float) -> float:
    """A limit inside the first wide gap among the `most` highest values, or that far past them.

    Enough values to be a group stay within it, unless they are `group_distance` from the median.
    Copies of one value need only be half as far.
    """
    tail, middle = values[-most - 1 :], values[len(values) // 2]
    steps = np.diff(tail)
    for place in np.flatnonzero(steps > gap / 4):
        beyond = tail[place + 1 :]
        if len(beyond) < fences.smallest_group(len(values)):
            # In a very long tail, steps grow with the distance already covered.
            if steps[place] > max(gap, (tail[place] - middle) / 2):
                return float(tail[place] + gap)
        elif steps[place] > (tail[place] - middle) / 4:
            is_copies = beyond[0] == beyond[-1] and len(np.unique(tail)) > _VARIED // 2
            if beyond[len(beyond) // 2] - middle > group_distance / (1 + is_copies):
                return float(tail[place] + steps[place] / 2)
    return float(values[-1] + gap)
