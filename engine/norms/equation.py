"""Arithmetic that nearly every row obeys, such as total = net + tax or cost = price * units."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.parts import part
from engine.core.scales import LARGEST

BLANK = -LARGEST  # Stands for NaN where cells are compared.


@part("proviso")
@dataclass(frozen=True)
class Proviso:
    """An equation applies only to the rows that have, or that lack, one value in another column."""

    column: int
    value: float
    is_required: bool

    def holds(self, cells: Floats) -> Flags:
        return (np.nan_to_num(cells, nan=BLANK) == self.value) == self.is_required


@part("equation")
@dataclass(frozen=True, eq=False)
class Equation:
    """target = constant + sum(weight * term), between the logarithms if it is a product."""

    target: int
    terms: Integers
    weights: Floats
    constant: float
    is_product: bool
    roundings: Floats  # (fields,) how far off a cell of each may rightly be.
    tolerance: float
    proviso: Proviso | None = None
    blank_is_zero: bool = False  # As in a spreadsheet's sum. Otherwise such rows are passed over.

    def expected(self, values: Floats) -> Floats:
        """The target that each row's terms imply, in the file's units."""
        total = self._total(readings_of(values[:, self.terms], self.is_product))
        return np.exp(np.minimum(total, 700)) if self.is_product else total

    def solved_for(self, term: int) -> "Equation":
        """The same arithmetic with one of its columns as the target."""
        if term == self.target:
            return self
        is_term = self.terms == term
        weight = self.weights[is_term][0]
        terms = np.where(is_term, self.target, self.terms)
        weights, order = np.where(is_term, 1, -self.weights) / weight, np.argsort(terms)
        return replace(
            self,
            target=term,
            terms=terms[order],
            weights=weights[order],
            constant=float(-self.constant / weight),
            tolerance=float(self.tolerance / abs(weight)),
        )

    def misses(self, values: Floats) -> tuple[Floats, Floats]:
        """Each row's miss, NaN if a cell is blank, and how much of it rounding explains."""
        cells = values[:, [self.target, *self.terms]]
        readings = readings_of(cells, self.is_product)
        errors = rounding_errors(cells, self.roundings[[self.target, *self.terms]], self.is_product)
        slack = errors[:, 0].copy()
        for weight, error in zip(self.weights, errors.T[1:], strict=True):
            slack += abs(weight) * np.nan_to_num(error)
        return np.abs(readings[:, 0] - self._total(readings[:, 1:])), slack

    def breaches(self, values: Floats) -> tuple[Integers, Floats]:
        """The rows that break it, and by how many powers of ten more than is allowed."""
        misses, slack = self.misses(values)
        allowed = slack + self.tolerance
        rows = np.flatnonzero(misses > allowed)
        if self.proviso:
            rows = rows[self.proviso.holds(values[rows, self.proviso.column])]
        return rows, np.log10(misses[rows]) - np.log10(allowed[rows])

    @property
    def columns(self) -> list[int]:
        return [self.target, *self.terms.tolist()]

    def _total(self, readings: Floats) -> Floats:
        total = np.full(len(readings), self.constant)
        for weight, column in zip(self.weights, readings.T, strict=True):
            total += weight * (np.nan_to_num(column) if self.blank_is_zero else column)
        return total


def readings_of(cells: Floats, is_product: bool) -> Floats:
    if is_product:
        return np.log(np.where(cells > 0, np.minimum(cells, LARGEST), np.nan))
    return np.clip(cells, -LARGEST, LARGEST)


def rounding_errors(cells: Floats, roundings: Floats, is_product: bool) -> Floats:
    sizes = np.clip(np.abs(cells), 1 / LARGEST, LARGEST)
    return 1.01 * roundings / sizes + 1e-12 if is_product else 1.01 * roundings + 1e-12 * sizes
