"""The rows that MATLAB's page "Anomaly Detection with Isolation Forest" flags among the irises."""

import numpy as np

from engine import samples
from engine.core.progress import Progress
from engine.published.tables import Experiment, ResultTable, each_seed, method, ranked

# For each subsample size, counted from 1.
_THEIR_ROWS = {50: (14, 42, 110, 118, 119, 123, 132), 100: (14, 15, 16, 110, 118, 119, 132)}


def _iris(seeds: int, progress: Progress) -> ResultTable:
    points = np.column_stack(list(samples.iris().values())[:4]).astype(np.float64)
    shares = {size: np.zeros(len(points) + 1) for size in _THEIR_ROWS}
    for seed in each_seed(seeds, progress):
        for size, theirs in _THEIR_ROWS.items():
            order = ranked(method("forest", subsample_size=size), points, seed)
            shares[size][order[: len(theirs)] + 1] += 1 / seeds
    often = np.flatnonzero(np.maximum.reduce(list(shares.values())) >= 0.25).tolist()

    def cell(size: int, row: int) -> str:
        return f"{'flagged' if row in _THEIR_ROWS[size] else 'no'} / {shares[size][row]:.0%}"

    rows = [
        [str(row), *(cell(size, row) for size in _THEIR_ROWS)]
        for row in sorted(set(often).union(*_THEIR_ROWS.values()))
    ]
    common = [
        f"{shares[size][list(theirs)].sum():.1f} of 7" for size, theirs in _THEIR_ROWS.items()
    ]
    return ResultTable(
        "MATLAB, iris: the top 5% in its one run, and in what share of our seeds",
        ["Flower", *(f"{size} rows per tree" for size in _THEIR_ROWS)],
        [*rows, ["In common", *common]],
    )


EXPERIMENTS: dict[str, Experiment] = {"iris": _iris}
