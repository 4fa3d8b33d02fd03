"""Section 4.2 of the thesis: scoring functions and other methods, on 1,000 points in one column."""

from collections.abc import Callable, Mapping

import numpy as np

from engine import samples
from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.forest import grow_forest
from engine.published.tables import (
    Experiment,
    MistakesExperiment,
    ResultTable,
    Scorer,
    distance_to_origin,
    each_seed,
    mark,
    method,
    neighbour_distance,
    transformed,
)
from engine.studies.stability import tree_variances

# The thesis does not say over how many data sets it averages. Its means are multiples of 1/20.
_THEIR_DRAWS = 20

_LOF, _KMEANS = "Local Outlier Factor", "k-means"
_F100, _F1000, _EXACT = "Forest, 100 trees", "Forest, 1,000 trees", "Exact forest"
_VARIANCE = "Exact variance (4.3)"
_EARLY2, _EARLY3, _EARLY4 = (f"Early splits (4.4), i = {most}" for most in (2, 3, 4))
_SUM100, _SUM1000 = "Sum rule, all rows, 100 trees", "Sum rule, all rows, 1,000 trees"
_METHODS = {
    _LOF: method("lof"),
    _KMEANS: method("kmeans", clusters=1),
    _F100: method("forest"),
    _F1000: method("forest", trees=1_000),
    _EXACT: transformed(transform="column"),
    _VARIANCE: transformed(transform="column", score="variance"),
    _EARLY2: transformed(transform="column", score="early", early_splits=2),
    _EARLY3: transformed(transform="column", score="early", early_splits=3),
    _EARLY4: transformed(transform="column", score="early", early_splits=4),
    _SUM100: method("forest", rule="sum", subsample_size=1_000),
    _SUM1000: method("forest", rule="sum", subsample_size=1_000, trees=1_000),
}
_FOUR_TOPS = {f"Top {top}": (distance_to_origin, top) for top in (5, 10, 15, 20)}
_TOP_20 = {"Top 20": (distance_to_origin, 20)}


def _normal(seed: int) -> Floats:
    return np.random.default_rng(seed).normal(size=(1_000, 1))


def _three_normals(seed: int) -> Floats:
    return samples.three_normals(seed)[0]


def _mixture(seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    return rng.normal(rng.choice([-15.0, 0.0, 15.0], (1_000, 1), p=[0.01, 0.98, 0.01]))


def _low_density(points: Floats, seed: int) -> Floats:
    """Minus the density (4.5) of the three normals, but for a constant factor."""
    return -np.exp(-((points - [-15, 0, 15]) ** 2) / 2) @ np.array([10, 980, 10])


def _experiment(
    title: str,
    points: Callable[[int], Floats],
    columns: Mapping[str, tuple[Scorer, int]],
    theirs: Mapping[str, str],
    their_draws: int = 1,
    added: Mapping[str, Scorer] | None = None,
) -> Experiment:
    methods = {name: _METHODS[name] for name in theirs} | dict(added or {})
    return MistakesExperiment(title, points, columns, methods, theirs, their_draws)


# Every fifth line of Table 4.9 by rank: the score, its variance and the variance of the depth.
_VARIANCES = {
    1: (0.831, 0.00397, 2.068),
    5: (0.738, 0.00498, 3.304),
    10: (0.652, 0.00567, 4.930),
    15: (0.637, 0.00430, 3.725),
    20: (0.614, 0.00588, 5.418),
}


def _variances(seeds: int, progress: Progress) -> ResultTable:
    draws = []
    for seed in each_seed(seeds, progress):
        points = _normal(seed)
        forest = grow_forest(points, 100, len(points), seed=seed)
        scores = forest.score(points)
        rows = np.argsort(-scores)[[rank - 1 for rank in _VARIANCES]]
        draws.append(np.column_stack([scores[rows], *tree_variances(forest, points[rows])]))
    lines = []
    for (rank, theirs), ours in zip(_VARIANCES.items(), np.stack(draws, axis=2), strict=True):
        cells = [
            f"{their:.{digits}f} / {our.mean():.{digits}f}{mark(their, our)}"
            for their, our, digits in zip(theirs, ours, (3, 5, 3), strict=True)
        ]
        lines.append([str(rank), *cells])
    return ResultTable(
        "Table 4.9: variance between 100 trees on all rows, normal",
        ["Rank", "Score", "Variance of the score", "Variance of the depth"],
        lines,
    )


EXPERIMENTS: dict[str, Experiment] = {
    "4.2": _experiment(
        "Table 4.2: the sum rule, normal",
        _normal,
        _FOUR_TOPS,
        {
            _SUM100: "1.35 (3.2), 1.45 (7.15), 2.1 (11.55), 2.85 (16.2)",
            _SUM1000: "1.25 (3.3), 1.3 (7.15), 2.25 (11.9), 2.95 (16.7)",
        },
        _THEIR_DRAWS,
        {
            "Product rule, all rows, 100 trees": method("forest", subsample_size=1_000),
            "Sum rule, 256 rows, 100 trees": method("forest", rule="sum"),
        },
    ),
    "4.3": _experiment(
        "Tables 4.3 and 4.4: scoring functions, three normals",
        _three_normals,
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
    "4.5": _experiment(
        "Table 4.5: against the neighbour distance, three normals",
        _three_normals,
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
    "4.6": _experiment(
        "Table 4.6: against the density, a mixture of the three normals",
        _mixture,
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
    "4.7": _experiment(
        "Table 4.7: three methods, normal",
        _normal,
        _FOUR_TOPS,
        {
            _LOF: "1.15 (2.6), 1.95 (6.6), 2.8 (11.25), 3.3 (16.0)",
            _KMEANS: "0.2 (0.8), 0.4 (2.55), 0.45 (5.45), 0.55 (8.95)",
            _F100: "0.74 (2.64), 1.0 (5.93), 1.49 (9.84), 1.15 (14.04)",
            _F1000: "0.565 (1.65), 0.87 (4.50), 1.32 (8.29), 0.95 (12.29)",
        },
        _THEIR_DRAWS,
    ),
    "4.8": _experiment(
        "Table 4.8: three methods, three normals",
        _three_normals,
        _TOP_20,
        {_LOF: "0 (17.55)", _KMEANS: "0 (3.15)", _F100: "0 (17.32)", _F1000: "0 (15.49)"},
        _THEIR_DRAWS,
    ),
    "4.9": _variances,
}
