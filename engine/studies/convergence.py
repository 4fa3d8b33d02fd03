"""How one row's path length settles as trees are added (thesis, 4.1.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import SILENT, Progress
from engine.studies.one_row import FORESTS, OneRow
from engine.studies.studied_forest import StudiedForest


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
    followed = OneRow.of(subject, row, progress.part(0, 0.1))
    walks = followed.walks(progress.part(0.1, 1))
    lengths = np.concatenate([forest.path_length_at(leaves) for forest, leaves in walks])
    exact, counts = followed.exact, followed.tree_counts
    mean, variance = (exact.path_length, exact.splits.variance) if exact else (None, None)
    return Convergence(
        row,
        counts,
        followed.subject.rows_per_tree,
        exact is not None,
        estimate(lengths, counts, lambda groups: groups.mean(axis=1), mean),
        estimate(lengths, counts, lambda groups: groups.var(axis=1, ddof=1), variance),
    )


def estimate(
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
