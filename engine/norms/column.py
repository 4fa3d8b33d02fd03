"""What is usual in one column of numbers or dates, learnt so that errors do not bend it."""

import math
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.features import DAY
from engine.core.scales import LARGEST, coarse, curved
from engine.norms import fences
from engine.norms.fences import FEW
from engine.norms.rarity import repeated
from engine.norms.scaling import choose_scale, find_resolution, find_rounding, typical_step
from engine.norms.signs import sign_limit
from engine.norms.strays import find_placeholders, magnitude_limits

_MOST_TIMES_USUAL = 6
_SMALL_COUNT = 15
_LEAST_MARGIN = 0.05  # Between the usual range and a fence, as a share of that range.
_FENCE_TICKS = 32  # Fences are rounded, as one that follows from the largest value would tell it.
_DAYS_FOR_DATES = 10  # Over a longer stretch, times of day do not matter.
_SHORTEST_LIST = 12  # Fewer distinct values are ratings or codes.
_LIST_COPIES, _UNEVEN, _LIST_SPREADS = 5, 2.5, 4
# Zeros mean "none" from this share and count on: if the rest keep away from zero, or come near it.
_ZEROS_APART, _ZEROS_NEAR, _ZEROS_AMID = (0.02, 2), (0.005, 3), (0, 2)
_NEAR, _AMID = 3, 50  # The median over the smallest value.
_TAIL_SHARE = 0.025  # Left out of the usual range at each end.
_TIMES_USUAL_ROWS = 1_000
_LEAST_SPREAD_IN_GRAINS, _MOST_SPREADS_TO_FENCE = 0.6, 12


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
    share, fewest = (_ZEROS_APART, _ZEROS_NEAR, _ZEROS_AMID)[
        int(nearness > _NEAR) + int(nearness > _AMID)
    ]
    return 0.0 if zeros >= max(share * len(values), fewest) else math.nan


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
            sign_limit(values, column_count),
            -sign_limit(-values[::-1], column_count),
        )
        values = values[(values >= sign_low) & (values <= sign_high)]
    rounding = find_rounding(values)
    step = typical_step(values, spike, is_date)
    resolution = find_resolution(values)
    origin, unit = choose_scale(values, resolution or rounding, step, is_date)
    lowest, highest = magnitude_limits(values, is_date, column_count)
    values = values[(values >= lowest) & (values <= highest)]

    scaled = curved(values, unit, origin)
    middle = values[len(values) // 2]
    centre, beside, lowest, highest = curved(
        np.array([middle, middle + step, lowest, highest]), unit, origin
    )
    grain = max(beside - centre, abs(centre) * 1e-12, 1 / LARGEST)
    least_spread = _LEAST_SPREAD_IN_GRAINS * grain
    low, high = fences.fences(scaled, chance, least_spread)
    may_thin_out = (values[0] > 0 and not resolution) or middle <= _SMALL_COUNT * rounding
    if len(values) < FEW and unit and not origin and may_thin_out:
        low = lowest  # A few values cannot show whether the column thins out towards zero.
    if len(values) >= FEW and unit and not origin:
        # A logarithm excuses almost any amount in a very skewed column. People do not.
        times_usual = _MOST_TIMES_USUAL * max(len(values) / _TIMES_USUAL_ROWS, 1) ** 0.25
        high = min(high, scaled[int((1 - _TAIL_SHARE) * len(values))] + math.log(times_usual))
    low, high = min(max(low, lowest), centre - grain), max(min(high, highest), centre + grain)
    if _is_list(values, step) and len(listed := _listed_values(values)):
        listed = curved(listed, unit, origin)
        low, high = min(low, listed[0] - grain), max(high, listed[-1] + grain)
    low, high = fences.cleared(scaled, low, high, least_spread)
    if spike == 0 and unit and not origin:
        low = -math.inf  # Between "none" and the usual amounts, any amount is plausible.
    ordinary = values[(scaled >= low) & (scaled <= high)]
    skipped = int(_TAIL_SHARE * len(ordinary))
    usual = ordinary[[skipped, -skipped - 1]]
    # A bounded column ends at once, and a hair beyond its usual range is still not far.
    first, last = curved(usual, unit, origin)
    low = min(low, first - _LEAST_MARGIN * (last - first))
    high = max(high, last + _LEAST_MARGIN * (last - first))
    spread = max(
        fences.robust_spread(scaled),
        least_spread,
        min(high - centre, centre - low) / _MOST_SPREADS_TO_FENCE,
    )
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
    is_in_days = is_date and (width > _DAYS_FOR_DATES * DAY or not (ends % DAY).any())
    low, high = ends // DAY * DAY if is_in_days else coarse(ends, width)
    return float(low), float(high)


def _is_list(values: Floats, step: float) -> bool:
    """Whether a few values recur, as on a price list. Rounded measurements are evenly spaced."""
    steps = np.diff(values)
    steps = steps[steps > 0]
    return (
        _SHORTEST_LIST <= len(steps) + 1 <= len(values) / _LIST_COPIES
        and step > _UNEVEN * steps.min()
    )


def _listed_values(values: Floats) -> Floats:
    """The recurring values that are ordinary when each entry of the list counts once."""
    entries, recurring = np.unique(values), repeated(values)
    is_ordinary = np.zeros(len(recurring), bool)
    for scale in (np.asarray, np.log) if entries[0] > 0 else (np.asarray,):
        offsets = np.abs(scale(recurring) - scale(entries[len(entries) // 2]))
        is_ordinary |= offsets <= _LIST_SPREADS * fences.robust_spread(scale(entries))
    return np.asarray(recurring[is_ordinary])
