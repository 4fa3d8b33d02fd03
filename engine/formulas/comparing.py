"""Comparisons, and whether a value is among those of a list."""

import operator
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.cells import arrow
from engine.cells.arrow import Strings
from engine.core.arrays import Flags, Floats
from engine.formulas.columns import ColumnValue
from engine.formulas.nodes import Literal
from engine.formulas.values import (
    Kind,
    Quoted,
    Truth,
    Value,
    read_dates,
    read_numbers,
    value_of,
)
from engine.formulas.words import Words, keys_of, paired, taken, with_one_yes_and_no

COMPARISONS = {
    "=": (operator.eq, "equal"),
    "<>": (operator.ne, "not_equal"),
    "<": (operator.lt, "less"),
    "<=": (operator.le, "less_equal"),
    ">": (operator.gt, "greater"),
    ">=": (operator.ge, "greater_equal"),
}
# Computed numbers that are this close are equal, as 1.1 * 3 and 3.3 are.
_SHARE_OF_NOISE, _MOST_NOISE = 1e-13, 1e-4


def compare(sign: str, left: Value, right: Value) -> Truth:
    is_equality = sign in ("=", "<>")
    for subject, other in ((left, right), (right, left)) if is_equality else ():
        if isinstance(other.node, Literal):
            _refuse_mistyped_date(subject, other)
            truth = is_among(subject, [other.node])
            return truth if sign == "=" else ~truth
    kind = _shared_kind(left, right, is_equality)
    if kind is Kind.TEXT:
        return _compare_words(sign, left.words(), right.words())
    if kind is Kind.DATE:
        first, second = left.dates(), right.dates()
    else:
        first, second = _numbers(left, right), _numbers(right, left)
    if left.is_rounded or right.is_rounded:
        first = np.where(_are_close(first, second), second, first)
    return Truth.unless(np.isnan(first) | np.isnan(second), COMPARISONS[sign][0](first, second))


def is_among(subject: Value, choices: Sequence[Literal]) -> Truth:
    """The choice "" stands for a blank."""
    texts = [c for c in choices if c.digits or (isinstance(c.value, str) and c.value.strip())]
    numbers = [c for c in choices if not (c.digits or isinstance(c.value, str))]
    truths = []
    if numbers:
        truths.append(_among_numbers(subject, numbers))
    if texts:
        truths.append(_among_texts(subject, texts))
    holds, is_known = np.zeros(1, bool), np.zeros(1, bool)
    for truth in truths:
        holds, is_known = holds | truth.holds, is_known | truth.holds | truth.fails
    if len(texts) + len(numbers) < len(choices):
        return Truth.unless(np.zeros(1, bool), holds | subject.blanks())
    return Truth.unless(~is_known if choices else subject.blanks(), holds)


def _shared_kind(left: Value, right: Value, is_equality: bool) -> Kind:
    kinds = {left.kind, right.kind} - {Kind.BLANK}
    if not kinds or Kind.BLANK in (left.kind, right.kind):
        return (
            Kind.TEXT if kinds <= {Kind.TEXT} else Kind.DATE if Kind.DATE in kinds else Kind.NUMBER
        )
    if kinds == {Kind.TEXT}:
        # Codes are equal if their text is, as long ones have more digits than a number holds.
        kinds = {value.quantity for value in (left, right) if not isinstance(value, Quoted)}
        if is_equality or not kinds or not kinds <= {Kind.NUMBER, Kind.DATE}:
            return Kind.TEXT
    return Kind.DATE if Kind.DATE in kinds else Kind.NUMBER


def _numbers(value: Value, beside: Value) -> Floats:
    if isinstance(value, Quoted) and isinstance(beside, ColumnValue):
        read = beside.read_like_cells(value.words().texts)
        if not np.isnan(read[0]):
            return read
    return value.numbers()


def _are_close(first: Floats, second: Floats) -> Flags:
    return np.abs(first - second) <= np.minimum(np.abs(second) * _SHARE_OF_NOISE, _MOST_NOISE)


