"""One value among the distinct, ascending values of a column.

A gap is cut on the way to a value if it is the first to be cut of all the gaps from the value up to
it. These events are independent, so the number of splits is a sum of yes/no events. That sums up
equations (3.1) to (3.16) of the thesis, for fringe and interior points alike.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.parallel import map_threads
from engine.core.progress import SILENT, Progress
from engine.exact.budget import MOST_INTERVALS, OverBudget

_THREADED_FROM = 100_000
_MOST_BINARY_ORDERS = 1800
_MOST_INTERVAL_STEPS = 32 * MOST_INTERVALS


def gap_chances(values: Floats, place: int) -> Floats:
    """For each gap, the chance that it is cut on the way to `values[place]`."""
    far_ends = np.delete(values, place)
    return np.diff(values) / np.abs(far_ends - values[place])


def mean_splits_at(values: Floats, points: Floats) -> Floats:
    """The mean splits that isolate each point, be it one of the values or added to them alone.

    It takes values x points steps. `sorted_moments` serves long columns.
    """
    offsets, gaps = values - points[:, None], np.diff(values, prepend=-np.inf, append=np.inf)
    # The gap on each value's near side, which the point may cut short.
    near = np.where(offsets > 0, gaps[:-1], gaps[1:])
    distances = np.abs(offsets)
    return np.asarray((np.minimum(near, distances) / np.where(offsets, distances, 1)).sum(1))


def both_sides(
    to_the_right: Callable[[Floats, Progress], Floats], values: Floats, progress: Progress
) -> tuple[Floats, Floats]:
    """A (..., values) result of the gaps to the right, and of those to the left by a mirror."""
    done = [0.0, 0.0]

    def work(side: int) -> Floats:
        def report(step: str, share: float) -> None:
            done[side] = share
            progress(sum(done) / 2)

        return to_the_right(-values[::-1] if side else values, Progress(report))

    right, left = map_threads(work, (0, 1), threads=1 if len(values) < _THREADED_FROM else None)
    return right, left[..., ::-1]


def rows_left(
    values: Floats, copies: Integers, place: int, height_limit: int, progress: Progress = SILENT
) -> Floats:
    """p[m]: the value's leaf holds m rows in a tree that stops at the limit, (A.17) to (A.19).

    A node is an interval: `lows` values to the left and `highs` to the right, widest first.
    """
    lows, highs = values[: place + 1], values[place:][::-1]
    intervals = len(lows) * len(highs)
    if intervals > MOST_INTERVALS or intervals * height_limit > _MOST_INTERVAL_STEPS:
        raise OverBudget(f"the row can lie in {intervals:,} different intervals")
    # Chances are divided by widths, so widths are centred on 1.
    narrowest, widest = np.frexp([np.diff(values).min(), values[-1] - values[0]])[1]
    if widest - narrowest > _MOST_BINARY_ORDERS:
        raise OverBudget("the gaps differ by more than 500 orders of magnitude")
    shift = -(narrowest + widest) // 2
    widths = np.ldexp(highs - lows[:, None], shift)
    widths[-1, -1] = np.inf  # The value alone is not split again.
    low_gaps, high_gaps = np.ldexp(np.diff(lows), shift), np.ldexp(-np.diff(highs), shift)

    chances, density = np.zeros(widths.shape), np.empty(widths.shape)
    chances[0, 0] = 1
    for depth in range(height_limit):
        progress(depth / height_limit)
        isolated = chances[-1, -1]
        np.divide(chances, widths, out=density)
        # A cut in a gap is reached from every interval that spans it and has the same other end.
        chances[:, 0] = 0
        np.cumsum(density[:, :-1], axis=1, out=chances[:, 1:])
        chances[:, 1:] *= high_gaps
        _accumulate_rows(density)
        density[:-1] *= low_gaps[:, None]
        chances[1:] += density[:-1]
        chances[-1, -1] += isolated
    through = copies.cumsum()
    sizes = through[place:][::-1] - (through - copies)[: place + 1, None]
    return np.bincount(sizes.ravel(), chances.ravel()).astype(np.float64)


def _accumulate_rows(matrix: Floats) -> None:
    if matrix.shape[1] < 256:
        np.cumsum(matrix, axis=0, out=matrix)
    else:  # Several times faster than numpy, which walks down one column at a time.
        for above, row in pairwise(matrix):
            row += above
