"""How far the top rows owe their place to chance (thesis, Table 4.9)."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.fitted import fit_model
from engine.analysis.result import Result
from engine.core.arrays import Floats, Integers
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Ranking, Threshold
from engine.evaluation.comparison import portable_threshold, under_one_name
from engine.forest import Forest, average_path_length
from engine.studies.studied_forest import StudiedForest


@dataclass(frozen=True, eq=False)
class Stability:
    rows: Integers
    # Between the trees of one forest:
    forest_scores: Floats
    score_variances: Floats
    depth_variances: Floats
    # Between runs of the result's own method with other seeds:
    ranks: Integers  # (rows, seeds)
    flagged_counts: Integers  # (rows,) in how many of those runs
    threshold: Threshold  # The one that they were counted for.


def tree_variances(forest: Forest, points: Floats) -> tuple[Floats, Floats]:
    """For each point, the variance between trees of a tree's own score and of its path length."""
    lengths = forest.path_lengths(points)
    scores = np.exp2(lengths / -average_path_length(forest.subsample_size))
    return scores.var(axis=1), lengths.var(axis=1)


def study_stability(result: Result, seeds: int = 20, progress: Progress = SILENT) -> Stability:
    """Follows the flagged rows and the next few: at least 20 and at most 200."""
    subject = StudiedForest.of(result)
    rows = subject.order[: int(np.clip(result.cut.flagged_count + 5, 20, 200))]
    forest, points = subject.grow(progress.part(0, 0.05)), subject.matrix[rows]
    settings = result.settings
    threshold = portable_threshold(result) if result.judged_by else settings.threshold
    ranks = np.empty((len(rows), seeds), np.intp)
    flagged_counts = np.zeros(len(rows), np.intp)
    for k in range(seeds):
        step = under_one_name(progress.part(0.05, 1).part(k / seeds, (k + 1) / seeds))
        seed = (settings.seed + 1 + k) % 2**31
        fitted, scores = fit_model(
            result.cells, settings.method, settings.parameters, seed, step, explains=False
        )
        ranking = Ranking.of(scores)
        ranks[:, k] = ranking.ranks[rows]
        flagged_counts += scores[rows] > ranking.cut(threshold, fitted.automatic_cut).score
    forest_scores = forest.score(points, subject.rule)
    return Stability(
        rows,
        forest_scores,
        *tree_variances(forest, points),
        ranks,
        flagged_counts,
        settings.threshold,
    )
