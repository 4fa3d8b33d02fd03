"""Scores against the number of rows per tree, as in MATLAB's iris example."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.progress import SILENT, Progress
from engine.studies.studied_forest import StudiedForest

BAND_EDGES = (0.5, 0.55)
_EVERY_SIZE_UP_TO = 256
_LARGEST_SIZE = 4_096
_SPACED_SIZES = 48
_NEAR_BEST = 0.02


@dataclass(frozen=True, eq=False)
class SubsampleStudy:
    rows: Integers
    sizes: Integers
    scores: Floats  # (rows, sizes)

    @property
    def bands(self) -> tuple[Flags, Flags, Flags]:
        """Which rows have a mean score below, between and above the `BAND_EDGES`."""
        means = self.scores.mean(axis=1)
        low, high = means < BAND_EDGES[0], means > BAND_EDGES[1]
        return low, ~low & ~high, high

    @property
    def sentence(self) -> str:
        high = self.bands[2]
        if not high.any():
            return f"No row averages a score above {BAND_EDGES[1]} over these sizes."
        means = self.scores[high].mean(axis=0)
        size = self.sizes[(means >= means.max() - _NEAR_BEST).argmax()]
        return (
            f"Of the rows shown, {high.sum():,} score high. Their mean score comes within "
            f"{_NEAR_BEST} of its highest at {size:,} rows per tree."
        )


def study_subsample_size(subject: StudiedForest, progress: Progress = SILENT) -> SubsampleStudy:
    """One forest for each size from 3 up, or for evenly spread sizes on a larger table."""
    row_count = len(subject.matrix)
    if row_count <= _EVERY_SIZE_UP_TO:
        sizes = np.arange(3, row_count + 1)
    else:
        spaced = np.geomspace(3, min(row_count, _LARGEST_SIZE), _SPACED_SIZES)
        sizes = np.unique(spaced.round().astype(np.intp))
    rows = subject.followed_rows(20, _EVERY_SIZE_UP_TO)
    points = subject.matrix[rows]
    edges = np.append(0, np.cumsum(sizes + 50) / np.sum(sizes + 50))
    scores = np.empty((len(rows), len(sizes)))
    for k, size in enumerate(sizes.tolist()):
        step = progress.part(edges[k], edges[k + 1])
        forest = replace(subject, subsample_size=size, seed=subject.seed + k).grow(step)
        scores[:, k] = forest.score(points, subject.rule, step.part(1, 1))
    return SubsampleStudy(rows, sizes, scores)
