"""One row among rows of several columns: (3.17) and (A.11) of the thesis, for any kind of point.

The row's node is a set of rows. A split picks one of the columns that vary in it, then a gap in
proportion to its length, and leaves a smaller set. Every set that can occur is listed once, so the
splits are the steps of a Markov chain.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Flags, Floats, Integers
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.exact.budget import MOST_CUTS, MOST_DISTINCT_ROWS, OverBudget
from engine.exact.polynomials import NEGLIGIBLE
from engine.exact.values import rescaled

_Sets = NDArray[np.uint64]  # (sets, words), with one bit for each distinct row
_Cuts = tuple[_Sets, Integers, Floats]  # The sets left, the sets cut, and the chances.
_CUTS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Chain:
    """Set 0 is the whole table. The last is the row with its copies, where every path ends."""

    sizes: Integers  # Rows in each set.
    parents: Integers
    children: Integers
    chances: Floats

    def walk(self, height_limit: int, progress: Progress = SILENT) -> tuple[Floats, Floats]:
        """p[s] that s splits isolate the row, and p[m] that m rows are left at the limit."""
        here = np.eye(1, len(self.sizes))[0]
        splits: list[float] = []
        left = np.zeros(self.sizes[0] + 1)
        while (going := here.sum()) > NEGLIGIBLE:
            progress(max(1 - going, 0))
            if len(splits) == height_limit:
                left += np.bincount(self.sizes, here)
            splits.append(here[-1])
            here = np.bincount(self.children, here[self.parents] * self.chances, len(here))
        left[self.sizes[-1]] += sum(splits[:height_limit])
        return np.array(splits), left


def build_chain(matrix: Floats, row: int, progress: Progress = SILENT) -> Chain:
    """The chain of a row, in a matrix whose rows are not all the same."""
    points, copies, own = _distinct_rows(matrix, row)
    cutter = _Cutter(points, own)
    waiting: dict[int, list[_Cuts]] = defaultdict(list)
    sizes, steps = [], []
    set_count = cut_count = 0
    # Largest first: by then, every cut that leads to a set of this size is known.
    for size in range(len(points), 0, -1):
        if size == len(points):
            sets = _packed(np.ones((1, size), bool))
        elif size in waiting:
            left, parents, chances = map(np.concatenate, zip(*waiting.pop(size), strict=True))
            sets, children = _distinct_sets(left)
            steps.append((parents, children + set_count, chances))
        else:
            continue
        cut_count += len(sets) * (size - 1) * points.shape[1]
        if cut_count > MOST_CUTS:
            raise OverBudget(f"there are over {MOST_CUTS:,} ways to cut the rows around this one")
        for block in row_blocks(len(sets), max(_CUTS_AT_ONCE // points.size, 1)):
            progress(1 - size / len(points))
            members = np.unpackbits(sets[block].view(np.uint8), axis=1, count=len(points))
            sizes.append(members @ copies)
            if size > 1:
                left, parents, chances, counts = cutter.cuts(sets[block], members.view(bool), size)
                order = np.argsort(counts.astype(np.uint8), kind="stable")
                for alike in np.split(order, np.flatnonzero(np.diff(counts[order])) + 1):
                    cuts = left[alike], parents[alike] + set_count, chances[alike]
                    waiting[int(counts[alike[0]])].append(cuts)
            set_count += len(members)
    return Chain(np.concatenate(sizes), *map(np.concatenate, zip(*steps, strict=True)))


def _distinct_rows(matrix: Floats, row: int) -> tuple[Floats, Integers, int]:
    """The distinct rows, the copies of each, and which of them is `row`."""
    too_many = OverBudget(f"there are more than {MOST_DISTINCT_ROWS} different rows")
    if len(np.unique(matrix[: 2 * MOST_DISTINCT_ROWS], axis=0)) > MOST_DISTINCT_ROWS:
        raise too_many
    # Column by column, which is far faster than sorting whole rows and can give up early.
    kinds = np.zeros(len(matrix), np.intp)
    for column in map(rescaled, matrix.T):
        levels = np.unique(column)
        kinds = kinds * len(levels) + np.searchsorted(levels, column)
        present = np.unique(kinds)
        if len(present) > MOST_DISTINCT_ROWS:
            raise too_many
        kinds = np.searchsorted(present, kinds)
    _, examples, copies = np.unique(kinds, return_index=True, return_counts=True)
    return rescaled(matrix[examples]), copies, int(kinds[row])


def _packed(members: Flags) -> _Sets:
    padding = [(0, 0)] * (members.ndim - 1) + [(0, -members.shape[-1] % 64)]
    return np.ascontiguousarray(np.packbits(np.pad(members, padding), axis=-1)).view(np.uint64)


def _distinct_sets(sets: _Sets) -> tuple[_Sets, Integers]:
    order = np.argsort(sets[:, 0]) if sets.shape[1] == 1 else np.lexsort(sets.T)
    ordered = sets[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    numbers = np.empty(len(sets), np.intp)
    numbers[order] = is_new.cumsum() - 1
    return ordered[is_new], numbers


class _Cutter:
    def __init__(self, points: Floats, own: int) -> None:
        self.order = np.argsort(points.T, axis=1)
        self.values = np.take_along_axis(points.T, self.order, axis=1)
        # (columns, points, words): what stays with the row after a cut just above each value.
        self.kept = np.stack(
            [
                _packed((column <= values[:, None]) == (column[own] <= values[:, None]))
                for column, values in zip(points.T, self.values, strict=True)
            ]
        )

    def cuts(
        self, sets: _Sets, members: Flags, size: int
    ) -> tuple[_Sets, Integers, Floats, Integers]:
        """For every cut of these sets of one size: the set left, its parent, chance and size."""
        ranks = np.nonzero(members[:, self.order])[2].reshape(len(sets), -1, size)
        values = self.values[np.arange(len(self.values))[:, None], ranks]
        gaps, widths = np.diff(values), values[..., -1] - values[..., 0]
        parent, column, gap = np.nonzero(gaps)
        varying = np.count_nonzero(widths, axis=1)
        chances = gaps[parent, column, gap] / widths[parent, column] / varying[parent]
        left = sets[parent] & self.kept[column, ranks[parent, column, gap]]
        return left, parent, chances, np.bitwise_count(left).sum(axis=1)