def _refuse_mistyped_date(subject: Value, other: Value) -> None:
    """A word may well be among dates, but no cell is sought with "2024-02-30"."""
    if subject.kind is Kind.DATE and isinstance(other, Quoted) and other.text[:1].isdigit():
        is_column = isinstance(subject, ColumnValue)
        if not is_column or np.isnan(_read_beside(subject, other.words().texts)[0]):
            other.dates()


def _read_beside(subject: Value, texts: Strings) -> Floats:
    if isinstance(subject, ColumnValue):
        return subject.read_like_cells(texts)
    return read_dates(texts) if subject.kind is Kind.DATE else read_numbers(texts)


def _among_numbers(subject: Value, choices: list[Literal]) -> Truth:
    if subject.quantity is Kind.DATE:
        raise value_of(choices[0]).mismatch(Kind.DATE)
    wanted = np.array([choice.value for choice in choices], float)
    if all(isinstance(choice.value, bool) for choice in choices):
        truth = subject.truth()
        holds = (truth.holds & (1 in wanted)) | (truth.fails & (0 in wanted))
        return Truth.unless(~(truth.holds | truth.fails), holds)
    values = subject.numbers()
    return Truth.unless(np.isnan(values), _is_in(values, wanted, subject.is_rounded))


def _among_texts(subject: Value, choices: list[Literal]) -> Truth:
    texts = arrow.strings([choice.digits or str(choice.value) for choice in choices])
    if subject.kind not in (Kind.NUMBER, Kind.DATE):
        return _among_words(subject, texts)
    values = subject.dates() if subject.kind is Kind.DATE else subject.numbers()
    wanted, unread = _read_beside(subject, texts), np.isnan(values)
    holds = _is_in(values, wanted[~np.isnan(wanted)], subject.is_rounded)
    if not isinstance(subject, ColumnValue):
        for k in np.flatnonzero(np.isnan(wanted))[:1]:
            mistyped = value_of(choices[k])
            mistyped.dates() if subject.kind is Kind.DATE else mistyped.numbers()
        return Truth.unless(unread, holds)
    # Cells that are no numbers or dates can still be found by their text.
    keys = keys_of(subject.column.take(np.flatnonzero(unread)))
    holds[unread] = arrow.to_numpy(pc.is_in(keys, keys_of(texts)))
    return Truth(holds, ~(holds | subject.blanks()))


def _among_words(subject: Value, texts: Strings) -> Truth:
    """A cell such as N/A is blank, but is found by whoever asks for that very text."""
    words = subject.words()
    keys, wanted = words.keys, keys_of(texts)
    if words.is_yes_or_no:
        keys, wanted = with_one_yes_and_no(keys), with_one_yes_and_no(wanted)
    found, blank = arrow.to_numpy(pc.is_in(keys, wanted)), words.blank_texts()
    if not isinstance(subject, ColumnValue):
        found = found & ~blank
    return Truth(words.spread(found), words.spread(~(found | blank)))


def _is_in(values: Floats, wanted: Floats, is_rounded: bool) -> Flags:
    if len(wanted) == 1 and not is_rounded:
        return values == wanted[0]
    if not is_rounded or not len(wanted):  # Adding 0 makes 0 of -0.
        return arrow.to_numpy(pc.is_in(*(arrow.from_numpy(x + 0.0) for x in (values, wanted))))
    wanted = np.unique(wanted)
    nearest = np.searchsorted(wanted[:-1] / 2 + wanted[1:] / 2, values)
    return _are_close(values, wanted[nearest])


def _compare_words(sign: str, left: Words, right: Words) -> Truth:
    keys: list[pa.Array] = [left.keys, right.keys]
    if left.is_yes_or_no and right.is_yes_or_no:
        keys = list(map(with_one_yes_and_no, keys))
    *positions, pair_of_row = paired(left, right)
    pairs = [taken(some, at) for some, at in zip(keys, positions, strict=True)]
    holds = arrow.to_numpy(pc.call_function(COMPARISONS[sign][1], pairs))
    return Truth.unless(left.blanks() | right.blanks(), holds[pair_of_row])
