"""What is lost by stopping the trees early (thesis, 4.1.3 and 5.1.2)."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Ranking
from engine.evaluation.comparison import mistakes
from engine.studies.studied_forest import StudiedForest

_MOST_LIMITS = 32


@dataclass(frozen=True, eq=False)
class HeightStudy:
    rows: Integers  # The top rows of the fully grown forest.
    limits: Integers  # The last one cuts nothing.
    automatic_limit: int
    scores: Floats  # (rows, limits)
    isolated: Floats  # (limits,) the share of those rows' paths that end within the limit
    mistakes: Integers  # (limits,) how many of those rows drop out of the top
    ranked_count: int  # How many rows competed for the top.


def study_height_limit(
    subject: StudiedForest, top: int = 20, progress: Progress = SILENT
) -> HeightStudy:
    """One fully grown forest is cut back to each limit, so that only the limit differs."""
    forest = replace(subject, height_limit=None).grow(progress.part(0, 0.2))
    rows = subject.followed_rows(2_500, 5_000)
    top = min(top, len(rows) // 2)
    points = subject.matrix[rows]
    limits = np.arange(1, max(forest.height, 1) + 1)
    if len(limits) > _MOST_LIMITS:
        limits = np.append(limits[: _MOST_LIMITS - 1], limits[-1])
    scores = np.empty((len(limits), len(rows)))
    for k, limit in enumerate(limits.tolist()):
        step = progress.part(0.2, 1).part(k / len(limits), (k + 1) / len(limits))
        scores[k] = forest.pruned(limit).score(points, subject.rule, step)
    orders = [Ranking.of(at_limit).order for at_limit in scores]
    best = orders[-1][:top]
    depths = forest.depth[forest.leaves(points[best], progress.part(1, 1))]
    return HeightStudy(
        rows[best],
        limits,
        (subject.rows_per_tree - 1).bit_length(),
        scores[:, best].T,
        np.array([np.mean(depths <= limit) for limit in limits]),
        np.array([mistakes(order, best, top) for order in orders]),
        len(rows),
    )
