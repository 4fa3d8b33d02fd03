"""One row's exact result, beside a typical row's and beside forests grown on the same rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Flags, Integers, sample_rows
from engine.core.progress import SILENT, Progress
from engine.exact.distribution import Distribution, Isolation
from engine.exact.isolator import SIMULATED_TREES, Isolator
from engine.exact.scores import mean_path_lengths
from engine.forest import Forest, grow_forest

# Larger tables grow only the branch that holds the row.
MOST_ROWS_FOR_WHOLE_TREES = 1_000
_USUAL_TREE_ROWS = 500_000
_MOST_TREE_ROWS = 5_000_000
_TYPICAL_SAMPLE = 2_000


@dataclass(frozen=True, eq=False)
class Comparison:
    row: int
    row_count: int
    own: Isolation
    typical: Isolation  # The row with the median path length.
    # Counted in fully grown trees, and in trees that stop at the limit. The latter tell nothing of
    # splits beyond it. Both are left out if they would only repeat a slow simulation.
    full: Isolation | None
    limited: Isolation | None


@dataclass(frozen=True, eq=False)
class CleanExtreme:
    """The mean splits that isolate the most extreme row, in 95% of clean tables like this one."""

    fewest: float
    most: float
    is_beyond: Flags  # Which of this table's rows lie farther out than clean data reaches.


class Comparer:
    """Keeps what does not depend on the row, so that going from row to row is quick."""

    def __init__(self, X: ArrayLike, seed: int = 0, trees: int | None = None) -> None:
        self.isolator, self.seed = Isolator(X), seed
        row_count = len(self.isolator.matrix)
        if trees is None and row_count <= MOST_ROWS_FOR_WHOLE_TREES:
            trees = min(_USUAL_TREE_ROWS // row_count // 100 * 100, SIMULATED_TREES)
        self.trees = trees or SIMULATED_TREES
        self._grows_whole_trees = (
            row_count <= MOST_ROWS_FOR_WHOLE_TREES and row_count * self.trees <= _MOST_TREE_ROWS
        )
        self._typical: Isolation | None = None
        self._forests: dict[int | None, Forest] = {}

    def compare(
        self, row: int, height_limit: int | None = None, progress: Progress = SILENT
    ) -> Comparison:
        """The limit is ceil(log2(rows)) unless one is given."""
        limit = self.isolator.usual_limit if height_limit is None else height_limit
        own = self.isolator.isolate(row, limit, self.seed, progress.part(0, 0.35))
        if self._typical is None:
            typical_row = self._typical_row(progress.part(0.35, 0.45))
            self._typical = self.isolator.isolate(
                typical_row, 0, self.seed, progress.part(0.45, 0.7)
            )
        full = limited = None
        if self._grows_whole_trees:
            full = self._count(own, row, None, progress.part(0.7, 0.85))
            limited = self._count(own, row, limit, progress.part(0.85, 1))
        elif not own.splits.trees:
            full, limited = (
                self.isolator.by_branches(
                    row, limit, self.trees, self.seed + k, progress.part(1, 1)
                )
                for k in (1, 2)
            )
        return Comparison(row, len(self.isolator.matrix), own, self._typical, full, limited)

    def _typical_row(self, progress: Progress) -> int:
        matrix = self.isolator.matrix
        if self.isolator.is_one_column:
            line = self.isolator.line
            rows: Integers = np.arange(len(matrix))
            lengths = mean_path_lengths(line, progress)[line.places]
        else:
            rows = sample_rows(len(matrix), _TYPICAL_SAMPLE, self.seed)
            forest = grow_forest(matrix[rows], 200, 256, None, self.seed, progress)
            lengths = forest.mean_path_lengths(matrix[rows])
        return int(rows[np.argpartition(lengths, len(rows) // 2)[len(rows) // 2]])

    def _count(self, own: Isolation, row: int, limit: int | None, progress: Progress) -> Isolation:
        matrix, forest = self.isolator.matrix, self._forests.get(limit)
        if forest is None:
            seed = self.seed + (1 if limit is None else 2)
            forest = grow_forest(matrix, self.trees, len(matrix), limit, seed, progress)
            kept: dict[int | None, Forest] = {
                key: each for key, each in self._forests.items() if key is None
            }
            self._forests = {**kept, limit: forest}  # The full forest, and the latest limited one.
        leaves = forest.leaves(matrix[row : row + 1])[0]
        sizes = forest.size[leaves]
        splits = Distribution.counted(forest.depth[leaves] + (sizes > own.copies))
        return Isolation(splits, own.copies, own.height_limit, Distribution.counted(sizes))
