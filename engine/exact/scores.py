"""The thesis's three exact scores of a column's distinct values. Higher is more unusual.

No split parts the m copies of a value, but many equal rows are anything but unusual. So they count
as m evenly spaced rows: further yes/no events with chances 2/2, 2/3, ... 2/m, whose mean is the
c(m) that a forest adds.
"""

import numpy as np

from engine.core.arrays import Floats
from engine.core.progress import SILENT, Progress
from engine.exact.early import early_probabilities
from engine.exact.moments import sorted_moments
from engine.exact.polynomials import count_distribution, multiply
from engine.exact.values import Line
from engine.forest import average_path_length


def mean_path_lengths(line: Line, progress: Progress = SILENT) -> Floats:
    mean, _ = sorted_moments(line.values, progress)
    return mean + average_path_length(line.copies)


def mean_scores(line: Line, progress: Progress = SILENT) -> Floats:
    """2^(-mean / c(n)), the score of a forest with infinitely many trees."""
    usual = float(average_path_length(len(line.places))) or 1.0
    return np.exp2(-mean_path_lengths(line, progress) / usual)


def variance_scores(line: Line, progress: Progress = SILENT) -> Floats:
    """2^(-variance), equation (4.3)."""
    _, variance = sorted_moments(line.values, progress)
    chances = _copy_chances(int(line.copies.max()))
    among_copies = np.append([0, 0], (chances * (1 - chances)).cumsum())
    return np.exp2(-variance - among_copies[line.copies])


def early_scores(line: Line, most_splits: int, progress: Progress = SILENT) -> Floats:
    """The sum of s * P(s) for s up to `most_splits`, equation (4.4)."""
    chances = early_probabilities(line.values, most_splits, progress)
    repeated = np.flatnonzero(line.copies > 1)
    counts, kinds = np.unique(line.copies[repeated], return_inverse=True)
    among_copies = np.zeros((len(chances), len(counts)))
    for k, count in enumerate(counts):
        progress(1.0)
        first = count_distribution(_copy_chances(count))[: len(chances)]
        among_copies[: len(first), k] = first
    chances[:, repeated] = multiply(chances[:, repeated], among_copies[:, kinds], len(chances))
    return np.arange(len(chances)) @ chances


def _copy_chances(copies: int) -> Floats:
    return 2 / np.arange(2, copies + 1)
