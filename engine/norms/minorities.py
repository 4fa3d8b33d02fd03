"""Rows that fail a check in the same way because they are of another kind, such as refunds."""

import math
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.features import Features, Role
from engine.norms.column import LARGEST
from engine.norms.fences import eighths, robust_spread
from engine.norms.findings import Check, Findings
from engine.norms.numbers import NumberNorms
from engine.norms.relations import Relation
from engine.norms.strays import is_another_unit

# Without a category to vouch for them, fewer rows than this are few enough to look at.
_FEWEST_ROWS, _LEAST_SHARE = 25, 0.01
_FEWEST_IN_LEVEL, _LEAST_LEVEL_SHARE = 3, 0.005
_MOST_CATEGORIES = 50
_REACH = 4.5  # In the minority's own spreads.


@dataclass(frozen=True)
class Minority:
    """Cells from `low` to `high`, or blanks if those are NaN, in one level's rows or in all."""

    column: int
    low: float
    high: float
    category: int | None = None
    level: float = 0.0

    def includes(self, values: Floats) -> Flags:
        cells = values[:, self.column]
        is_blank = math.isnan(self.low)
        included = np.isnan(cells) if is_blank else (cells >= self.low) & (cells <= self.high)
        if self.category is not None:
            included &= values[:, self.category] == self.level
        return included

    def excuses(self, found: Findings, values: Floats) -> Flags:
        excused = (found.columns == self.column) & found.are(Check.FAR, Check.SIGN, Check.BLANK)
        return excused & self.includes(values)[found.rows]


def find_minorities(
    rows: Features, found: Findings, numbers: NumberNorms, relations: tuple[Relation, ...]
) -> tuple[Minority, ...]:
    """From the findings in a sample of rows. A minority bends no fence: errors still stand out."""
    found = found.where(found.strengths > 1)
    found = found.where(np.bincount(found.columns)[found.columns] >= _FEWEST_IN_LEVEL)
    minorities: list[Minority] = []
    for column in np.unique(found.columns).tolist():
        own, values = found.where(found.columns == column), rows.values[:, column]
        for category, level, _ in _levels_of(rows, own.rows[own.are(Check.BLANK)], 0.25):
            minorities.append(Minority(column, math.nan, math.nan, category, level))
        if rows.fields[column].role is not Role.NUMBER:
            continue
        is_real = (np.abs(values) < LARGEST) & ~np.isin(values, numbers.placeholders[:, column])
        far = np.unique(own.rows[own.are(Check.FAR, Check.SIGN) & is_real[own.rows]])
        middle = float(numbers.restore(np.zeros(1), np.array([column]))[0])
        for side in far[values[far] < middle], far[values[far] > middle]:
            if len(side) < _FEWEST_IN_LEVEL or is_another_unit(np.median(values[side]), middle):
                continue
            for category, level, members in _levels_of(rows, side, 0.5):
                if members.mean() >= _LEAST_LEVEL_SHARE:
                    ends = _extent(np.sort(values[members & is_real]))
                    minorities.append(Minority(column, *ends, category, level))
                    side = side[~members[side]]
            is_many = len(side) >= max(_FEWEST_ROWS, _LEAST_SHARE * len(rows))
            if (
                is_many
                and _keep_together(values[side], numbers, column)
                and _are_borne_out(rows.values[side], numbers, column, relations)
            ):
                minorities.append(Minority(column, *_extent(np.sort(values[side]))))
    return tuple(minorities)


def _levels_of(rows: Features, odd: Integers, share: float) -> list[tuple[int, float, Flags]]:
    """The levels, with their category and rows, of which at least `share` are among `odd`."""
    if len(odd) < _FEWEST_IN_LEVEL:
        return []
    categories = [k for k, field in enumerate(rows.fields) if field.role is Role.CATEGORY]
    levels = []
    for category in categories[:_MOST_CATEGORIES]:
        codes = rows.values[:, category]
        for level, count in zip(*np.unique(codes[odd], return_counts=True), strict=True):
            if count >= _FEWEST_IN_LEVEL and not math.isnan(level):
                members = codes == level
                if share * members.sum() <= count and members.mean() < 0.5:
                    levels.append((category, float(level), members))
    return levels


def _keep_together(values: Floats, numbers: NumberNorms, column: int) -> bool:
    """Whether they vary around a centre of their own, unlike a tail, a scatter or one code."""
    low, middle, high = eighths(np.sort(values))
    if low == high:
        return False
    if not numbers.each.sign_low[column] <= middle <= numbers.each.sign_high[column]:
        # Amounts can be refunded. Measurements that keep well away from zero cannot.
        least, most = sorted(np.abs(numbers.usual_range(column)))
        return bool(most > 3 * least)
    place = np.array([column])
    farness = numbers.farness(numbers.standardise(values, place), place)
    near, typical, far = eighths(np.sort(farness))
    return far - near < min(3 * (near - 1), typical / 2)


def _are_borne_out(
    values: Floats, numbers: NumberNorms, column: int, relations: tuple[Relation, ...]
) -> bool:
    """Whether what predicts the column is unusual too. Short people of usual weight are errors."""
    terms = next((each.terms for each in relations if each.target == column), None)
    if terms is None:
        return True
    offsets = np.nan_to_num(numbers.standardise(values[:, terms], terms), nan=np.inf)
    return bool((np.median(np.abs(offsets), axis=0) > 1.5).any())


def _extent(ascending: Floats) -> tuple[float, float]:
    """The range of a minority's values: by ratio if they have one sign, as amounts do."""
    low, _, high = eighths(ascending)
    sign = np.sign(low) * (np.sign(low) == np.sign(high))
    scaled = np.sort(np.log(np.abs(ascending[sign * ascending > 0]))) if sign else ascending
    reach = _REACH * (1 + 3 / len(scaled)) * robust_spread(scaled) + 1e-9
    ends = scaled[len(scaled) // 2] + np.array([-reach, reach])
    first, last = np.sort(sign * np.exp(np.minimum(ends, 700))) if sign else ends
    return float(first), float(last)
