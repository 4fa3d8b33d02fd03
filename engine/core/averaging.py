"""Averages of small groups of like rows, which a model can keep in place of the rows."""

import numpy as np

from engine.core.arrays import Floats, Integers

FEWEST_AVERAGED = 5


def like_groups(points: np.ndarray) -> Integers:
    """Each of the (rows, columns) points' group, of five to nine rows that lie close together.

    The points are halved again and again, along the direction in which they spread most.
    """
    order, starts = np.arange(len(points)), np.zeros(1, np.intp)
    while True:
        sizes = np.diff(starts, append=len(points))
        groups = np.repeat(np.arange(len(starts)), sizes)
        halves = sizes // (2 * FEWEST_AVERAGED) * FEWEST_AVERAGED
        if not halves.any():
            return groups[np.argsort(order)]
        offsets = points[order]
        offsets -= (np.add.reduceat(offsets, starts) / sizes[:, None].astype(points.dtype))[groups]
        along = np.einsum("ij,ij->i", offsets, offsets[starts][groups])
        direction = np.add.reduceat(offsets * along[:, None], starts)
        order = order[np.lexsort([np.einsum("ij,ij->i", offsets, direction[groups]), groups])]
        starts = np.union1d(starts, starts + halves)


def group_means(values: np.ndarray, groups: Integers) -> Floats:
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    totals = np.add.reduceat(values[order].astype(np.float64), np.cumsum(sizes) - sizes)
    return np.asarray((totals.T / sizes).T)


def run_means(ascending: Floats, most: int) -> Floats:
    """The means of at most so many runs of neighbouring values."""
    count = max(min(len(ascending) // FEWEST_AVERAGED, most), 1)
    starts = np.arange(count) * len(ascending) // count
    sizes = np.diff(starts, append=len(ascending))
    return np.add.reduceat(ascending / np.repeat(sizes, sizes), starts)
