"""What is usual in one column of numbers or dates, learnt so that errors do not bend it."""

import math
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.features import DAY
from engine.core.scales import LARGEST, coarse, curved
from engine.norms import fences
from engine.norms.fences import FEW
from engine.norms.rarity import handful, repeated
from engine.norms.strays import find_placeholders, magnitude_limits

_MOST_TIMES_USUAL = 6
_SMALL_COUNT = 15
_LEAST_MARGIN = 0.05  # Between the usual range and a fence, as a share of that range.
_FENCE_TICKS = 32  # Fences are rounded, as one that follows from the largest value would tell it.
_DAYS_FOR_DATES = 10  # Over a longer stretch, times of day do not matter.
_HEAP_SHARE, _FEWEST_IN_HEAP, _STEPPED_SHARE, _NOISE_SHARE = 0.04, 10, 0.4, 0.05
_FEW_NEGATIVES, _MOST_NEGATIVES = 0.02, 0.25
_FAR_FROM_ZERO = 1 / 12  # Of the median.
_VERY_SKEWED, _WIDE = 2.5, 1.5
_THIN_SIDE = 0.35  # Values that run through zero are about as dense on both sides of it.
_TAIL_ROWS, _TAIL_REACH = 20, 1.5  # A tail goes on this many times as far as its last rows span.
_SHORTEST_LIST = 12  # Fewer distinct values are ratings or codes.


@dataclass(frozen=True)
class ColumnNorm:
    """Values are judged on the scale asinh((x - origin) / unit), or as they are if `unit` is 0.

    With a small unit that is a logarithm, which suits skewed amounts.
    """

    origin: float = 0.0
    unit: float = 0.0
    # On that scale:
    centre: float = 0.0
    spread: float = 1.0
    grain: float = 0.0  # The step between neighbouring values, which matters for counts.
    low_fence: float = -math.inf
    high_fence: float = math.inf
    # In the file's units:
    usual_low: float = math.nan
    usual_high: float = math.nan
    sign_low: float = -math.inf  # Below this, a minus sign is taken for a mistake.
    sign_high: float = math.inf
    rounding: float = 0.0  # 0.01 for cents, 1 for whole numbers, 0 if there is none to see.
    placeholders: tuple[float, ...] = ()


