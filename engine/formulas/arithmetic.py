"""Sums, products and powers, of numbers and of dates."""

import numpy as np

from engine.core.arrays import Floats
from engine.core.features import DAY
from engine.core.parallel import row_blocks
from engine.formulas.spelling import tidy_dates
from engine.formulas.values import Blank, Date, Kind, Number, Quoted, Value, read_dates

_CACHED_ROWS = 16_384
# By a float's exponent bits, the power of ten that makes its first 14 or 15 digits whole.
_DECIMALS = np.floor(15 - (np.arange(2048) - 1022) * np.log10(2)).astype(int).tolist()
_SCALES = np.array([float(10**k) if 0 <= k <= 22 else np.nan for k in _DECIMALS])


def calculate(sign: str, left: Value, right: Value) -> Value:
    if sign in "+-":
        kinds = _quantity(left), _quantity(right)
        if Kind.DATE in kinds or Kind.BLANK in kinds:
            return _with_dates(sign, left, right)
        second = right.numbers()
        return computed(_sum(left.numbers(), second if sign == "+" else -second))
    first, second = left.numbers(), right.numbers()
    if sign == "^":  # A blank to the power of 0 would be 1.
        return computed(np.where(np.isnan(first + second), np.nan, first**second))
    return computed(first * second if sign == "*" else first / second)


def computed(values: Floats) -> Number:
    """Takes over `values`. What has no result, such as a division by zero, is a blank."""
    values[np.isinf(values)] = np.nan
    return Number(values, is_rounded=True)


def _sum(first: Floats, second: Floats) -> Floats:
    """Without digits that neither term has, so that 100000.1 - 100000 is 0.1."""
    first, second = np.broadcast_arrays(first, second)
    total = first + second
    for rows in row_blocks(len(total), _CACHED_ROWS):
        larger = np.maximum(np.abs(first[rows]), np.abs(second[rows]))
        scales = _SCALES.take(larger.view(np.int64) >> 52, mode="clip")
        np.divide(np.rint(total[rows] * scales), scales, out=total[rows], where=scales > 0)
    return total


def _quantity(value: Value) -> Kind:
    if isinstance(value, Quoted) and not np.isnan(read_dates(value.words().texts)[0]):
        return Kind.DATE
    return value.quantity


def _with_dates(sign: str, left: Value, right: Value) -> Value:
    kinds = _quantity(left), _quantity(right)
    if Kind.BLANK in kinds:  # It could be a date or a number, and so could the result.
        for value, kind in zip((left, right), kinds, strict=True):
            value.dates() if kind is Kind.DATE else value.numbers()
        return Blank()
    if sign == "-" and (kinds[1] is Kind.DATE or isinstance(right, Quoted)):
        return computed(np.round(left.dates() - right.dates(), 6) / DAY)
    date, days = (left, right) if kinds[0] is Kind.DATE else (right, left)
    return Date(tidy_dates(date.dates() + days.numbers() * (DAY if sign == "+" else -DAY)))
