"""A date on a day of the week that its column hardly ever has."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import DAY, Role
from engine.core.wording import times
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits
from engine.findings.phrases import Phrases
from engine.formulas import spell_name
from engine.norms.norms import Norms
from engine.norms.rarity import handful, rarity_strength

WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
_SAMPLE_ROWS = 5_000
_MANY_DAYS, _FEWEST_DAYS = 40, 10
_ROWS_FOR_EACH = 70  # With ten rows for each weekday, one more is expected of any.


@dataclass(frozen=True, eq=False)
class Weekday(Check):
    key = "weekday"
    picture = "weekdays"
    label = "Weekday"
    help = "A date falls on a day of the week that hardly ever occurs."
    titles = ("Unusual weekdays in {}",)

    columns: tuple[int, ...]
    counts: Integers  # (columns, weekdays from Monday)
    strengths: Floats

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self | None:
        found = []
        for column in cells.columns_of(Role.DATE):
            dates = cells.values[:, column]
            some = dates[cells.features.sample(_SAMPLE_ROWS)]
            some = some[np.isfinite(some) & ~norms.numbers.are_wrong(some, np.array([column]))]
            # A few distinct days, such as month ends, miss a weekday by chance.
            days = np.unique(some // DAY)
            if len(days) < _FEWEST_DAYS or (
                len(days) < _MANY_DAYS and np.median(np.diff(days)) > 7
            ):
                continue
            counts = np.bincount(weekdays_of(dates[np.isfinite(dates)]), minlength=7)
            total = counts.sum()
            is_rare = (counts <= handful(total)) & (total >= _ROWS_FOR_EACH * (counts + 1))
            if is_rare.any():
                found.append((column, counts, is_rare * rarity_strength(counts, total)))
        if not found:
            return None
        columns, counted_days, strengths = zip(*found, strict=True)
        return cls(columns, np.array(counted_days), np.array(strengths))

    def find(self, cells: Cells, norms: Norms) -> Hits:
        hits = []
        for column, counts, strengths in zip(
            self.columns, self.counts, self.strengths, strict=True
        ):
            rows = np.flatnonzero(np.isfinite(cells.values[:, column]))
            days = weekdays_of(cells.values[rows, column])
            hits.append(Hits.of(rows, column, strengths[days], detail=counts[days]))
        return Hits.join(hits)

    def novelties(self, cells: Cells, norms: Norms) -> Hits:
        hits = self.find(cells, norms)
        return hits.where(hits.details == 0)

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        day = WEEKDAYS[int(weekdays_of(say.cells.values[hit.row, hit.column]))]
        often = f"occurs {times(hit.detail)} in {say.fitted_count}"
        which = often if hit.detail else "no fitted row has"
        return Clause(f"{say.cell(hit.row, hit.column)} is a {day}, which {which}")

    def as_rule(self, hit: Hit, cells: Cells) -> str:
        rare = np.flatnonzero(self.strengths[self.columns.index(hit.column)]) + 1
        days = ", ".join(map(str, rare))
        return f"weekday({spell_name(cells.fields[hit.column].name)}, 2) not in ({days})"


def weekdays_of(dates: Floats) -> Integers:
    return (np.floor(dates / DAY).astype(np.int64) + 3) % 7  # 1970 began on a Thursday.


CHECK = Weekday
