"""Section 3.5 of the thesis: the Transformed Isolation Forest on 100 points."""

from collections.abc import Callable, Mapping

import numpy as np

from engine import samples
from engine.core.arrays import Floats
from engine.core.progress import Progress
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
    ranked,
    transformed,
)

_FOREST, _EXACT = "Forest, 1,000 trees", "Exact forest"
_L1, _L2, _LMAX = "L1 to centre", "L2 to centre", "Lmax to centre"
_K3, _K5, _K10 = "3 neighbours", "5 neighbours", "10 neighbours"
_METHODS = {
    _FOREST: method("forest", trees=1_000),
    _EXACT: transformed(transform="column"),
    _L1: transformed(norm="l1"),
    _L2: transformed(norm="l2"),
    _LMAX: transformed(norm="lmax"),
    _K3: transformed(transform="neighbours", neighbours=3),
    _K5: transformed(transform="neighbours", neighbours=5),
    _K10: transformed(transform="neighbours", neighbours=10),
}
_FAR_SIDE = {"L2, far side only": method("transformed", scaling="none")}


def _normal(columns: int) -> Callable[[int], Floats]:
    return lambda seed: np.random.default_rng(seed).normal(size=(100, columns))


def _cauchy(seed: int) -> Floats:
    normal = _normal(11)(seed)
    return normal[:, :10] / np.abs(normal[:, 10:])


def _against_two_references(
    title: str, points: Callable[[int], Floats], theirs: Mapping[str, str]
) -> Experiment:
    """The thesis's third reference, the density, gives the first one's figures in every table."""
    references: dict[str, Scorer] = {
        "mean": distance_to_origin,
        "50 neighbours": neighbour_distance(50),
    }
    columns = {
        f"Top {top} by {name}": (reference, top)
        for name, reference in references.items()
        for top in (5, 10)
    }
    methods = {name: _METHODS[name] for name in theirs} | _FAR_SIDE
    return MistakesExperiment(title, points, columns, methods, theirs)


_SUBSPACE_CORRELATIONS = (0.25, 0.5, 0.75)
_SUBSPACE_FEWEST = {
    _FOREST: (2, 2, 3),
    _L1: (3, 4, 5),
    _L2: (2, 2, 3),
    _LMAX: (1, 1, 1),
    _K5: (2, 1, 1),
    _K10: (2, 1, 1),
}


def _fewest_far_columns(scorer: Scorer, correlation: float, seed: int) -> int:
    for far_columns in range(1, 10):
        points, planted = samples.subspace(seed, far_columns, correlation)
        if planted[ranked(scorer, points, seed)[:5]].any():
            return far_columns
    return 10


def _subspace(seeds: int, progress: Progress) -> ResultTable:
    found = np.array(
        [
            [
                [_fewest_far_columns(_METHODS[name], each, seed) for each in _SUBSPACE_CORRELATIONS]
                for name in _SUBSPACE_FEWEST
            ]
            for seed in each_seed(seeds, progress)
        ]
    )
    rows = []
    for (name, theirs), ours in zip(
        _SUBSPACE_FEWEST.items(), found.transpose(1, 2, 0), strict=True
    ):
        cells = [
            f"{their} / {our.mean():.1f}{mark(their, our)}"
            for their, our in zip(theirs, ours, strict=True)
        ]
        rows.append([name, *cells])
    return ResultTable(
        "Table 3.24: fewest far columns, of 10, that put the outlier in the top 5",
        ["Method", *(f"Correlation {each}" for each in _SUBSPACE_CORRELATIONS)],
        rows,
    )


_COUNTEREXAMPLE = {_FOREST: "0", _L1: "3", _L2: "4", _LMAX: "4", _K3: "0"}

EXPERIMENTS: dict[str, Experiment] = {
    "3.13": MistakesExperiment(
        "Table 3.13: four outliers near the centre",
        lambda seed: samples.counterexample(seed)[0],
        {"The 4 planted": (lambda points, seed: samples.counterexample(seed)[1].astype(float), 4)},
        {name: _METHODS[name] for name in _COUNTEREXAMPLE},
        _COUNTEREXAMPLE,
        counts_order=False,
    ),
    "3.14": _against_two_references(
        "Table 3.14: normal, 1 column",
        _normal(1),
        {
            _FOREST: "2 (5), 1 (9), 1 (4), 1 (8)",
            _EXACT: "2 (5), 2 (10), 1 (4), 2 (9)",
            _L1: "2 (2), 5 (6), 1 (2), 5 (6)",
        },
    ),
    "3.15": _against_two_references(
        "Table 3.15: normal, 2 columns",
        _normal(2),
        {
            _FOREST: "2 (2), 0 (4), 1 (2), 0 (7)",
            _L1: "1 (2), 4 (7), 2 (3), 4 (8)",
            _L2: "1 (2), 4 (6), 1 (2), 4 (7)",
            _LMAX: "3 (5), 4 (10), 2 (5), 4 (10)",
        },
    ),
    "3.16": _against_two_references(
        "Table 3.16: uniform, 2 columns",
        lambda seed: np.random.default_rng(seed).uniform(-1, 1, (100, 2)),
        {
            _FOREST: "3 (4), 4 (9), 1 (5), 3 (10)",
            _L1: "3 (5), 5 (10), 2 (4), 7 (9)",
            _L2: "3 (5), 6 (10), 2 (4), 7 (9)",
            _LMAX: "4 (5), 9 (10), 3 (5), 6 (9)",
        },
    ),
    "3.17": _against_two_references(
        "Table 3.17: normal, 3 columns",
        _normal(3),
        {
            _FOREST: "1 (3), 2 (8), 1 (3), 2 (8)",
            _L1: "2 (3), 4 (8), 2 (3), 5 (8)",
            _L2: "2 (3), 4 (8), 2 (3), 4 (8)",
            _LMAX: "4 (4), 5 (9), 4 (4), 4 (9)",
        },
    ),
    "3.18": _against_two_references(
        "Table 3.18: normal, 10 columns",
        _normal(10),
        {
            _FOREST: "1 (1), 2 (6), 1 (2), 1 (6)",
            _L1: "1 (4), 5 (9), 2 (5), 5 (10)",
            _L2: "2 (3), 5 (8), 2 (3), 5 (8)",
            _LMAX: "3 (4), 8 (9), 3 (4), 7 (9)",
            _K5: "2 (4), 5 (9), 2 (4), 5 (8)",
            _K10: "2 (3), 3 (8), 2 (3), 3 (7)",
        },
    ),
    "3.23": _against_two_references(
        "Table 3.23: multivariate t with 1 degree of freedom, 10 columns",
        _cauchy,
        {
            _FOREST: "1 (1), 1 (5), 1 (1), 1 (5)",
            _L1: "1 (1), 2 (5), 1 (1), 2 (5)",
            _L2: "1 (1), 1 (5), 1 (1), 1 (5)",
            _LMAX: "0 (0), 1 (1), 0 (0), 1 (1)",
            _K5: "1 (1), 1 (6), 1 (1), 1 (6)",
            _K10: "1 (1), 1 (6), 1 (1), 1 (6)",
        },
    ),
    "3.24": _subspace,
}
