"""How one row's path length settles as trees are added (thesis, 4.1.2)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.exact import expected_path_length, split_probabilities
from engine.exact.budget import OverBudget
from engine.studies.studied_forest import StudiedForest

FORESTS = 10
_MOST_EXACT_ROWS = 2_000
_ROWS_IN_ALL_TREES = 3_000_000
_ROWS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class Estimate:
    """The mean, or the variance, of the path length over ever more trees."""

    values: Floats  # (FORESTS, counts) in independent forests
    target: float  # The exact value if there is one, or else that of all the trees together.
    errors: Floats  # (counts,) the root-mean-square distance from the target
    slope: float | None  # Of log(error) against log(trees). Theory gives -0.5.


@dataclass(frozen=True, eq=False)
class Convergence:
    row: int
    tree_counts: Integers
    rows_per_tree: int
    is_exact: bool  # If so, the trees are fully grown on all rows, as the exact value assumes.
    mean: Estimate
    variance: Estimate


def study_convergence(subject: StudiedForest, row: int, progress: Progress = SILENT) -> Convergence:
    exact = _exact_moments(subject.matrix, row, progress.part(0, 0.1))
    if exact:
        subject = replace(subject, subsample_size=len(subject.matrix), height_limit=None)
    most_trees = int(np.clip(_ROWS_IN_ALL_TREES // (FORESTS * subject.rows_per_tree), 200, 10_000))
    lengths = _path_lengths(subject, row, FORESTS * most_trees, progress.part(0.1, 1))
    counts = np.unique(np.geomspace(4, most_trees, 32).round().astype(np.intp))
    mean, variance = exact or (None, None)
    return Convergence(
        row,
        counts,
        subject.rows_per_tree,
        exact is not None,
        _estimate(lengths, counts, lambda groups: groups.mean(axis=1), mean),
        _estimate(lengths, counts, lambda groups: groups.var(axis=1, ddof=1), variance),
    )


def _exact_moments(matrix: Floats, row: int, progress: Progress) -> tuple[float, float] | None:
    if len(matrix) > _MOST_EXACT_ROWS:
        return None
    try:
        chances = split_probabilities(matrix, row, progress=progress)
        mean = expected_path_length(matrix, row, progress=progress.part(1, 1))
    except OverBudget:
        return None
    splits = np.arange(len(chances))
    return mean, float(chances @ (splits - chances @ splits) ** 2)


def _path_lengths(subject: StudiedForest, row: int, trees: int, progress: Progress) -> Floats:
    """(trees,) from many small forests, none of which is kept."""
    lengths = np.empty(trees)
    for k, block in enumerate(row_blocks(trees, max(_ROWS_AT_ONCE // subject.rows_per_tree, 1))):
        step = progress.part(block.start / trees, block.stop / trees)
        forest = replace(subject, trees=block.stop - block.start, seed=subject.seed + k).grow(step)
        lengths[block] = forest.path_lengths(subject.matrix[[row]])[0]
    return lengths


def _estimate(
    lengths: Floats, counts: Integers, measure: Callable[[Floats], Floats], exact: float | None
) -> Estimate:
    """Trees are independent, so every run of `count` of them is one more forest of that size."""
    target = float(measure(lengths[None])[0]) if exact is None else exact
    values = np.column_stack([measure(lengths.reshape(FORESTS, -1)[:, :count]) for count in counts])
    errors = np.empty(len(counts))
    for k, count in enumerate(counts):
        found = measure(lengths[: len(lengths) // count * count].reshape(-1, count))
        # A target that comes from the same trees uses up one of the forests.
        errors[k] = np.sqrt(((found - target) ** 2).sum() / (len(found) - (exact is None)))
    varies = errors.min() > 1e-9
    slope = float(np.polyfit(np.log(counts), np.log(errors), 1)[0]) if varies else None
    return Estimate(values, target, errors, slope)
