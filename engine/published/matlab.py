"""The rows that MATLAB's page "Anomaly Detection with Isolation Forest" flags among the irises."""

import numpy as np

from engine import samples
from engine.core.arrays import Flags
from engine.core.progress import Progress
from engine.published.figures import Figure, random_figure
from engine.published.scorers import forest, ranked
from engine.published.tables import Experiment, ResultTable, Row, each_seed

# For each subsample size, counted from 1.
_THEIR_ROWS = {50: (14, 42, 110, 118, 119, 123, 132), 100: (14, 15, 16, 110, 118, 119, 132)}


def _in_common(theirs: tuple[int, ...], flagged: Flags) -> Figure:
    """Their run should share as many flowers with the others as our (runs, flowers) do."""
    runs = np.vstack([np.isin(np.arange(flagged.shape[1]), theirs), flagged])
    shared = runs @ (runs.sum(axis=0) - 1) / len(flagged)
    return random_figure(f"{shared[0]:.1f}", shared[None, 1:], 1, 1, 1)


def _iris(seeds: int, progress: Progress) -> ResultTable:
    points = np.column_stack(list(samples.iris().values())[:4]).astype(np.float64)
    flagged = {size: np.zeros((seeds, len(points) + 1), bool) for size in _THEIR_ROWS}
    for seed in each_seed(seeds, progress):
        for size, theirs in _THEIR_ROWS.items():
            flagged[size][seed, ranked(forest(100, size), points, seed)[: len(theirs)] + 1] = True
    shares = {size: runs.mean(axis=0) for size, runs in flagged.items()}
    often = np.flatnonzero(np.maximum.reduce(list(shares.values())) >= 0.25).tolist()

    def figure(size: int, row: int) -> Figure:
        return Figure("flagged" if row in _THEIR_ROWS[size] else "no", f"{shares[size][row]:.0%}")

    rows: list[Row] = [
        (str(row), [[figure(size, row)] for size in _THEIR_ROWS])
        for row in sorted(set(often).union(*_THEIR_ROWS.values()))
    ]
    common = [[_in_common(theirs, flagged[size])] for size, theirs in _THEIR_ROWS.items()]
    return ResultTable(
        "MATLAB's irises",
        "the top 7 in its one run, and in what share of ours",
        ["Flower", *(f"{size} rows per tree" for size in _THEIR_ROWS)],
        [*rows, ("Shared with other runs", common)],
    )


EXPERIMENTS: dict[tuple[str, ...], Experiment] = {("iris",): _iris}
