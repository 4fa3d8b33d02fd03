"""A column's cuts in the file's own terms, for sentences and for axes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats
from engine.core.features import DAY, Field, Role
from engine.core.wording import are_years, show_date, show_number

_MOST_NAMED = 2


class Sides(NamedTuple):
    """What is true on each side of a cut, as words that follow the column's name."""

    left: str
    right: str


class Quantity:
    """A number or a date. The forest sees it as it is."""

    def __init__(self, field: Field, sample: Floats) -> None:
        self.field = field
        self._sample = np.sort(sample)
        self._step = next((s for s in (DAY, 1) if not (sample % s).any()), None)

    def sides(self, cut: float, bounds: tuple[float, float], value: float) -> Sides:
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

    def row_places(self, values: Floats, median: float) -> Floats:
        return np.where(np.isnan(values), median, values)

    def cut_places(self, cuts: Floats) -> Floats:
        return cuts

    def _roundings(self, cut: float) -> Iterator[tuple[float, str]]:
        if self.field.role is Role.DATE:
            for step in (DAY, 60, 1) if self._step == DAY else (60, 1):
                yield (rounded := float(math.ceil(cut / step)) * step), show_date(rounded)
            return
        if self._step and abs(cut) < 1e15:
            whole = math.ceil(cut)
            yield whole, str(whole) if are_years(self._sample) else show_number(whole)
        for digits in range(3, 17):
            text = show_number(cut, digits)
            yield float(text.replace(",", "")), text


class Category:
    """The forest sees only how rare a level is, so a cut parts common levels from rare ones.

    On an axis, `field` has the levels from most to least common.
    """

    def __init__(self, field: Field, rarities: Floats, has_blanks: bool) -> None:
        """`rarities` are for the fitted levels, then for any other, then for a blank."""
        names = [*field.levels, *["blank"] * has_blanks]
        slots = np.minimum(np.arange(len(field.levels)), len(rarities) - 2)
        of_names = np.append(rarities[slots], rarities[-1])[: len(names)]
        order = np.argsort(of_names, kind="stable")
        self.field = replace(field, levels=tuple(names[k] for k in order))
        self._rarities = of_names[order]
        self._places = np.argsort(order).astype(float)

    def sides(self, cut: float, bounds: tuple[float, float], value: float) -> Sides:
        """Only levels within the `bounds` set by earlier cuts can still be on either side."""
        first, middle, last = self._rarities.searchsorted([bounds[0], cut, bounds[1]])
        common, rare = self.field.levels[first:middle], self.field.levels[middle:last]
        few_common, few_rare = (
            " or ".join(names) if len(names) <= _MOST_NAMED else "" for names in (common, rare)
        )
        if few_common or few_rare:
            return Sides(
                f"is {few_common}" if few_common else f"is not {few_rare}",
                f"is {few_rare}" if few_rare else f"is not {few_common}",
            )
        share = show_number(100 * math.exp(-cut), 3)
        return Sides(f"is common (> {share}%)", f"is rare (≤ {share}%)")

    def row_places(self, values: Floats, median: float) -> Floats:
        return self._places[np.nan_to_num(values, nan=-1).astype(np.intp)]

    def cut_places(self, cuts: Floats) -> Floats:
        return np.where(np.isinf(cuts), cuts, self._rarities.searchsorted(cuts) - 0.5)


Terms = Quantity | Category
