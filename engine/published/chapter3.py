"""Section 3.5 of the thesis: the Transformed Isolation Forest on 100 points."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from engine import samples
from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.published import data
from engine.published.figures import Figure, fixed_figure, random_figure
from engine.published.mistakes import Line, MistakesExperiment
from engine.published.scorers import (
    Scorer,
    distance_to_origin,
    forest,
    neighbour_distance,
    ranked,
    transformed,
)
from engine.published.tables import Experiment, ResultTable, Row, each_seed

_FOREST = Line("Forest, 1,000 trees", forest(1_000), is_random=True)
_EXACT = Line("Exact forest", transformed("column"))
_L1, _L2, _LMAX = (
    Line(f"{norm} to centre", transformed("centre", norm=norm.lower()))
    for norm in ("L1", "L2", "Lmax")
)
_K3, _K5, _K10 = (
    Line(f"{k} neighbours", transformed("neighbours", neighbours=k)) for k in (3, 5, 10)
)
_LMAX_OF_TWO = Line("Lmax of two columns", lambda points, seed: _LMAX.scorer(points[:, :2], seed))
_FAR_SIDE = Line("L2, far side only", transformed("centre", sides="far"))


def _against_two_references(
    name: str,
    subject: str,
    data_sets: Callable[[], Sequence[Floats]],
    theirs: Mapping[Line, str],
    note: str = "",
) -> Experiment:
    """The thesis's third reference, the density, gives the first one's figures in every table."""
    references: dict[str, Scorer] = {
        "mean": distance_to_origin,
        "50 neighbours": neighbour_distance(50),
    }
    columns = {
        f"Top {top} by {label}": (reference, top)
        for label, reference in references.items()
        for top in (5, 10)
    }
    lines = {**theirs, _FAR_SIDE: ""}
    return MistakesExperiment(name, subject, data_sets, columns, lines, note=note)


def _counterexample(seeds: int, progress: Progress) -> ResultTable:
    points, planted = samples.counterexample()
    return MistakesExperiment(
        "Table 3.13",
        "four outliers near the centre",
        lambda: [points],
        {"The 4 planted": (lambda points, seed: planted.astype(float), 4)},
        {_FOREST: "0", _L1: "3", _L2: "4", _LMAX: "4", _K3: "0"},
        note="The thesis only pictures its points. Ours are a cross and four between its arms.",
    )(seeds, progress).uncompared()


_SUBSPACE_CORRELATIONS = (0.25, 0.5, 0.75)
_SUBSPACE_FEWEST = {
    _FOREST: (2, 2, 3),
    _L1: (3, 4, 5),
    _L2: (2, 2, 3),
    _LMAX: (1, 1, 1),
    _K5: (2, 1, 1),
    _K10: (2, 1, 1),
}


def _fewest_far_columns(line: Line, correlation: float, seed: int) -> int:
    for far_columns in range(1, 10):
        points = data.subspace(far_columns, correlation)
        if len(points) - 1 in ranked(line.scorer, points, seed)[:5]:
            return far_columns
    return 10


def _subspace_figure(
    line: Line, correlation: float, theirs: int, seeds: int, progress: Progress
) -> Figure:
    if not line.is_random:
        return fixed_figure(str(theirs), _fewest_far_columns(line, correlation, 0), 0)
    runs = [_fewest_far_columns(line, correlation, seed) for seed in each_seed(seeds, progress)]
    return random_figure(str(theirs), np.array([runs]), 1, 0, 1)


def _subspace(seeds: int, progress: Progress) -> ResultTable:
    rows: list[Row] = []
    for line, fewest in _SUBSPACE_FEWEST.items():
        cells = [
            [_subspace_figure(line, *each, seeds, progress.part(k / 3, (k + 1) / 3))]
            for k, each in enumerate(zip(_SUBSPACE_CORRELATIONS, fewest, strict=True))
        ]
        rows.append((line.label, cells))
    return ResultTable(
        "Table 3.24",
        "fewest far columns, of 10, that put the outlier in the top 5",
        ["Method", *(f"Correlation {each}" for each in _SUBSPACE_CORRELATIONS)],
        rows,
    )


EXPERIMENTS: dict[tuple[str, ...], Experiment] = {
    ("3.13",): _counterexample,
    ("3.14",): _against_two_references(
        "Table 3.14",
        "normal, 1 column",
        lambda: [data.normal(100, 1)],
        {
            _FOREST: "2 (5), 1 (9), 1 (4), 1 (8)",
            _EXACT: "2 (5), 2 (10), 1 (4), 2 (9)",
            _L1: "2 (2), 5 (6), 1 (2), 5 (6)",
        },
    ),
    ("3.15",): _against_two_references(
        "Table 3.15",
        "normal, 2 columns",
        lambda: [data.normal(100, 2)],
        {
            _FOREST: "2 (2), 0 (4), 1 (2), 0 (7)",
            _L1: "1 (2), 4 (7), 2 (3), 4 (8)",
            _L2: "1 (2), 4 (6), 1 (2), 4 (7)",
            _LMAX: "3 (5), 4 (10), 2 (5), 4 (10)",
        },
    ),
    ("3.16",): _against_two_references(
        "Table 3.16",
        "uniform, 2 columns",
        lambda: [data.uniform()],
        {
            _FOREST: "3 (4), 4 (9), 1 (5), 3 (10)",
            _L1: "3 (5), 5 (10), 2 (4), 7 (9)",
            _L2: "3 (5), 6 (10), 2 (4), 7 (9)",
            _LMAX: "4 (5), 9 (10), 3 (5), 6 (9)",
        },
    ),
    ("3.17",): _against_two_references(
        "Table 3.17",
        "normal, 3 columns",
        lambda: [data.normal(100, 3)],
        {
            _FOREST: "1 (3), 2 (8), 1 (3), 2 (8)",
            _L1: "2 (3), 4 (8), 2 (3), 5 (8)",
            _L2: "2 (3), 4 (8), 2 (3), 4 (8)",
            _LMAX: "4 (4), 5 (9), 4 (4), 4 (9)",
            _LMAX_OF_TWO: "4 (4), 5 (9), 4 (4), 4 (9)",
        },
        "The published Lmax line is what the first two columns give without the third.",
    ),
    ("3.18",): _against_two_references(
        "Table 3.18",
        "normal, 10 columns",
        lambda: [data.normal(100, 10)],
        {
            _FOREST: "1 (1), 2 (6), 1 (2), 1 (6)",
            _L1: "1 (4), 5 (9), 2 (5), 5 (10)",
            _L2: "2 (3), 5 (8), 2 (3), 5 (8)",
            _LMAX: "3 (4), 8 (9), 3 (4), 7 (9)",
            _K5: "2 (4), 5 (9), 2 (4), 5 (8)",
            _K10: "2 (3), 3 (8), 2 (3), 3 (7)",
        },
    ),
    ("3.23",): _against_two_references(
        "Table 3.23",
        "multivariate t with 1 degree of freedom, 10 columns",
        lambda: [data.multivariate_t()],
        {
            _FOREST: "1 (1), 1 (5), 1 (1), 1 (5)",
            _L1: "1 (1), 2 (5), 1 (1), 2 (5)",
            _L2: "1 (1), 1 (5), 1 (1), 1 (5)",
            _LMAX: "0 (0), 1 (1), 0 (0), 1 (1)",
            _K5: "1 (1), 1 (6), 1 (1), 1 (6)",
            _K10: "1 (1), 1 (6), 1 (1), 1 (6)",
        },
    ),
    ("3.24",): _subspace,
}
