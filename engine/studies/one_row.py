"""One row, followed through very many trees."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Integers
from engine.core.parallel import row_blocks
from engine.core.progress import Progress
from engine.exact import Isolation, OverBudget
from engine.exact.isolator import Isolator
from engine.forest import Forest
from engine.forest.splitting import PLAIN
from engine.studies.studied_forest import StudiedForest

FORESTS = 10
_MOST_EXACT_ROWS = 2_000
_ROWS_IN_ALL_TREES = 3_000_000
_ROWS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class OneRow:
    subject: StudiedForest
    row: int
    exact: Isolation | None  # If there is one, trees are fully grown on all rows, as it assumes.

    @classmethod
    def of(cls, subject: StudiedForest, row: int, progress: Progress) -> "OneRow":
        if subject.splitting == PLAIN and len(subject.matrix) <= _MOST_EXACT_ROWS:
            with suppress(OverBudget):
                exact = Isolator(subject.matrix).exactly(row, 0, progress)
                whole = replace(subject, subsample_size=len(subject.matrix), height_limit=None)
                return cls(whole, row, exact)
        return cls(subject, row, None)

    @property
    def tree_counts(self) -> Integers:
        """The sizes at which each of the `FORESTS` is looked at."""
        most = np.clip(_ROWS_IN_ALL_TREES // (FORESTS * self.subject.rows_per_tree), 200, 10_000)
        return np.unique(np.geomspace(4, most, 32).round().astype(np.intp))

    def walks(self, progress: Progress) -> Iterator[tuple[Forest, Integers]]:
        """All the trees, in batches that need not be kept, each with the row's leaves in it."""
        subject, trees = self.subject, FORESTS * int(self.tree_counts[-1])
        batches = row_blocks(trees, max(_ROWS_AT_ONCE // subject.rows_per_tree, 1))
        for k, batch in enumerate(batches):
            smaller = replace(subject, trees=batch.stop - batch.start, seed=subject.seed + k)
            forest = smaller.grow(progress.part(batch.start / trees, batch.stop / trees))
            yield forest, forest.leaves(subject.matrix[[self.row]])[0]