def find_spike(values: Floats) -> float:
    """A value too common to measure a spread with, such as the zeros among amounts, or NaN."""
    if not len(values):
        return math.nan
    middle = values[len(values) // 2]
    if np.count_nonzero(values == middle) > 0.5 * len(values):
        return float(middle)
    zeros, amounts = np.count_nonzero(values == 0), values[values > 0]
    # Zero is the more readily a plain "none" where the other values come close to it.
    nearness = amounts[len(amounts) // 2] / max(amounts[0], 1 / LARGEST) if len(amounts) else 1
    fewest = max(0.005 * len(values), 3) if nearness > 3 else max(0.02 * len(values), 2)
    return 0.0 if zeros >= (2 if nearness > 50 else fewest) else math.nan


def describe(
    values: Floats, spike: float, is_date: bool, chance: float, column_count: int
) -> ColumnNorm:
    """The norm of ascending finite values, from which the spike has been taken out."""
    if not len(values):
        return ColumnNorm(centre=0.0 if math.isnan(spike) else spike)
    placeholders = find_placeholders(values, typical_step(values, spike, is_date), is_date, chance)
    if placeholders:
        values = values[~np.isin(values, placeholders)]
    sign_low, sign_high = -math.inf, math.inf
    if not is_date and not spike < 0:
        sign_low, sign_high = (
            _sign_limit(values, column_count),
            -_sign_limit(-values[::-1], column_count),
        )
        values = values[(values >= sign_low) & (values <= sign_high)]
    rounding = _rounding(values)
    step = typical_step(values, spike, is_date)
    resolution = _resolution(values)
    origin, unit = _scale(values, resolution or rounding, step, is_date)
    lowest, highest = magnitude_limits(values, is_date, column_count)
    lowest = -math.inf if resolution else lowest
    values = values[(values >= lowest) & (values <= highest)]

    scaled = curved(values, unit, origin)
    middle = values[len(values) // 2]
    centre, beside, lowest, highest = curved(
        np.array([middle, middle + step, lowest, highest]), unit, origin
    )
    grain = max(beside - centre, abs(centre) * 1e-12, 1 / LARGEST)
    low, high = fences.fences(scaled, chance, 0.6 * grain)
    may_thin_out = (values[0] > 0 and not resolution) or middle <= _SMALL_COUNT * rounding
    if len(values) < FEW and unit and not origin and may_thin_out:
        low = lowest  # A few values cannot show whether the column thins out towards zero.
    if len(values) >= FEW and unit and not origin:
        # A logarithm excuses almost any amount in a very skewed column. People do not.
        times_usual = _MOST_TIMES_USUAL * max(len(values) / 1_000, 1) ** 0.25
        high = min(high, scaled[int(0.975 * len(values))] + math.log(times_usual))
    low, high = min(max(low, lowest), centre - grain), max(min(high, highest), centre + grain)
    if _is_list(values, step) and len(listed := _listed_values(values)):
        listed = curved(listed, unit, origin)
        low, high = min(low, listed[0] - grain), max(high, listed[-1] + grain)
    low, high = fences.cleared(scaled, low, high, 0.6 * grain)
    if spike == 0 and unit and not origin:
        low = -math.inf  # Between "none" and the usual amounts, any amount is plausible.
    if _has_slipped_count(values):
        low = max(low, min(curved(np.array([0.95]), unit, origin)[0], centre - grain / 100))
    ordinary = values[(scaled >= low) & (scaled <= high)]
    skipped = int(0.025 * len(ordinary))
    usual = ordinary[[skipped, -skipped - 1]]
    # A reading in steps has a tail that ends at once, and a hair beyond it is still not far.
    first, last = curved(usual, unit, origin)
    low = min(low, first - _LEAST_MARGIN * (last - first))
    high = max(high, last + _LEAST_MARGIN * (last - first))
    spread = max(fences.robust_spread(scaled), 0.6 * grain, min(high - centre, centre - low) / 12)
    tick = spread / _FENCE_TICKS
    return ColumnNorm(
        origin,
        unit,
        centre,
        spread,
        grain,
        centre - np.ceil((centre - low) / tick) * tick,
        centre + np.ceil((high - centre) / tick) * tick,
        *_rounded_range(usual, is_date),
        float(coarse(sign_low)),
        float(coarse(sign_high)),
        rounding,
        placeholders,
    )


def _rounded_range(ends: Floats, is_date: bool) -> tuple[float, float]:
    width = ends[1] - ends[0]
    low, high = (
        ends // DAY * DAY if is_date and width > _DAYS_FOR_DATES * DAY else coarse(ends, width)
    )
    return float(low), float(high)


def _is_list(values: Floats, step: float) -> bool:
    """Whether a few values recur, as on a price list. Rounded measurements are evenly spaced."""
    steps = np.diff(values)
    steps = steps[steps > 0]
    return _SHORTEST_LIST <= len(steps) + 1 <= len(values) / 5 and step > 2.5 * steps.min()


def _listed_values(values: Floats) -> Floats:
    """The recurring values that are ordinary when each entry of the list counts once."""
    entries, recurring = np.unique(values), repeated(values)
    is_ordinary = np.zeros(len(recurring), bool)
    for scale in (np.asarray, np.log) if entries[0] > 0 else (np.asarray,):
        offsets = np.abs(scale(recurring) - scale(entries[len(entries) // 2]))
        is_ordinary |= offsets <= 4 * fences.robust_spread(scale(entries))
    return np.asarray(recurring[is_ordinary])


def _has_slipped_count(values: Floats) -> bool:
    """Whether a stray fraction lies below whole numbers from 1 up, as 0.04 does among ratings."""
    if not 0 < values[0] < 0.5 or len(values) < 10:
        return False
    fractions = int(np.searchsorted(values, 1))
    return fractions <= max(handful(len(values)) - 1, 1) and not (values[fractions:] % 1).any()


def _sign_limit(values: Floats, column_count: int) -> float:
    """Below this a negative value is out of place, unless the column runs through zero anyway."""
    count, negatives = len(values), int(np.searchsorted(values, 0))
    if count < 8 or negatives > max(_MOST_NEGATIVES * count * (count >= FEW), 1):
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
    if count * column_count > 2 ** min(count, 60) / 10 and positive[0] < middle / 3:
        return -math.inf
    is_skewed = high - middle > 1.25 * (middle - low) and high > 3 * low
    if is_skewed and (is_apart or negatives <= 2):
        return 0.0
    if is_apart:  # A cold day is no wrong sign, if the tail was heading for zero anyway.
        span = positive[min(_TAIL_ROWS, count // 50)] - positive[0]
        return min(float(positive[0] - _TAIL_REACH * span), 0.0)
    # A tail that crosses zero has about as many values just below it as just above.
    limit = -float(positive[min(20 * negatives + 10, count // 8)])
    if not negatives:
        return limit
    typical = values[negatives // 2]
    is_wrong = typical < limit or positive[min(2, negatives - 1)] > -3 * typical
    return max(limit, values[negatives - 1] / 2) if is_wrong else -math.inf


def _resolution(values: Floats) -> float:
    """The smallest positive value, if it is only one step up from zero, as among counts."""
    first = int(np.searchsorted(values, 0, "right"))
    if values[0] < 0 or len(values) - first < 5:
        return 0.0
    smallest = float(values[first])
    after = int(np.searchsorted(values, smallest, "right"))
    is_common = after - first >= max(0.005 * len(values), 3)
    is_reached = first and smallest < values[len(values) // 2] / 8
    if after == len(values) or not (is_common or is_reached):
        return 0.0
    return smallest if values[max(after, first + 4)] >= 1.6 * smallest else 0.0


def _scale(values: Floats, resolution: float, step: float, is_date: bool) -> tuple[float, float]:
    """The origin and unit of a scale on which the tails are not much longer than normal ones."""
    count = len(values)
    low, middle, high = fences.eighths(values)
    below, above = max(middle - low, step), max(high - middle, step)
    doubt = 1 + 2.5 / math.sqrt(count)
    is_skewed = above > max(doubt, 1.3) * below if count >= FEW else high > 2 * low
    if values[0] >= 0 and low > 0 and is_skewed and not is_date:
        return 0.0, log_unit(low, resolution)
    distances = np.sort(np.abs(values - middle))
    _, typical, far = fences.eighths(distances)
    typical = max(typical, step, 1 / LARGEST)
    is_lopsided = count >= FEW and max(above, below) > 1.6 * doubt * min(above, below)
    # A second group also looks like a long tail, but it ends soon.
    goes_on = count < 5 * FEW or distances[int(0.98 * count)] > 1.6 * far
    return (
        (middle, typical) if goes_on and (is_lopsided or far > 3 * doubt * typical) else (0.0, 0.0)
    )


def log_unit(low: float, resolution: float) -> float:
    """The unit that makes the scale a logarithm from `low` up, or 0 if that is not positive."""
    return max(resolution or float(coarse(low)) / 1e6, 1 / LARGEST) if low > 0 else 0.0


def typical_step(values: Floats, spike: float, is_date: bool) -> float:
    """The usual distance between neighbouring distinct values."""
    steps = np.diff(values)
    steps = steps[steps > 0]
    if not math.isnan(spike):
        steps = np.append(steps, np.abs(values - spike).min())
    if not len(steps):
        return 86_400.0 if is_date else 0.0
    place = (len(steps) - 1) // 2
    return max(float(np.partition(steps, place)[place]), _heap_step(values))


def _heap_step(values: Floats) -> float:
    """The step of a meter that reads 30, 31 or 32, even if noise makes some of them 31.998."""
    distinct, counts = np.unique(values, return_counts=True)
    is_heap = counts >= max(_HEAP_SHARE * len(values), _FEWEST_IN_HEAP)
    gaps = np.diff(distinct[is_heap])
    gaps = gaps[gaps > _NOISE_SHARE * gaps.max(initial=0)]
    is_stepped = len(gaps) > 0 and np.ptp(gaps) < _NOISE_SHARE * gaps.max()
    return (
        float(gaps.min())
        if is_stepped and counts[is_heap].sum() > _STEPPED_SHARE * len(values)
        else 0.0
    )


def _rounding(values: Floats) -> float:
    some = values[:: max(len(values) // 200, 1), None] * 10.0 ** np.arange(7)
    whole = (np.abs(some - np.rint(some)) <= 1e-13 * np.abs(some)).mean(0) >= 0.97
    return float(10.0 ** -whole.argmax()) if whole.any() else 0.0
