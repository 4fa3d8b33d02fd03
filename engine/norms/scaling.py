"""The scale on which a column is judged, and the steps in which it is written down."""

import math

import numpy as np

from engine.core.arrays import Floats
from engine.core.features import DAY
from engine.core.scales import LARGEST, coarse
from engine.norms import fences
from engine.norms.fences import FEW

_HEAP_SHARE, _FEWEST_IN_HEAP, _STEPPED_SHARE, _NOISE_SHARE = 0.04, 10, 0.4, 0.05
_FEWEST_POSITIVE = 5
_COMMON_SHARE, _FEWEST_COMMON = 0.005, 3
_NEAR_ZERO, _WHOLE_STEP = 1 / 8, 1.6
_DOUBT = 2.5  # Over the root of the count: how lopsided a sample can be by chance.
_SKEWED, _LOPSIDED, _LONG_TAILED = 1.3, 1.6, 3
_WIDE_AMONG_FEW = 2
_ROWS_TO_SEE_AN_END, _END_SHARE, _GOES_ON = 200, 0.98, 1.6
_LOG_UNIT = 1e-6  # Of a small value.
_ROUNDING_ROWS, _MOST_DECIMALS, _ROUNDED_SHARE = 200, 6, 0.97


def find_resolution(values: Floats) -> float:
    """The smallest positive value, if it is only one step up from zero, as among counts."""
    first = int(np.searchsorted(values, 0, "right"))
    if values[0] < 0 or len(values) - first < _FEWEST_POSITIVE:
        return 0.0
    smallest = float(values[first])
    after = int(np.searchsorted(values, smallest, "right"))
    is_common = after - first >= max(_COMMON_SHARE * len(values), _FEWEST_COMMON)
    is_reached = first and smallest < _NEAR_ZERO * values[len(values) // 2]
    if after == len(values) or not (is_common or is_reached):
        return 0.0
    return (
        smallest
        if values[max(after, first + _FEWEST_POSITIVE - 1)] >= _WHOLE_STEP * smallest
        else 0.0
    )


def choose_scale(
    values: Floats, resolution: float, step: float, is_date: bool
) -> tuple[float, float]:
    """The origin and unit of a scale on which the tails are not much longer than normal ones."""
    count = len(values)
    low, middle, high = fences.eighths(values)
    below, above = max(middle - low, step), max(high - middle, step)
    doubt = 1 + _DOUBT / math.sqrt(count)
    is_skewed = (
        above > max(doubt, _SKEWED) * below if count >= FEW else high > _WIDE_AMONG_FEW * low
    )
    if values[0] >= 0 and low > 0 and is_skewed and not is_date:
        return 0.0, log_unit(low, resolution)
    distances = np.sort(np.abs(values - middle))
    _, typical, far = fences.eighths(distances)
    typical = max(typical, step, 1 / LARGEST)
    is_lopsided = count >= FEW and max(above, below) > _LOPSIDED * doubt * min(above, below)
    # A second group also looks like a long tail, but it ends soon.
    goes_on = count < _ROWS_TO_SEE_AN_END or distances[int(_END_SHARE * count)] > _GOES_ON * far
    return (
        (middle, typical)
        if goes_on and (is_lopsided or far > _LONG_TAILED * doubt * typical)
        else (0.0, 0.0)
    )


def log_unit(low: float, resolution: float) -> float:
    """The unit that makes the scale a logarithm from `low` up, or 0 if that is not positive."""
    return max(resolution or float(coarse(low)) * _LOG_UNIT, 1 / LARGEST) if low > 0 else 0.0


def typical_step(values: Floats, spike: float, is_date: bool) -> float:
    """The usual distance between neighbouring distinct values."""
    steps = np.diff(values)
    steps = steps[steps > 0]
    if not math.isnan(spike):
        steps = np.append(steps, np.abs(values - spike).min())
    if not len(steps):
        return float(DAY) if is_date else 0.0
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


def find_rounding(values: Floats) -> float:
    some = values[:: max(len(values) // _ROUNDING_ROWS, 1), None] * 10.0 ** np.arange(
        _MOST_DECIMALS + 1
    )
    whole = (np.abs(some - np.rint(some)) <= 1e-13 * np.abs(some)).mean(0) >= _ROUNDED_SHARE
    return float(10.0 ** -whole.argmax()) if whole.any() else 0.0
