"""A departure from the one value that all or nearly all rows have."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits
from engine.findings.phrases import Phrases
from engine.norms.norms import Norms
from engine.norms.numbers import cells_of
from engine.norms.rarity import FEWEST_ROWS, SIMILAR, handful, rare_columns, rarity_strength

_MOST_AFFECTED_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class RareValue(Check):
    key = "rare_value"
    label = "Rare value"
    help = "A cell differs from the one value that its column has."
    titles = ("Departures from the one value of {}",)

    strengths: Floats  # For each column, above 0 where anything but its spike is rare.

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self | None:
        numbers, count = norms.numbers, len(cells)
        others, filled = numbers.other_counts, count - numbers.blank_counts
        has_spike = numbers.is_judged & ~np.isnan(numbers.spikes)
        is_scarce = has_spike & (
            others <= np.minimum(SIMILAR * handful(count), filled / FEWEST_ROWS)
        )
        events = [
            np.flatnonzero(~np.isnan(column) & (column != spike)) if scarce else None
            for column, spike, scarce in zip(cells.values.T, numbers.spikes, is_scarce, strict=True)
        ]
        strengths = rare_columns(events, count, _MOST_AFFECTED_SHARE) * (others <= handful(count))
        # A new value in a column that had one value, or none, is always worth a look.
        is_constant = (others == 0) & (has_spike | (numbers.is_judged & (filled == 0)))
        strengths[is_constant] = rarity_strength(others[is_constant], count)
        return cls(strengths) if strengths.any() else None

    def find(self, cells: Cells, norms: Norms) -> Hits:
        watched = np.flatnonzero(self.strengths)
        values = cells.read_by(norms).plain.values[:, watched]
        rows, places = cells_of(~np.isnan(values) & (values != norms.numbers.spikes[watched]))
        columns = watched[places]
        counts = norms.numbers.other_counts[columns]
        return Hits.of(rows, columns, self.strengths[columns], detail=counts)

    def novelties(self, cells: Cells, norms: Norms) -> Hits:
        hits = self.find(cells, norms)
        return hits.where(hits.details == 0)

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        cell, total = say.cell(hit.row, hit.column), say.fitted_count
        if math.isnan(spike := say.norms.numbers.spikes[hit.column]):
            return Clause(f"{cell} is new: the column was empty in all {total} fitted rows")
        others = f"all but {hit.detail:,} of {total}" if hit.detail else f"all {total} fitted"
        return Clause(
            f"{cell} differs from the {say.words(hit.column).cell(spike)} in {others} rows"
        )


CHECK = RareValue
