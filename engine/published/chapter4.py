"""Chapter 4 of the thesis: scoring functions and other methods, on 1,000 points in one column."""

import numpy as np

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.forest import grow_forest
from engine.published import data
from engine.published.figures import decimals, random_figure
from engine.published.mistakes import Line, MistakesExperiment
from engine.published.scorers import (
    distance_to_origin,
    forest,
    method,
    neighbour_distance,
    transformed,
)
from engine.published.tables import Experiment, ResultTable, Row, each_seed
from engine.published.timing import computing_times
from engine.studies.stability import tree_variances

# The thesis does not say. The 0.565 in Table 4.7 needs at least 10 on each of its 20 data sets.
_THEIR_FORESTS = 10

_LOF = Line("Local Outlier Factor", method("lof", neighbours=20, scaling="none"))
_KMEANS = Line("k-means", method("kmeans", clusters=1, scaling="none"))
_F100, _F1000 = (Line(f"Forest, {n:,} trees", forest(n), is_random=True) for n in (100, 1_000))
_SUM100, _SUM1000 = (
    Line(f"Sum rule, all rows, {n:,} trees", forest(n, 1_000, "sum"), is_random=True)
    for n in (100, 1_000)
)
_EXACT = Line("Exact forest", transformed("column"))
_VARIANCE = Line("Exact variance (4.3)", transformed("column", score="variance"))
_EARLY2, _EARLY3, _EARLY4 = (
    Line(f"Early splits (4.4), i = {i}", transformed("column", score="early", early_splits=i))
    for i in (2, 3, 4)
)
_FOUR_TOPS = {f"Top {top}": (distance_to_origin, top) for top in (5, 10, 15, 20)}
_TOP_20 = {"Top 20": (distance_to_origin, 20)}

# Table 4.9 by rank: the score, its variance and the variance of the depth.
_VARIANCES = """
    0.831  0.00397  2.068
    0.811  0.00457  2.462
    0.763  0.00345  2.116
    0.760  0.00365  2.320
    0.738  0.00498  3.304
    0.701  0.00483  3.422
    0.695  0.00482  3.765
    0.689  0.00465  3.670
    0.679  0.00494  3.702
    0.652  0.00567  4.930
    0.651  0.00396  3.310
    0.649  0.00564  4.942
    0.643  0.00469  4.294
    0.641  0.00521  4.631
    0.637  0.00430  3.725
    0.635  0.00483  4.077
    0.634  0.00416  3.609
    0.627  0.00481  4.121
    0.624  0.00496  4.273
    0.614  0.00588  5.418
"""


def _twenty_normal_sets() -> list[Floats]:
    return [data.normal(1_000, 1, seed) for seed in data.SEEDS]


def _low_density(points: Floats, seed: int) -> Floats:
    """Minus the density (4.5) of the three normals, but for a constant factor."""
    return -np.exp(-((points - data.GROUP_MEANS) ** 2) / 2) @ np.array(data.GROUP_WEIGHTS)


def _variances(seeds: int, progress: Progress) -> ResultTable:
    points, runs = data.normal(1_000, 1), []
    printed = [line.split() for line in _VARIANCES.strip().splitlines()]
    for seed in each_seed(seeds, progress):
        grown = grow_forest(points, 100, len(points), "auto", seed)
        scores = grown.score(points, "product")
        top = np.argsort(-scores)[: len(printed)]
        runs.append(np.column_stack([scores[top], *tree_variances(grown, points[top])]))
    rows: list[Row] = []
    for rank, (theirs, ours) in enumerate(zip(printed, np.stack(runs, axis=2), strict=True), 1):
        cells = [
            [random_figure(their, our[None], 1, decimals(their), decimals(their))]
            for their, our in zip(theirs, ours, strict=True)
        ]
        rows.append((str(rank), cells))
    return ResultTable(
        "Table 4.9",
        "variance between 100 trees on all rows, normal",
        ["Rank", "Score", "Variance of the score", "Variance of the depth"],
        rows,
    )


