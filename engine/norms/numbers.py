"""The checks of single cells in columns of numbers and dates."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from engine.core.arrays import Flags, Floats, Integers, sample_rows
from engine.core.features import Features, Role
from engine.core.progress import Progress
from engine.norms.column import (
    LARGEST,
    ColumnNorm,
    describe,
    find_spike,
    rescale,
)
from engine.norms.fences import FEW, tail_chance
from engine.norms.findings import NEAR_MISS, Check, Findings
from engine.norms.rarity import SIMILAR, handful, rare_columns, rarity_strength
from engine.norms.strays import MOST_PLACEHOLDERS

_PLACEHOLDER_STRENGTH = 3.0
_RARE_BLANK_SHARE, _COMMON_BLANK_SHARE = 0.01, 0.1
_FEWEST_TO_SCALE = 3
_STRIKING = 0.4  # Of the usual range. In a normal column that is 3.5 standard deviations out.


@dataclass(frozen=True, eq=False)
class NumberNorms:
    """Each array has an entry for every field. Those of categories never report anything."""

    row_count: int
    norms: Floats  # (attributes of ColumnNorm, fields)
    placeholders: Floats  # (MOST_PLACEHOLDERS, fields), padded with NaN
    is_judged: Flags
    spikes: Floats
    blank_counts: Integers
    other_counts: Integers  # Filled cells that are not the spike.
    negative_counts: Integers
    blank_strengths: Floats
    other_strengths: Floats  # Above 0 where anything but the spike is rare.

    @classmethod
    def fit(cls, rows: Features, progress: Progress) -> "NumberNorms":
        count, width = rows.values.shape
        is_judged = np.array([field.role is not Role.CATEGORY for field in rows.fields])
        judged_count = int(is_judged.sum())
        sample = sample_rows(count, max(min(2_000_000 // width, 30_000), 2_000))
        norms, spikes = [ColumnNorm()] * width, np.full(width, np.nan)
        blanks, others, negatives = np.zeros((3, width), np.int64)
        blank_rows: list[Integers | None] = [None] * width
        other_rows: list[Integers | None] = [None] * width
        for k, column in enumerate(rows.values.T):
            progress(k / width)
            blank = np.isnan(column)
            blanks[k] = np.count_nonzero(blank)
            if blanks[k] <= max(SIMILAR * _RARE_BLANK_SHARE * count, SIMILAR):
                blank_rows[k] = np.flatnonzero(blank)
            if not is_judged[k]:
                continue
            values = _ascending(column[sample] if blanks[k] < count / 2 else column[~blank])
            spikes[k] = find_spike(values)
            others[k] = count - blanks[k]
            if not math.isnan(spikes[k]):
                other = ~blank & (column != spikes[k])
                values = _ascending(column[other])
                others[k] = np.count_nonzero(other)
                if others[k] <= SIMILAR * handful(count) and 50 * others[k] <= count - blanks[k]:
                    other_rows[k] = np.flatnonzero(other)
            negatives[k] = np.count_nonzero(column < 0)
            is_date = rows.fields[k].role is Role.DATE
            norms[k] = _describe(values, spikes[k], is_date, count, judged_count)

        other_strengths = rare_columns(other_rows, count, 0.01) * (others <= handful(count))
        # A new value in a column that had one value, or none, is always worth a look.
        constant = is_judged & (others == 0) & (~np.isnan(spikes) | (blanks == count))
        other_strengths[constant] = rarity_strength(others[constant], count)
        blank_strengths = rare_columns(blank_rows, count, _RARE_BLANK_SHARE)
        if (blanks[is_judged] > _COMMON_BLANK_SHARE * count).sum() > 1:
            # Where "not measured" is routine, it takes less to make a blank ordinary.
            blank_strengths *= blanks <= handful(count) + 1
        padded = [(*norm.placeholders, *[np.nan] * MOST_PLACEHOLDERS) for norm in norms]
        return cls(
            count,
            np.array([[getattr(norm, name) for norm in norms] for name in _ATTRIBUTES]),
            np.array([codes[:MOST_PLACEHOLDERS] for codes in padded]).T.copy(),
            is_judged,
            spikes,
            blanks,
            others,
            negatives,
            blank_strengths,
            other_strengths,
        )

    @cached_property
    def each(self) -> SimpleNamespace:
        """The attributes of `ColumnNorm`, each as an array over the fields."""
        return SimpleNamespace(**dict(zip(_ATTRIBUTES, self.norms, strict=True)))

    def usual_range(self, column: int) -> tuple[float, float]:
        return self.each.usual_low[column], self.each.usual_high[column]

    def standardise(self, values: Floats, columns: Integers) -> Floats:
        """Signed spreads from the centre, for values whose last axis runs along `columns`.

        NaN stands for cells that hold no measurement: blanks, the spike and categories.
        """
        each = self.each
        scaled = rescale(values, each.origin[columns], each.unit[columns])
        scaled -= each.centre[columns]
        with np.errstate(over="ignore"):
            scaled /= np.where(self.is_judged, each.spread, np.nan)[columns]
        scaled[values == self.spikes[columns]] = np.nan
        return scaled

    def restore(self, standard: Floats, columns: Integers) -> Floats:
        """Back to the file's units."""
        each = self.each
        scaled = standard * each.spread[columns] + each.centre[columns]
        curved = np.sinh(np.clip(scaled, -340, 340)) * each.unit[columns] + each.origin[columns]
        return np.where(each.unit[columns], curved, scaled)

    def ordinary(self, values: Floats, columns: Integers) -> Floats:
        """As `standardise`, but NaN also for cells that fail a check on their own."""
        standard = self.standardise(values, columns)
        standard[self.are_wrong(values, columns)] = np.nan
        return standard

    def are_wrong(self, values: Floats, columns: Integers) -> Flags:
        """Which cells are placeholders, have the wrong sign or lie beyond a fence."""
        return self._outside(values, columns, self._far_limits)

    def are_striking(self, values: Floats) -> Flags:
        """Which rows have a cell well outside the usual range, however long the column's tail."""
        low, high = self.each.usual_low, self.each.usual_high
        # More columns bring more such cells by chance.
        margin = _STRIKING * max(len(low) / 10, 1) ** 0.5 * (high - low)
        margin = np.where(margin > 0, np.maximum(margin, self.each.rounding), np.inf)
        outside = (values < low - margin) | (values > high + margin)
        return np.asarray((outside & (values != self.spikes)).any(1))

    def farness(self, standard: Floats, columns: Integers) -> Floats:
        """0 at the centre and 1 at either fence."""
        low, high = self._reaches
        with np.errstate(over="ignore"):
            return np.maximum(standard / low[columns], standard / high[columns])

    def check(self, values: Floats) -> Findings:
        suspect = self._outside(values, np.arange(values.shape[1]), self._watch_limits)
        columns, rows = _cells(suspect)
        cells, each = values[rows, columns], self.each
        is_code = (cells == self.placeholders[:, columns]).any(0)
        wrong_sign = (cells < each.sign_low[columns]) | (cells > each.sign_high[columns])
        negatives = self.negative_counts[columns]
        alike = np.where(cells < 0, negatives, self.other_counts[columns] - negatives)
        sign = 1 + 1 / np.maximum(alike / handful(self.row_count), 1)
        far = self.farness(self.standardise(cells, columns), columns)
        far[np.isinf(cells)] = np.inf
        # On a logarithmic scale any negative value is absurdly far, which adds nothing.
        far = np.where(wrong_sign & (each.unit[columns] > 0), np.minimum(far, sign), far)
        rare = self.other_strengths[columns]

        watched = np.flatnonzero(self.blank_strengths)
        places, blank_rows = _cells(np.isnan(values[:, watched]))
        blank = watched[places]
        return Findings.join(
            [
                Findings.of(Check.PLACEHOLDER, rows, columns, is_code * _PLACEHOLDER_STRENGTH),
                Findings.of(Check.SIGN, rows, columns, wrong_sign * sign),
                Findings.of(Check.FAR, rows, columns, far),
                Findings.of(Check.RARE_VALUE, rows, columns, rare, self.other_counts[columns]),
                Findings.of(
                    Check.BLANK,
                    blank_rows,
                    blank,
                    self.blank_strengths[blank],
                    self.blank_counts[blank],
                ),
            ]
        )

    @cached_property
    def _reaches(self) -> tuple[Floats, Floats]:
        each = self.each
        low, high = (np.array([each.low_fence, each.high_fence]) - each.centre) / each.spread
        return low, high

    @cached_property
    def _far_limits(self) -> tuple[Floats, Floats]:
        return self._limits(1.0)

    @cached_property
    def _watch_limits(self) -> tuple[Floats, Floats]:
        """The range within which no check has anything to say."""
        low, high = self._limits(NEAR_MISS)
        any_is_rare = self.other_strengths > 0
        return np.where(any_is_rare, np.inf, low), np.where(any_is_rare, -np.inf, high)

    def _limits(self, farness: float) -> tuple[Floats, Floats]:
        each = self.each
        low, high = self.restore(np.array(self._reaches) * farness, np.arange(len(self.spikes)))
        lowest, highest = np.maximum(each.sign_low, -LARGEST), np.minimum(each.sign_high, LARGEST)
        return np.maximum(low, lowest), np.minimum(high, highest)

    def _outside(self, values: Floats, columns: Integers, limits: tuple[Floats, Floats]) -> Flags:
        outside = (values < limits[0][columns]) | (values > limits[1][columns])
        for codes in self.placeholders[:, columns]:
            if not np.isnan(codes).all():
                outside |= values == codes
        if not np.isnan(self.spikes[columns]).all():
            outside &= values != self.spikes[columns]
        return outside


