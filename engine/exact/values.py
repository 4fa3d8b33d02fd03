"""Checks the numbers that come in, and puts them in the form that the exact results need."""

from dataclasses import dataclass
from operator import index

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats, Integers
from engine.core.errors import AnalysisError, SettingsError

# Sums and differences of two numbers below 2**1022 are finite.
_TOP_EXPONENT = 1022


def checked_matrix(values: ArrayLike) -> Floats:
    """(rows, columns) finite floats, from numbers of shape (rows,) or (rows, columns)."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "iu" and array.size:
            # From the minimum first: as floats, neighbouring integers past 2**53 would merge.
            array = array.astype(np.uint64) - array.min(axis=0).astype(np.uint64)
        if array.dtype.kind not in "biufO":
            raise TypeError
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise AnalysisError("The data must be a list or a table of real numbers.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise AnalysisError(
            f"The data must have shape (rows,) or (rows, columns), not empty; got {array.shape}."
        )
    matrix = array.reshape(len(array), -1)
    if not np.isfinite(matrix).all():
        row = np.isfinite(matrix).all(axis=1).argmin()
        raise AnalysisError(f"Row {row} holds NaN or infinity; every value must be finite.")
    return matrix


def checked_whole(name: str, value: int, most: float = np.inf) -> int:
    try:
        if 0 <= index(value) <= most:
            return index(value)
    except TypeError:
        pass
    span = "0 or more" if most == np.inf else f"from 0 to {most:,}"
    raise SettingsError(f"{name} must be a whole number, {span}; got {value!r}.")


def rescaled(values: Floats) -> Floats:
    """Each column times a power of two, so that no gap overflows and tiny gaps keep their digits.

    Only ratios of gaps decide a split, so no probability changes. (Beside a value past 4e307,
    gaps of 2e-323 or less can close.)
    """
    largest = np.maximum(values.max(axis=0), -values.min(axis=0))
    return np.ldexp(values, _TOP_EXPONENT - np.frexp(largest)[1])


def varying_columns(matrix: Floats) -> Floats:
    """The columns that a tree can split, or the first if there are none."""
    varies = matrix.min(axis=0) < matrix.max(axis=0)
    if varies.all():
        return matrix
    return matrix[:, varies] if varies.any() else matrix[:, :1]


@dataclass(frozen=True, eq=False)
class Line:
    """One column as its distinct values."""

    values: Floats  # Ascending, and rescaled.
    copies: Integers  # How many rows hold each.
    places: Integers  # Each row's position in `values`.

    @classmethod
    def of(cls, column: Floats) -> "Line":
        values, places, copies = np.unique(
            rescaled(column), return_inverse=True, return_counts=True
        )
        return cls(values, copies, places)
