"""How far a tail reaches: the value that a clean table of this size would hardly ever pass.

Every function looks at the upper end of ascending values. Negate and reverse them for the lower.
"""

import math
from statistics import NormalDist

import numpy as np

from engine.core.arrays import Floats

# A strength is 1 at the limit of what is ordinary. Near misses are kept from here on, so that
# scores rise towards the cut.
NEAR_MISS = 0.7
FEW = 40  # Fewer values than this say nothing about the shape of a tail.
MOST_BAD_SHARE = 0.125
GROUP_SHARE = 0.04  # This many rows that keep together are a minority, not a run of errors.
_CROWD_SHARE = 0.005
_CLEARANCE = 0.6  # Of the range of a dozen values. More values need less.
_FALSE_ALARMS = 0.1  # Expected in a whole table of normal columns.
_normal_quantile = NormalDist().inv_cdf
_FEWEST_COUNTED_ROWS, _FEWEST_COUNTED_COLUMNS = 10, 3
_SMALL_GROUP = 3, 8  # The least and the most rows that make a group in a short table.
_CENTRAL_SHARE, _CENTRAL_DISTANCE = 0.85, 0.606  # The mean distance of that share, in a normal.
_DOZEN, _CLEAR_GRAINS = 12, 2.5
_ONE_SPREAD_SHARE = 0.84
_GAP_FACTOR, _GAP_SPREADS, _SCATTER_SPREADS = 1.3, 4.5, 6
_FEWEST_ON_SHELF, _MOST_SHELF_SHARE, _STREWN_SPREADS, _SHELF_CONTRAST = 10, 0.06, 0.8, 30
_INNER_SHARE, _OUTER_SHARE = 0.2, 0.02  # The two points of a tail that set its slope.
_CHANCE_BEND, _MOST_BEND = 1.1, 2
_FREEDOM_AMONG_FEW, _FREEDOM = 0.55, 0.5  # For each value.
_ROWS_TO_SEE_AN_END, _LAST_SHARE, _FEWEST_LAST, _END_MARGIN = 400, 0.002, 6, 1.5
_MOST_LEEWAY, _CROWD_WIDTH, _FEW_ROWS = 3, 1.25, 3


def tail_chance(row_count: int, column_count: int) -> float:
    """The chance of passing a fence that is allowed to each side of each cell."""
    return _FALSE_ALARMS / (
        2 * max(row_count, _FEWEST_COUNTED_ROWS) * max(column_count, _FEWEST_COUNTED_COLUMNS)
    )


def smallest_group(row_count: int) -> float:
    return max(GROUP_SHARE * row_count, float(np.clip(2 * GROUP_SHARE * row_count, *_SMALL_GROUP)))