EXPERIMENTS: dict[tuple[str, ...], Experiment] = {
    ("4.1",): computing_times,
    ("4.2",): MistakesExperiment(
        "Table 4.2",
        "the sum rule, 20 normal data sets",
        _twenty_normal_sets,
        _FOUR_TOPS,
        {
            _SUM100: "1.35 (3.2), 1.45 (7.15), 2.1 (11.55), 2.85 (16.2)",
            _SUM1000: "1.25 (3.3), 1.3 (7.15), 2.25 (11.9), 2.95 (16.7)",
            Line("Product rule, all rows, 100 trees", forest(100, 1_000), is_random=True): "",
            Line("Sum rule, 256 rows, 100 trees", forest(100, 256, "sum"), is_random=True): "",
        },
    ),
    ("4.3", "4.4"): MistakesExperiment(
        "Tables 4.3 and 4.4",
        "scoring functions, three normals",
        lambda: [data.three_normals()],
        _TOP_20,
        {
            _LOF: "0 (18)",
            _KMEANS: "0 (8)",
            _F100: "0 (19)",
            _F1000: "0 (18)",
            _EXACT: "2 (19)",
            _EARLY2: "3 (18)",
            _EARLY3: "3 (18)",
            _EARLY4: "4 (18)",
            _VARIANCE: "0 (20)",
        },
    ),
    ("4.5",): MistakesExperiment(
        "Table 4.5",
        "against the neighbour distance, three normals",
        lambda: [data.three_normals()],
        # The published figures arise only if a point counts as one of its own neighbours.
        {f"Top 20 by {k} neighbours": (neighbour_distance(k - 1), 20) for k in (5, 10, 50)},
        {
            _LOF: "5 (20), 2 (20), 0 (18)",
            _KMEANS: "5 (18), 2 (19), 0 (4)",
            _F1000: "5 (20), 2 (19), 0 (16)",
            _EXACT: "4 (16), 1 (17), 2 (19)",
            _EARLY2: "3 (18), 2 (19), 3 (18)",
            _EARLY3: "3 (19), 2 (18), 3 (19)",
            _EARLY4: "3 (18), 3 (17), 4 (19)",
            _VARIANCE: "5 (19), 2 (18), 0 (20)",
        },
    ),
    ("4.6",): MistakesExperiment(
        "Table 4.6",
        "against the density, a mixture of the three normals",
        lambda: [data.mixture()],
        {"Top 20": (_low_density, 20)},
        {
            _LOF: "5 (20)",
            _KMEANS: "7 (20)",
            _F1000: "4 (19)",
            _EXACT: "3 (20)",
            _VARIANCE: "7 (20)",
            _EARLY2: "4 (18)",
            _EARLY3: "3 (18)",
            _EARLY4: "3 (18)",
        },
    ),
    ("4.7",): MistakesExperiment(
        "Table 4.7",
        "three methods, 20 normal data sets",
        _twenty_normal_sets,
        _FOUR_TOPS,
        {
            _LOF: "1.15 (2.6), 1.95 (6.6), 2.8 (11.25), 3.3 (16.0)",
            _KMEANS: "0.2 (0.8), 0.4 (2.55), 0.45 (5.45), 0.55 (8.95)",
            _F100: "0.74 (2.64), 1.0 (5.93), 1.49 (9.84), 1.15 (14.04)",
            _F1000: "0.565 (1.65), 0.87 (4.50), 1.32 (8.29), 0.95 (12.29)",
        },
        _THEIR_FORESTS,
    ),
    ("4.8",): MistakesExperiment(
        "Table 4.8",
        "three methods, 20 data sets of three normals",
        lambda: [data.three_normals(seed) for seed in data.SEEDS],
        _TOP_20,
        {_LOF: "0.0 (17.55)", _KMEANS: "0.0 (3.15)", _F100: "0.0 (17.32)", _F1000: "0.0 (15.49)"},
        _THEIR_FORESTS,
    ),
    ("4.9",): _variances,
}
