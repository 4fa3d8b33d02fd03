"""Sections 3.3 to 3.5 of the thesis: the chance that s splits isolate a point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import Progress
from engine.exact import Distribution, split_probabilities
from engine.forest import grow_forest
from engine.published import data
from engine.published.figures import Figure, decimals, fixed_figure, random_figure, share_figure
from engine.published.printed_splits import FARTHEST_POINT, TEN_POINTS
from engine.published.tables import Experiment, ResultTable, Row

_TEN_POINT_TREES = 100_000
# The thesis does not say. Its shares in Tables 3.19 to 3.21 are multiples of 1/10,000.
_FARTHEST_POINT_TREES = 10_000
_MOST_SPLITS = 15

# A figure that is the mean over the trees of some value of their splits.
_Moment = Callable[[Floats, Distribution], Floats]
_MEAN_AND_VARIANCE: dict[str, _Moment] = {
    "Mean": lambda splits, _: splits,
    "Variance": lambda splits, distribution: (splits - distribution.mean) ** 2,
}
_PARTIAL_MEAN: dict[str, _Moment] = {
    "Sum of s·P(s)": lambda splits, _: np.where(splits <= _MOST_SPLITS, splits, 0)
}


def counted_splits(
    points: Floats, row: int, trees: int, height_limit: str | None, seed: int, progress: Progress
) -> Integers:
    """(trees,) path lengths as the thesis counts them: rounded down, with an approximate c(n)."""
    matrix = points.reshape(len(points), -1)
    forest = grow_forest(matrix, trees, len(matrix), height_limit, seed, progress)
    leaves = forest.leaves(matrix[[row]])[0]
    left = forest.size[leaves].astype(float)
    approximate = 2 * (np.log(np.maximum(left - 1, 1)) + np.euler_gamma - (left - 1) / left)
    return forest.depth[leaves] + np.where(left > 2, approximate, left - 1).astype(np.intp)


def one_split_chance(points: Floats, row: int) -> float:
    """(3.18), for any number of columns."""
    return float(np.mean([split_probabilities(column, row)[1] for column in points.T]))


def split_rows(
    printed: str, exact: Floats, forests: Sequence[Integers], moments: dict[str, _Moment]
) -> list[Row]:
    """A line for each number of splits and each moment, with the exact column first."""
    theirs, *counted = zip(*map(str.split, printed.strip().splitlines()), strict=True)
    columns = [
        _exact_column(theirs, Distribution(exact), moments),
        *(_counted_column(*each, moments) for each in zip(counted, forests, strict=True)),
    ]
    labels = [*map(str, range(1, len(theirs) - len(moments) + 1)), *moments]
    return [(label, [[column[k]] for column in columns]) for k, label in enumerate(labels)]


def _exact_column(
    theirs: Sequence[str], exact: Distribution, moments: dict[str, _Moment]
) -> list[Figure]:
    chances = enumerate(theirs[: -len(moments)], 1)
    return [fixed_figure(each, exact.at(s), max(decimals(each), 5)) for s, each in chances] + [
        fixed_figure(each, exact.expect(moment(exact.counts, exact)), decimals(each))
        for each, moment in zip(theirs[-len(moments) :], moments.values(), strict=True)
    ]


def _counted_column(
    theirs: Sequence[str], splits: Integers, moments: dict[str, _Moment]
) -> list[Figure]:
    trees, found = len(splits), Distribution.counted(splits)
    chances = enumerate(theirs[: -len(moments)], 1)
    return [share_figure(each, int(np.sum(splits == s)), trees) for s, each in chances] + [
        random_figure(each, moment(splits[None].astype(float), found), trees, decimals(each), 3)
        for each, moment in zip(theirs[-len(moments) :], moments.values(), strict=True)
    ]


@dataclass(frozen=True)
class TenPoints:
    number: int  # Of the table of chances. The next one holds the mean and the variance.
    subject: str
    points: Callable[[], Floats]
    row: int
    is_their_data: bool = True

    def __call__(self, seeds: int, progress: Progress) -> ResultTable:
        points = self.points()
        forests = [
            counted_splits(
                points, self.row, _TEN_POINT_TREES, limit, k, progress.part(k / 2, (k + 1) / 2)
            )
            for k, limit in enumerate((None, "auto"))
        ]
        exact = split_probabilities(points, self.row)
        table = ResultTable(
            f"Tables 3.{self.number} and 3.{self.number + 1}",
            self.subject,
            ["Splits", "Exact", "Fully grown trees", "Pruned trees"],
            split_rows(TEN_POINTS[f"3.{self.number}"], exact, forests, _MEAN_AND_VARIANCE),
            "The points were fitted to the exact column."
            if self.is_their_data
            else "The thesis's points are unknown, so ours are another draw of the same kind.",
        )
        return table if self.is_their_data else table.uncompared()


@dataclass(frozen=True)
class FarthestPoint:
    number: str
    norm: str
    power: float

    def __call__(self, seeds: int, progress: Progress) -> ResultTable:
        points = data.normal(100, 10)
        distances = np.linalg.norm(points - points.mean(axis=0), self.power, axis=1)
        row = int(distances.argmax())
        forests = [
            counted_splits(
                each, row, _FARTHEST_POINT_TREES, None, k, progress.part(k / 2, (k + 1) / 2)
            )
            for k, each in enumerate((distances, points))
        ]
        exact = split_probabilities(distances, row)
        return ResultTable(
            f"Table {self.number}",
            f"the farthest point by {self.norm}, normal, 10 columns, and its line of Table 3.22",
            ["Splits", "Exact, on the distances", "Trees on the distances", "Trees on all columns"],
            split_rows(FARTHEST_POINT[self.number], exact, forests, _PARTIAL_MEAN),
            f"On all columns, the exact chance of 1 split is {one_split_chance(points, row):.4f}.",
        )


_TEN_POINTS = (
    TenPoints(1, "the lowest of 10 uniform points", lambda: data.TEN_UNIFORM, 0),
    TenPoints(3, "the lowest of 10 normal points", lambda: data.TEN_NORMAL, 0),
    TenPoints(5, "the fourth of 10 uniform points", lambda: data.TEN_UNIFORM, 3),
    TenPoints(7, "the sixth of 10 normal points", lambda: data.TEN_NORMAL, 5),
    *(
        TenPoints(
            number,
            f"the corner of 10 {kind} points in 2 columns",
            partial(data.ten_with_a_corner, kind),
            0,
            is_their_data=False,
        )
        for number, kind in ((9, "uniform"), (11, "normal"))
    ),
)
_FARTHEST_POINTS = (
    FarthestPoint("3.19", "L1", 1),
    FarthestPoint("3.20", "L2", 2),
    FarthestPoint("3.21", "Lmax", np.inf),
)

EXPERIMENTS: dict[tuple[str, ...], Experiment] = {
    **{(f"3.{each.number}", f"3.{each.number + 1}"): each for each in _TEN_POINTS},
    **{(each.number, "3.22"): each for each in _FARTHEST_POINTS},
}
