"""What is particular to dates: time moves on, and some weekdays never occur."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.baseline.findings import Check, Findings
from engine.baseline.numbers import NumberNorms
from engine.baseline.rarity import handful, rarity_strength
from engine.data.features import Features, Role

DAY = 86_400
_HORIZON = 10 * 365 * DAY  # How far past the fitted dates a later file can plausibly reach.
_MOST_EARLY_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class DateNorm:
    column: int
    earliest: float
    latest: float
    middle: float
    present: float  # The latest fitted date that did not stand out.
    # Fingerprints of the fitted rows that were dated after it. They were ahead of their time,
    # and stay so when they are scored again.
    early_rows: Integers
    weekday_counts: Integers  # From Monday.
    weekday_strengths: Floats

    def has_moved_on(self, values: Floats) -> Flags:
        dates = values[:, self.column]
        later = (dates > self.present) & (dates <= self.present + _HORIZON)
        if len(self.early_rows):
            later[later] = ~np.isin(_fingerprints(values[later]), self.early_rows)
        return later

    def check(self, values: Floats) -> Findings:
        dates = values[:, self.column]
        rows = np.flatnonzero(np.isfinite(dates) & self.weekday_strengths.any())
        days = weekdays(dates[rows])
        strengths, counts = self.weekday_strengths[days], self.weekday_counts[days]
        return Findings.of(Check.WEEKDAY, rows, self.column, strengths, counts)


def fit_dates(rows: Features, numbers: NumberNorms) -> tuple[DateNorm, ...]:
    dated = [k for k, field in enumerate(rows.fields) if field.role is Role.DATE]
    return tuple(
        _fit(rows.values, k, numbers) for k in dated if numbers.blank_counts[k] < len(rows)
    )


def settle(rows: Features, norms: tuple[DateNorm, ...]) -> Features:
    """The rows with dates that have simply moved on put back in the middle of the fitted ones."""
    later = [norm.has_moved_on(rows.values) for norm in norms]
    if not any(flags.any() for flags in later):
        return rows
    values, any_later = rows.values.copy(order="F"), np.logical_or.reduce(later)
    for norm, moved in zip(norms, later, strict=True):
        dates = values[:, norm.column]
        # The row's other recent dates go back too, or an order would follow its own delivery.
        dates[moved | (any_later & (dates > norm.middle) & (dates <= norm.present))] = norm.middle
    return replace(rows, values=values)


def weekdays(dates: Floats) -> Integers:
    return (np.floor(dates / DAY).astype(np.int64) + 3) % 7  # 1970 began on a Thursday.


def _fit(values: Floats, column: int, numbers: NumberNorms) -> DateNorm:
    every = values[:, column]
    dates = every[np.isfinite(every)]
    ordinary = dates[~numbers.are_wrong(dates, np.array([column]))]
    ordinary = ordinary if len(ordinary) else dates
    present = ordinary.max()
    early = np.flatnonzero((every > present) & (every <= present + _HORIZON))
    if len(early) > _MOST_EARLY_ROWS:
        present, early = every[early].max(), early[:0]

    counts = np.bincount(weekdays(dates), minlength=7)
    some = ordinary[:: max(len(ordinary) // 5_000, 1)]
    # A few distinct days, such as month ends, miss a weekday by chance.
    days = np.unique(some // DAY)
    is_regular = len(days) >= 40 or (len(days) >= 10 and np.median(np.diff(days)) <= 7)
    rare = is_regular & (counts <= handful(len(dates))) & (len(dates) >= 70 * (counts + 1))
    return DateNorm(
        column,
        float(dates.min()),
        float(dates.max()),
        float(np.quantile(some, 0.5, method="lower")),
        float(present),
        np.unique(_fingerprints(values[early])),
        counts,
        rare * rarity_strength(counts, len(dates)),
    )


def _fingerprints(values: Floats) -> Integers:
    bits = (np.nan_to_num(values, nan=-np.pi) + 0.0).view(np.uint64)
    odd = np.arange(1, 2 * values.shape[1], 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return ((bits ^ (bits >> np.uint64(32))) * odd).sum(1).view(np.int64)
