"""A column's cuts in the file's own terms, for sentences and for axes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.features import DAY, Field, Role
from engine.core.wording import are_years, show_date, show_number

_MOST_NAMED = 2
_LEAST_AGREEMENT = 0.99  # Of the sample, between an oblique split and its rounded form.


class Sides(NamedTuple):
    """What is true on each side of a cut, as words that follow the column's name."""

    left: str
    right: str


class Quantity:
    """A number or a date. The forest sees it as it is."""

    def __init__(self, field: Field, sample: Floats) -> None:
        self.field = field
        self._sample = np.sort(sample[np.isfinite(sample)])
        self._step = next((s for s in (DAY, 1) if not (self._sample % s).any()), None)

    def sides(self, cut: float, value: float) -> Sides:
        """The cut is rounded as far as leaves `value`, and all the sample, on the same side."""
        below = self._sample.searchsorted(cut)
        text = next(
            (
                text
                for rounded, text in self._roundings(cut)
                if self._sample.searchsorted(rounded) == below
                and (value < rounded) == (value < cut)
            ),
            show_date(cut) if self.field.role is Role.DATE else repr(cut),
        )
        if self.field.role is Role.DATE:
            return Sides(f"before {text}", f"on or after {text}")
        return Sides(f"< {text}", f"≥ {text}")

    def _roundings(self, cut: float) -> Iterator[tuple[float, str]]:
        if self.field.role is Role.DATE:
            for step in (DAY, 60, 1) if self._step == DAY else (60, 1):
                yield (rounded := float(math.ceil(cut / step)) * step), show_date(rounded)
            return
        if self._step and abs(cut) < 1e15:
            whole = math.ceil(cut)
            yield (
                whole,
                str(whole) if self._sample.size and are_years(self._sample) else show_number(whole),
            )
        for digits in range(3, 17):
            text = show_number(cut, digits)
            yield float(text.replace(",", "")), text


class Category:
    """On an axis, `field` has the levels from most to least common."""

    def __init__(self, field: Field, rarities: Floats, has_blanks: bool, by_level: bool) -> None:
        """`rarities` are for the fitted levels, then for any other, then for a blank."""
        names = [*field.levels, *["blank"] * has_blanks]
        slots = np.minimum(np.arange(len(field.levels)), len(rarities) - 2)
        slots = np.append(slots, len(rarities) - 1)[: len(names)]
        order = np.argsort(rarities[slots], kind="stable")
        self.field = replace(field, levels=tuple(names[k] for k in order))
        # What the forest sees of each of those levels.
        self.values = (slots.astype(float) if by_level else rarities[slots])[order]
        self._by_level = by_level
        self._places = np.argsort(order).astype(float)

    def sides(self, cut: float, left: Flags, right: Flags, value: float) -> Sides:
        """Given the levels that can still reach each side."""
        first = np.argsort(self.values != value, kind="stable")  # The row's own is always named.
        names = [
            first[side[first]] if side.sum() > _MOST_NAMED else np.flatnonzero(side)
            for side in (left, right)
        ]
        few_left, few_right = (
            self._named(places) if len(places) <= _MOST_NAMED else "" for places in names
        )
        if few_left or few_right:
            return Sides(
                f"is {few_left}" if few_left else f"is not {few_right}",
                f"is {few_right}" if few_right else f"is not {few_left}",
            )
        if self._by_level:
            return Sides(*(f"is {self._named(places) or 'none of these'}" for places in names))
        share = show_number(100 * math.exp(-cut), 3)
        return Sides(f"is common (> {share}%)", f"is rare (≤ {share}%)")

    def row_places(self, values: Floats) -> Floats:
        return self._places[np.nan_to_num(values, nan=-1).astype(np.intp)]

    def _named(self, places: Integers) -> str:
        names = [self.field.levels[place] for place in places[: _MOST_NAMED + 1]]
        if len(places) > len(names):
            names[-1] = f"{len(places) - _MOST_NAMED:,} others"
        return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def oblique_sides(
    fields: list[Field], slope: float, cut: float, sample: Floats, point: Floats
) -> tuple[str, Sides]:
    """The sum that a split cuts and its two sides, given the (rows, 2) sample and one row's cells.

    A date counts in days. The slope is rounded as far as leaves the row, and nearly all the sample,
    on the same side.
    """
    rows = np.vstack([sample[~np.isnan(sample).any(axis=1)], point])
    middles = np.nan_to_num(np.sort(rows, axis=0)[(len(rows) - 1) // 2])
    is_date = np.array([field.role is Role.DATE for field in fields])
    units, origins = np.where(is_date, DAY, 1.0), np.where(is_date, middles // DAY * DAY, 0)
    first, second = (
        f"days({field.name} − {show_date(origin)})" if field.role is Role.DATE else field.name
        for field, origin in zip(fields, origins, strict=True)
    )
    with np.errstate(all="ignore"):
        goes_right = rows[:, 0] + slope * rows[:, 1] >= cut
        rows, pivot = (rows - origins) / units, (middles[1] - origins[1]) / units[1]
        cut, slope = (cut - origins[0] - slope * origins[1]) / units[0], slope * units[1] / units[0]
        for digits in range(3, 18):
            factor = show_number(abs(slope), digits)
            rounded = math.copysign(float(factor.replace(",", "")), slope)
            sums, moved = rows[:, 0] + rounded * rows[:, 1], cut + (rounded - slope) * pivot
            agrees = (sums >= moved) == goes_right
            if agrees[-1] and agrees.mean() >= _LEAST_AGREEMENT:
                break
    name = f"{first} {'−' if slope < 0 else '+'} {factor} × {second}"
    return name, Quantity(Field(name), sums).sides(float(moved), sums[-1])


Terms = Quantity | Category
