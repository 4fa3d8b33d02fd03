"""A number or date far beyond its column's tail."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits, Level
from engine.findings.phrases import Phrases
from engine.norms.norms import Norms
from engine.norms.numbers import NumberNorms
from engine.norms.reach import Reach

_HIGH, _LOW, _LATE, _EARLY, STRAY_ZERO, _TURNED = range(6)
_LEAST_PEER_OFFSET = 3  # In the spreads of a group.
_SHIFT_REACH = 0.75  # Of the usual range, to either side of its middle.
_NARROW = 2.5  # In a wider range, any value is a usual one with its point moved.
_BEYOND_ANY_MINORITY = 100
_NOVELTY_STRENGTH = 1.5


@dataclass(frozen=True, eq=False)
class Extreme(Check):
    key = "extreme"
    label = "Extreme value"
    help = "A cell lies far beyond the tail of its column."
    titles = (
        "Very high values of {}",
        "Very low values of {}",
        "Very late dates in {}",
        "Very early dates in {}",
        "Stray zeros in {}",
        "Very large negative values of {}",
    )
    is_about_size = True

    least_peer_offset: float = _LEAST_PEER_OFFSET
    reach: Reach | None = None  # Format 1 did not keep it.

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self:
        return cls(reach=Reach.fit(cells.read_by(norms).prepared, norms.prepared_numbers))

    def find(self, cells: Cells, norms: Norms) -> Hits:
        hits = _in_column(cells, norms)
        hits = self._among_peers(hits, cells, norms) if norms.peers else hits
        hits = Hits.join([self._beyond_reach(cells, norms), hits])
        values, is_low = cells.values[hits.rows, hits.columns], hits.causes == _LOW
        is_date = np.isin(hits.columns, [norm.column for norm in norms.dates])
        is_turned = is_low & (values < norms.numbers.each.sign_low[hits.columns])
        kinds = np.where(is_low, _EARLY, _LATE), STRAY_ZERO, _TURNED
        causes = np.select([is_date, values == 0, is_turned], kinds, hits.causes)
        return replace(hits, causes=causes.astype(np.int8))

    def novelties(self, cells: Cells, norms: Norms) -> Hits:
        beyond = self._beyond_reach(cells, norms)
        if not norms.dates:
            return beyond
        hits = self.find(cells, norms)
        is_new = np.zeros(len(hits), bool)
        for norm in norms.dates:
            dates = cells.values[hits.rows, norm.column]
            is_new |= (hits.columns == norm.column) & (
                (dates < norm.earliest) | (dates > norm.latest)
            )
        return Hits.join([beyond, hits.where(is_new)])

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        row, column = hit.row, hit.column
        cell, value, is_date = say.cell(row, column), say.value(row, column), say.is_date(column)
        low, _, usual = say.usual(row, column)
        if math.isinf(value) or math.isnan(low):
            return Clause(f"{say.names[column]} is {say.words(column).cell(value)}")
        usual += say.among(row, column)
        if hit.cause == _TURNED:
            return Clause(f"{cell} is negative, and far larger than the usual {usual}")
        side = say.side(column, low < 0 if hit.cause == STRAY_ZERO else hit.cause in (_HIGH, _LATE))
        return Clause(f"{cell} is {'long' if is_date else 'far'} {side} the usual {usual}")

    def _beyond_reach(self, cells: Cells, norms: Norms) -> Hits:
        if self.reach is None:
            return Hits.join()
        values = cells.read_by(norms).prepared.values
        rows, columns = self.reach.passed_by(values)
        is_low = values[rows, columns] < self.reach.lows[columns]
        return Hits.of(rows, columns, _NOVELTY_STRENGTH, Level.CERTAIN, cause=is_low)

    def _among_peers(self, plain: Hits, cells: Cells, norms: Norms) -> Hits:
        """A group can vouch for a value, but only for one that is ordinary in it."""
        readings, numbers = cells.read_by(norms), norms.prepared_numbers
        offsets = readings.prepared.values
        rows, columns = numbers.suspects(offsets)
        values, own = offsets[rows, columns], readings.plain.values[rows, columns]
        strengths = numbers.farness(numbers.standardise(values, columns), columns)
        strengths[norms.numbers.are_placeholders(own, columns)] = 0
        strengths[norms.numbers.have_wrong_sign(own, columns)] = 0
        hits = Hits.join(
            [
                plain,
                Hits.of(rows, columns, strengths, cause=numbers.standardise(values, columns) < 0),
            ]
        )
        is_high = offsets[hits.rows, hits.columns] > 0
        is_dated = np.isin(hits.columns, [norm.column for norm in norms.dates])
        hits = replace(hits, causes=np.where(is_dated, hits.causes, ~is_high).astype(np.int8))
        # Codes and counts bunch up when they are made relative, which draws their fences in.
        return hits.where(np.abs(offsets[hits.rows, hits.columns]) > self.least_peer_offset)


def _in_column(cells: Cells, norms: Norms) -> Hits:
    readings, numbers = cells.read_by(norms), norms.numbers
    rows, columns = readings.suspects
    values = readings.plain.values[rows, columns]
    # The wrong sign has a check of its own, and leaves the size to be judged here.
    is_turned = numbers.have_wrong_sign(values, columns)
    sizes = np.where(is_turned, -values, values)
    standard = numbers.standardise(sizes, columns)
    strengths = numbers.farness(standard, columns)
    strengths[is_turned & (np.sign(standard) != np.sign(sizes))] = 0
    strengths[np.isinf(values)] = np.inf
    strengths[numbers.are_placeholders(values, columns)] = 0
    levels = np.where(_in_another_unit(sizes, columns, numbers), Level.CERTAIN, Level.LIKELY)
    return Hits.of(rows, columns, strengths, levels, cause=(standard < 0) != is_turned)


def _in_another_unit(sizes: Floats, columns: Integers, numbers: NumberNorms) -> Flags:
    """Whether each is a usual value with its point moved, or hundreds of times any of them.

    However many rows have that, they are no minority.
    """
    low, high = numbers.each.usual_low[columns], numbers.each.usual_high[columns]
    with np.errstate(all="ignore"):
        middle = np.sqrt(low) * np.sqrt(high)
        digits = np.log10(sizes / middle)
        is_shifted = np.abs(digits - np.rint(digits)) < _SHIFT_REACH * np.log10(high / low)
        is_shifted &= (high < _NARROW * low) & (np.rint(digits) != 0)
    return np.asarray(is_shifted | (np.abs(sizes) / _BEYOND_ANY_MINORITY > np.fmax(-low, high)))


CHECK = Extreme
