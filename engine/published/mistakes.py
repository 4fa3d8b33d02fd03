"""The experiment that most tables share: how many of a reference's top rows a method misses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import Progress
from engine.evaluation.comparison import mistakes, order_mistakes
from engine.published.figures import Figure, fixed_figure, random_figure
from engine.published.scorers import Scorer, ranked
from engine.published.tables import Cell, ResultTable


@dataclass(frozen=True)
class Line:
    label: str
    scorer: Scorer
    is_random: bool = False


@dataclass(frozen=True)
class MistakesExperiment:
    """Mistakes, and order mistakes in brackets, of each method against each reference."""

    name: str
    subject: str
    data_sets: Callable[[], Sequence[Floats]]
    columns: Mapping[str, tuple[Scorer, int]]  # The reference, and how many top rows count.
    # In the order of the columns: "2 (5), 1 (9)". Empty for a line that is our addition.
    theirs: Mapping[Line, str]
    their_runs: int = 1  # Forests on each data set.
    note: str = ""

    def __call__(self, seeds: int, progress: Progress) -> ResultTable:
        data_sets = self.data_sets()
        # Many data sets steady a mean, and its variance, with fewer forests on each.
        runs = seeds if len(data_sets) == 1 else max(seeds // 5, 2)
        rows = []
        for k, (line, printed) in enumerate(self.theirs.items()):
            step = progress.part(k / len(self.theirs), (k + 1) / len(self.theirs))
            counts = self.count(line, data_sets, runs if line.is_random else 1, step)
            theirs = printed.split(", ") if printed else [""] * len(self.columns)
            cells = [self._cell(line, *each) for each in zip(theirs, counts, strict=True)]
            rows.append((line.label, cells))
        return ResultTable(self.name, self.subject, ["Method", *self.columns], rows, self.note)

    def count(
        self, line: Line, data_sets: Sequence[Floats], runs: int, progress: Progress
    ) -> Integers:
        """(columns, 2, data sets, runs) mistakes and order mistakes."""
        counts = np.empty((len(self.columns), 2, len(data_sets), runs), np.intp)
        for k, points in enumerate(data_sets):
            wanted = [(ranked(scorer, points), top) for scorer, top in self.columns.values()]
            for run in range(runs):
                seed = k * runs + run
                progress(seed / (len(data_sets) * runs))
                order = ranked(line.scorer, points, seed)
                counts[..., k, run] = [
                    (mistakes(order, *each), order_mistakes(order, *each)) for each in wanted
                ]
        return counts

    def _cell(self, line: Line, theirs: str, counts: Integers) -> Cell:
        digits = 0 if counts.shape[1] == 1 else 2
        shown = max(digits, 1) if line.is_random else digits
        if not theirs:
            return [Figure("", f"{runs.mean():.{shown}f}") for runs in counts]
        # A table without brackets has no order mistakes.
        pairs = zip((part.strip("()") for part in theirs.split()), counts, strict=False)
        return [
            random_figure(printed, runs, self.their_runs, digits, shown)
            if line.is_random
            else fixed_figure(printed, runs.mean(), digits)
            for printed, runs in pairs
        ]
