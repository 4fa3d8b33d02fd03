"""Medians, levels and peaks of a sheet: a (lines, readings) array with a series in each line."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Floats, Integers

Sheet = NDArray[np.floating]

ORDINARY_RANK = 6  # The sixth highest peak shows what a series does as a matter of course.
_PEAK_BLOCKS, _NARROW_BLOCK = 80, 16
LEVEL_BLOCKS, _FEWEST_IN_BLOCK, _SMOOTHED_BLOCKS = 40, 3, 5
_SAMPLED, _BLOCK_SAMPLE = 8_000, 1_000
_SPREAD_SHARE, _SPREAD_SIGMAS = 0.85, 1.44
_FALSE_ALARMS = 0.001  # In a whole table of normal noise, if its spread were known.


def quantile(sheet: Sheet, share: float) -> Sheet:
    """(lines, 1), from a sample of a long line."""
    ascending = np.sort(sampled(sheet), axis=1)
    return ascending[:, [round(share * (ascending.shape[1] - 1))]]


def sampled(sheet: np.ndarray, most: int = _SAMPLED) -> np.ndarray:
    """At most so many along the last axis."""
    count = sheet.shape[-1]
    return sheet if count <= most else sheet.take(sample_places(count, most), axis=-1)


@lru_cache(maxsize=32)
def sample_places(count: int, most: int = _SAMPLED) -> Integers:
    """Scattered by the golden ratio, since a stride could fall in step with a season."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.arange(most) * (math.sqrt(5) - 1) / 2 % 1 * count).astype(np.intp)


def spread(offsets: Sheet) -> Sheet:
    """(lines, 1) the standard deviation about 0, were they normal."""
    return quantile(np.abs(sampled(offsets)), _SPREAD_SHARE) / _SPREAD_SIGMAS


def chance_limit(table_cells: int, readings: int) -> float:
    """The spreads that noise does not reach. A spread from few readings is itself unsure."""
    limit = math.sqrt(2 * math.log(table_cells / _FALSE_ALARMS)) - 0.5
    return limit * (1 + 10 / readings)


def middle(values: np.ndarray) -> np.ndarray:
    """The median along the last axis. Sorting short runs is several times faster than np.median."""
    ascending, count = np.sort(values, axis=-1), values.shape[-1]
    return ascending[..., (count - 1) // 2] / 2 + ascending[..., count // 2] / 2


def block_medians(sheet: Sheet, size: int) -> Sheet:
    """Readings past the last whole block are left out."""
    count = sheet.shape[1] // size
    return middle(sampled(sheet[:, : count * size].reshape(len(sheet), count, size), _BLOCK_SAMPLE))


def slow_level(sheet: Sheet, least_block: int = _FEWEST_IN_BLOCK) -> Sheet:
    """A running median over an eighth of each line, which follows a trend to its very ends."""
    count = sheet.shape[1]
    size = least_block * max(round(count / LEVEL_BLOCKS / least_block), 1)
    knots = block_medians(sheet, min(size, count))
    if knots.shape[1] < _SMOOTHED_BLOCKS:
        return np.broadcast_to(middle(knots)[:, None], sheet.shape)
    reach = _SMOOTHED_BLOCKS // 2 + 2
    knots = np.hstack([_carried_on(knots, reach), knots, _carried_on(knots[:, ::-1], reach, -1)])
    knots = middle(np.lib.stride_tricks.sliding_window_view(knots, _SMOOTHED_BLOCKS, axis=1))
    shares = (np.arange(size) / size).astype(sheet.dtype)
    lines = knots[:, :-1, None] + np.diff(knots)[:, :, None] * shares
    start = size + (size + 1) // 2
    return lines.reshape(len(sheet), -1)[:, start : start + count]


def _carried_on(knots: Sheet, count: int, order: int = 1) -> Sheet:
    """Knots before the first: at the slope of the first few if they agree, or else of all."""
    some, places = knots[:, :_SMOOTHED_BLOCKS], np.arange(_SMOOTHED_BLOCKS, dtype=knots.dtype)
    agree = np.abs(np.sign(np.diff(some)).sum(1)) == _SMOOTHED_BLOCKS - 1
    slope = np.where(agree, middle(np.diff(some)), middle(np.diff(knots)))[:, None]
    start = middle(some - slope * places)[:, None]
    return (start + slope * np.arange(-count, 0, dtype=knots.dtype))[:, ::order]


def block_size(sheet: Sheet, most_blocks: int = _PEAK_BLOCKS) -> int:
    return max(sheet.shape[1] // most_blocks, 1)


def block_tops(sheet: Sheet, most_blocks: int = _PEAK_BLOCKS) -> Sheet:
    size = block_size(sheet, most_blocks)
    if size > _NARROW_BLOCK:
        return np.maximum.reduceat(sheet, np.arange(0, sheet.shape[1], size), axis=1).clip(0)
    tops = sheet[:, ::size].clip(0)  # For narrow blocks this is several times faster.
    for some in (sheet[:, start::size] for start in range(1, size)):
        np.maximum(tops[:, : some.shape[1]], some, out=tops[:, : some.shape[1]])
    return tops


def peaks(tops: Sheet) -> Sheet:
    """Among `block_tops`, each line's separate peaks from the highest down, and then zeros."""
    found = np.zeros((len(tops), tops.shape[1] + ORDINARY_RANK), tops.dtype)
    own, rises = found[:, : tops.shape[1]], tops[:, 1:] > tops[:, :-1]
    own[:] = tops
    own[:, 1:] *= rises
    own[:, :-1] *= ~rises
    found.sort(axis=1)
    return found[:, ::-1]


def group_medians(values: np.ndarray, groups: Integers, count: int) -> Floats:
    """Of groups numbered below `count`, or 0 for an empty one. One sort orders them all."""
    bits = values.astype(np.float32).ravel().view(np.int32)
    keys = groups.ravel().astype(np.int64) << 32
    keys += bits ^ (bits >> 31 & 0x7FFFFFFF)
    keys.sort()
    sizes = np.bincount(groups.ravel(), minlength=count)
    starts = np.cumsum(sizes) - sizes
    bits = keys.take([starts + (sizes - 1) // 2, starts + sizes // 2], mode="clip").astype(np.int32)
    pair = (bits ^ (bits >> 31 & 0x7FFFFFFF)).view(np.float32)
    return np.where(sizes > 0, pair.mean(0, np.float64), 0)


def agreement(sheet: Sheet) -> Floats:
    """(lines,) from -1 to 1: whether a value above the median makes the next likelier to be."""
    median = quantile(sheet, 0.5)
    sides = (sheet > median).astype(np.float32) - (sheet < median)
    sides -= sides.mean(1, keepdims=True)
    together = (sides[:, 1:] * sides[:, :-1]).mean(1)
    return np.asarray(together / np.maximum((sides * sides).mean(1), 1e-9))


def runs(flags: np.ndarray) -> tuple[Integers, Integers]:
    """The first place of each run of true values, and the place after its last."""
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]
