"""Functions that give one of their values: if, ifblank, min and max."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa

from engine.core.arrays import Flags
from engine.formulas.values import (
    Blank,
    Condition,
    Date,
    Kind,
    Number,
    Quoted,
    Text,
    Truth,
    Value,
    read_dates,
)
from engine.formulas.words import Words, check_total


def either(condition: Value, then: Value, otherwise: Value | None = None) -> Value:
    truth = condition.truth()
    return _chosen([truth.holds, truth.fails], [then, otherwise or Blank()])


def if_blank(value: Value, instead: Value) -> Value:
    blank = value.blanks()
    return _chosen([~blank, blank], [value, instead])


def extreme(pick: np.ufunc, *values: Value) -> Value:
    if any(value.quantity is Kind.DATE for value in values):
        return Date(reduce(pick, (value.dates() for value in values)))
    if any(value.quantity is Kind.BLANK for value in values):
        return Blank()
    numbers = reduce(pick, (value.numbers() for value in values))
    return Number(numbers, any(value.is_rounded for value in values))


def _chosen(cases: Sequence[Flags], values: Sequence[Value]) -> Value:
    """A row of neither case is blank. Values of different kinds give text."""
    filled = [value for value in values if value.kind is not Kind.BLANK]
    kinds = {value.kind for value in filled}
    if kinds == {Kind.TRUTH}:
        truths = [value.truth() for value in values]
        holds = np.select(cases, [truth.holds for truth in truths], False)
        return Condition(Truth(holds, np.select(cases, [truth.fails for truth in truths], False)))
    if Kind.DATE in kinds and all(map(_passes_for_date, filled)):
        return Date(np.select(cases, [value.dates() for value in values], np.nan))
    if Kind.NUMBER in kinds and all(v.quantity in (Kind.NUMBER, Kind.TRUTH) for v in filled):
        numbers = np.select(cases, [value.numbers() for value in values], np.nan)
        return Number(numbers, any(value.is_rounded for value in values))

    each = [value.words() for value in (*values, Blank())]
    check_total(np.array([words.texts.nbytes for words in each]))
    starts = np.cumsum([0, *(len(words.texts) for words in each[:-1])])
    *codes, neither = (words.codes + start for words, start in zip(each, starts, strict=True))
    text = Text(
        Words(
            pa.concat_arrays([words.texts for words in each]),
            np.select(cases, codes, neither[0]),
            np.concatenate([words.missing for words in each]),
        )
    )
    return text if kinds else Blank(text.words())


def _passes_for_date(value: Value) -> bool:
    if isinstance(value, Quoted):
        return not np.isnan(read_dates(value.words().texts)[0])
    return value.quantity is Kind.DATE