def eighths(values: Floats) -> tuple[float, float, float]:
    """The median, between the furthest values on each side that bad cells cannot reach."""
    skipped = round(MOST_BAD_SHARE * len(values) + 0.01)
    return float(values[skipped]), float(values[len(values) // 2]), float(values[-skipped - 1])


def robust_spread(values: Floats) -> float:
    """The standard deviation of normal values, from the 85% of them nearest the median."""
    distances = np.sort(np.abs(values - values[len(values) // 2]))
    return float(distances[: math.ceil(_CENTRAL_SHARE * len(values))].mean() / _CENTRAL_DISTANCE)


def fences(values: Floats, chance: float, grain: float) -> tuple[float, float]:
    """Both fences of ascending values. `grain` is the least spread to believe in."""
    low, high = detached_count(-values[::-1], grain), detached_count(values, grain)
    core = values[low : len(values) - high]
    ends = -upper_fence(-core[::-1], chance, grain), upper_fence(core, chance, grain)
    return cleared(values, *ends, grain)


def cleared(values: Floats, low: float, high: float, grain: float) -> tuple[float, float]:
    """A few values may lie close by chance, so their fences must also be well clear of them."""
    if len(values) >= FEW:
        return low, high
    first, last = values[(values >= low) & (values <= high)][[0, -1]]
    clearance = max(
        _CLEARANCE * min(_DOZEN / len(values), 1) ** 0.5 * (last - first), _CLEAR_GRAINS * grain
    )
    return min(low, first - clearance), max(high, last + clearance)


def detached_count(values: Floats, grain: float) -> int:
    """How many of the highest values lie beyond a wide gap, without forming a group.

    They are left out when the tail is measured, so that errors cannot hide one another.
    """
    count = len(values)
    if count < FEW:
        return 0
    middle = values[count // 2]
    spread = max((values[int(_ONE_SPREAD_SHARE * count)] - middle), grain)
    tail = values[-int(MOST_BAD_SHARE * count) - 1 :] - middle
    gaps = np.flatnonzero((tail[1:] > _GAP_FACTOR * tail[:-1]) & (tail[1:] > _GAP_SPREADS * spread))
    for gap in gaps:
        beyond = tail[gap + 1 :]
        width = beyond[3 * len(beyond) // 4] - beyond[len(beyond) // 4]
        if len(beyond) < smallest_group(count) or width > _SCATTER_SPREADS * spread:
            return len(beyond)
    return 0 if len(gaps) else _shelf_count(values, spread)


def _shelf_count(values: Floats, spread: float) -> int:
    """How many values are strewn past a sharp edge of the rest. A true tail thins out gradually."""
    counts = np.arange(_FEWEST_ON_SHELF, int(_MOST_SHELF_SHARE * len(values)))
    edges, runs = len(values) - 1 - counts, counts // 2
    after, before = values[edges + runs] - values[edges], values[edges] - values[edges - runs]
    quarters = np.diff(values[edges + np.outer([1, 2, 3], runs // 2)], axis=0)
    is_strewn = quarters.min(0, initial=np.inf) > _STREWN_SPREADS * spread
    contrasts = is_strewn * (before > 0) * after / np.maximum(before, 1e-3 * spread)
    return (
        int(counts[contrasts.argmax()]) if len(counts) and contrasts.max() > _SHELF_CONTRAST else 0
    )


def upper_fence(values: Floats, chance: float, grain: float) -> float:
    """Follows the tail outwards on a normal plot, more steeply if the plot bends upwards."""
    count = len(values)
    middle = float(values[count // 2])
    if count < FEW:
        return middle + _student_quantile(chance, _FREEDOM_AMONG_FEW * count) * max(
            robust_spread(values), grain
        )

    def point(beyond: float) -> tuple[float, float]:
        return float(values[-int(beyond) - 1]), -_normal_quantile((int(beyond) + 0.6) / count)

    inner, inner_z = point(_INNER_SHARE * count)
    outer, outer_z = point(max(_OUTER_SHARE * count, 2))
    overall_slope = max((outer - middle) / outer_z, grain)
    inner_slope = max((inner - middle) / inner_z, grain)
    outer_slope = (outer - inner) / (outer_z - inner_z)
    bend = (
        min(max(outer_slope / inner_slope / _CHANCE_BEND, 1), _MOST_BEND)
        if inner_slope
        else _MOST_BEND
    )
    slope = max(outer_slope * bend, overall_slope)
    fence = outer + slope * (_student_quantile(chance, _FREEDOM * count) - outer_z)
    if count < _ROWS_TO_SEE_AN_END:
        return fence
    # A bound, or the far side of a minority, ends a tail sooner than its start suggests. The last
    # values show that: allow half as much again as an exponential tail through them would need.
    last = max(_LAST_SHARE * count, _FEWEST_LAST)
    edge, before = point(last)[0], point(10 * last)[0]
    reach = _END_MARGIN * max(edge - before, grain) * math.log10(last / count / chance)
    return min(fence, edge + max(reach, overall_slope))


def thinned_out(strengths: Floats, row_count: int) -> float:
    """The least limit, from 1 up, that does not cut through a crowd of the rows' strengths.

    Real tails are often longer than any rule expects. Errors lie apart, and so do not raise it.
    """
    ascending = np.sort(strengths)
    limits = np.geomspace(1, _MOST_LEEWAY, 40)
    just_below = np.searchsorted(ascending, limits) - np.searchsorted(
        ascending, limits / _CROWD_WIDTH
    )
    just_above = np.searchsorted(ascending, _CROWD_WIDTH * limits) - np.searchsorted(
        ascending, limits
    )
    is_thin = np.minimum(just_below, 3 * just_above) <= max(_CROWD_SHARE * row_count, _FEW_ROWS)
    return float(limits[is_thin.argmax()]) if is_thin.any() else _MOST_LEEWAY


def _student_quantile(chance: float, freedom: float) -> float:
    """Wallace's (1959) approximation. It widens a fence for a spread measured on few values."""
    freedom = max(freedom, 3)
    z = _normal_quantile(chance) * (8 * freedom + 3) / (8 * freedom + 1)
    return math.sqrt(freedom * math.expm1(z * z / freedom))
