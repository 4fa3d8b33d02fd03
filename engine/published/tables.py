"""Tables of published figures beside ours, and the experiment that most of them share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import Features
from engine.core.parameters import Value, resolve
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Ranking
from engine.detectors import find_method
from engine.evaluation.comparison import mistakes, order_mistakes
from engine.neighbours.nearest import Neighbours

Scorer = Callable[[Floats, int], Floats]  # From the points and a seed.


@dataclass(frozen=True)
class ResultTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> list[str]:
        """Padded, so that it reads as well on a terminal."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        rule = ["-" * width for width in widths]
        lines = [
            "| " + " | ".join(map(str.ljust, cells, widths)) + " |"
            for cells in (self.header, rule, *self.rows)
        ]
        return [f"### {self.title}", "", *lines]


Experiment = Callable[[int, Progress], ResultTable]  # From the number of seeds.


def each_seed(seeds: int, progress: Progress) -> Iterator[int]:
    for seed in range(seeds):
        progress(seed / seeds)
        yield seed


def mark(theirs: float, ours: np.ndarray, their_draws: int = 1) -> str:
    """A dagger, unless their draw is within our draws or their mean within 3 standard errors."""
    if their_draws == 1:
        return "" if ours.min() <= theirs <= ours.max() else " †"
    error = ours.std(ddof=1) * np.sqrt(1 / their_draws + 1 / len(ours))
    return "" if abs(theirs - ours.mean()) <= 3 * error else " †"


def method(name: str, **given: Value) -> Scorer:
    """The product's own method, with the given settings."""

    def score(points: Floats, seed: int) -> Floats:
        found, rows = find_method(name), Features.of_numbers(points)
        # Apart from the data's seed, or trees and points would share their random numbers.
        fit = found.fit(rows, resolve(found.parameters, given), seed + 1_000_000, SILENT)
        return fit.model.score(rows) if fit.scores is None else fit.scores

    return score


def transformed(**given: Value) -> Scorer:
    """As in the thesis: columns as they are, and both sides unusual."""
    return method("transformed", scaling="none", sides="both", **given)


def distance_to_origin(points: Floats, seed: int) -> Floats:
    return np.linalg.norm(points, axis=1)


def neighbour_distance(count: int) -> Scorer:
    return lambda points, seed: Neighbours.fit(points).nearest(points, count)[0].mean(axis=1)


def ranked(scorer: Scorer, points: Floats, seed: int) -> Integers:
    return Ranking.of(scorer(points, seed)).order


@dataclass(frozen=True)
class MistakesExperiment:
    """Mistakes, and order mistakes in brackets, of each method against each reference."""

    title: str
    points: Callable[[int], Floats]
    columns: Mapping[str, tuple[Scorer, int]]  # The reference, and how many top rows count.
    methods: Mapping[str, Scorer]
    # For each method, in the order of the columns: "2 (5), 1 (9)". Missing if it is our addition.
    theirs: Mapping[str, str]
    their_draws: int = 1
    counts_order: bool = True

    def __call__(self, seeds: int, progress: Progress) -> ResultTable:
        counts = np.array([self.count(seed) for seed in each_seed(seeds, progress)])
        rows = []
        for name, ours in zip(self.methods, counts.transpose(1, 2, 3, 0), strict=True):
            theirs = self.theirs[name].split(", ") if name in self.theirs else [""] * len(ours)
            rows.append([name, *map(self._cell, theirs, ours)])
        return ResultTable(self.title, ["Method", *self.columns], rows)

    def count(self, seed: int) -> Integers:
        """(methods, columns, 2) mistakes and order mistakes on one draw."""
        points = self.points(seed)
        wanted = [(ranked(scorer, points, seed), top) for scorer, top in self.columns.values()]
        orders = [ranked(scorer, points, seed) for scorer in self.methods.values()]
        return np.array(
            [[(mistakes(o, *each), order_mistakes(o, *each)) for each in wanted] for o in orders]
        )

    def _cell(self, theirs: str, ours: Integers) -> str:
        shown = f"{ours[0].mean():.2f}" + (f" ({ours[1].mean():.1f})" if self.counts_order else "")
        if not theirs:
            return shown
        figures = [float(part.strip("()")) for part in theirs.split()]
        marks = [mark(*pair, self.their_draws) for pair in zip(figures, ours, strict=False)]
        return f"{theirs} / {shown}{max(marks)}"