_ATTRIBUTES = [field.name for field in fields(ColumnNorm) if field.name != "placeholders"]


def _ascending(values: Floats) -> Floats:
    values = values[:: max(len(values) // 30_000, 1)]
    return np.sort(values[np.abs(values) < LARGEST])


def _describe(
    values: Floats, spike: float, is_date: bool, row_count: int, column_count: int
) -> ColumnNorm:
    chance = tail_chance(row_count, column_count)
    if row_count < FEW and len(values) >= _FEWEST_TO_SCALE and abs(spike) > 0:
        # The few other values cannot show what is usual without it.
        values, spike = np.sort(np.append(values, np.full(len(values) + 1, spike))), math.nan
    if len(values) >= _FEWEST_TO_SCALE or not len(values):
        return describe(values, spike, is_date, chance, column_count)
    if math.isnan(spike) or spike == 0:  # One or two amounts say nothing of how large others are.
        norm = describe(values, spike, is_date, chance, column_count)
        return replace(norm, low_fence=-math.inf, high_fence=math.inf)
    # They can be held against a value that every other row has.
    size = 365 * 86_400 if is_date else abs(spike)
    return ColumnNorm(0, 0, spike, size, size, spike - 8 * size, spike + 8 * size, spike, spike)


def _cells(chosen: Flags) -> tuple[Integers, Integers]:
    """The columns and rows of the chosen cells. Much faster than `nonzero` in two dimensions."""
    return np.divmod(np.flatnonzero(chosen.T), max(len(chosen), 1))
