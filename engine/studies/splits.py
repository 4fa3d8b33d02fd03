"""The chance that one row takes exactly s splits, by the number of trees and by their depth.

These are the thesis's Figures 4.1, 4.2, 4.6 and 4.7.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import SILENT, Progress
from engine.forest import Forest
from engine.studies.convergence import Estimate, estimate
from engine.studies.one_row import OneRow
from engine.studies.studied_forest import StudiedForest

_LEAST_CHANCE = 0.005
_LIMITS_PAST_THE_MOST_SPLITS = 2


@dataclass(frozen=True, eq=False)
class SplitChance:
    by_trees: Estimate  # In fully grown trees.
    by_limit: Floats  # (limits,) in all the trees, cut back


@dataclass(frozen=True, eq=False)
class SplitsStudy:
    row: int
    tree_counts: Integers
    limits: Integers
    rows_per_tree: int
    is_exact: bool
    chances: dict[int, SplitChance]  # For each number of splits that is not rare.

    @property
    def likeliest(self) -> int:
        return max(self.chances, key=lambda splits: self.chances[splits].by_trees.target)


def study_splits(subject: StudiedForest, row: int, progress: Progress = SILENT) -> SplitsStudy:
    followed = OneRow.of(replace(subject, height_limit=None), row, progress.part(0, 0.1))
    batches = [_splits_by_limit(*walk) for walk in followed.walks(progress.part(0.1, 0.95))]
    splits = np.concatenate([batch[-1] for batch in batches])
    shares = np.bincount(splits) / len(splits)
    usual = np.flatnonzero(shares >= min(_LEAST_CHANCE, shares.max())).tolist()
    limits = np.arange(1, usual[-1] + _LIMITS_PAST_THE_MOST_SPLITS + 1)
    cut_back = np.hstack([batch.take(limits, axis=0, mode="clip") for batch in batches])

    def chance(count: int) -> SplitChance:
        exact = followed.exact.splits.at(count) if followed.exact else None
        hits = (splits == count).astype(float)
        return SplitChance(
            estimate(hits, followed.tree_counts, lambda groups: groups.mean(axis=1), exact),
            np.mean(cut_back == count, axis=1),
        )

    return SplitsStudy(
        row,
        followed.tree_counts,
        limits,
        followed.subject.rows_per_tree,
        followed.exact is not None,
        {count: chance(count) for count in usual},
    )


def _splits_by_limit(forest: Forest, leaves: Integers) -> Integers:
    """(limits from 0, trees). A path that is cut short counts as its length, rounded down."""
    inner = np.flatnonzero(~forest.is_leaf(np.arange(len(forest.left))))
    parents = np.empty_like(forest.left)
    parents[forest.left[inner]] = parents[forest.left[inner] + 1] = inner
    depths, nodes = forest.depth[leaves], leaves.copy()
    splits = np.tile(depths.astype(np.intp), (int(depths.max()) + 1, 1))
    for limit in range(len(splits) - 2, -1, -1):
        cut = depths > limit
        nodes[cut] = parents[nodes[cut]]
        splits[limit, cut] = forest.path_length_at(nodes[cut])
    return splits
