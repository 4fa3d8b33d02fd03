"""A blank in a column that hardly ever has one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.wording import times
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits
from engine.findings.phrases import Phrases
from engine.formulas import spell_name
from engine.norms.norms import Norms
from engine.norms.rarity import SIMILAR, handful, rare_columns

_RARE_SHARE, _COMMON_SHARE = 0.01, 0.1


@dataclass(frozen=True, eq=False)
class Blank(Check):
    key = "blank"
    label = "Rare blank"
    help = "A cell is blank in a column that hardly ever is."
    titles = ("Blanks in {}",)

    counts: Integers  # For each column.
    strengths: Floats

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self | None:
        count, numbers = len(cells), norms.numbers
        most = SIMILAR * max(_RARE_SHARE * count, 1)
        events = [
            None if blanks > most else _blank_rows(cells, k) if blanks else np.empty(0, np.intp)
            for k, blanks in enumerate(numbers.blank_counts)
        ]
        counts = np.array([count if rows is None else len(rows) for rows in events])
        strengths = rare_columns(events, count, _RARE_SHARE)
        if (numbers.blank_counts[numbers.is_judged] > _COMMON_SHARE * count).sum() > 1:
            # Where "not measured" is routine, it takes less to make a blank ordinary.
            strengths *= counts <= handful(count) + 1
        return cls(counts, strengths) if strengths.any() else None

    def find(self, cells: Cells, norms: Norms) -> Hits:
        has_blanks = np.isnan(cells.values).any(0)
        return Hits.join(
            Hits.of(_blank_rows(cells, k), k, self.strengths[k])
            for k in np.flatnonzero(has_blanks & (self.strengths > 0)).tolist()
        )

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        name, count = say.names[hit.column], int(self.counts[hit.column])
        if count:
            return Clause(f"{name} is blank, which happens {times(count)} in {say.fitted_count}")
        return Clause(f"{name} is blank, unlike in all {say.fitted_count} fitted rows")

    def as_rule(self, hit: Hit, cells: Cells) -> str:
        return f"not isblank({spell_name(cells.fields[hit.column].name)})"


def _blank_rows(cells: Cells, column: int) -> Integers:
    rows = np.flatnonzero(np.isnan(cells.values[:, column]))
    return np.setdiff1d(rows, cells.unreadable(column), assume_unique=True)


CHECK = Blank
