"""A first look at cells, which is enough to tell a header or a title from a row of data."""

import re
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from engine.cells import arrow
from engine.cells.annotations import without_annotations
from engine.cells.arrow import Strings
from engine.cells.blanks import is_blank, trimmed
from engine.reading.source import Record

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2}|[0-9]{4}-[0-9]{2}$|[0-9]{4}[年년] ?[0-9]"
    rf"|(?:[0-9]{{1,2}}[-. ]*)?{_MONTH}[- ][0-9]{{1,4}}\b)"
)
_NUMBER = (
    r"^(?:[-+−(]|\p{Sc}|[A-Z]{3} | )*[.,]?[0-9][0-9.,:'’\pZ]*(?:[eE][-+]?[0-9]+)?"
    r"(?:[-%)]|\p{Sc}|\pZ|\pZ\pL{1,3})*$|^(?i:[-+]?inf)$"
)


class Kind(IntEnum):
    EMPTY = 0
    MISSING = 1  # Such as n/a.
    WORD = 2
    NUMBER = 3
    DATE = 4


def shape(text: str) -> str:
    """The same for "Page 9" and "Page  10"."""
    return " ".join(re.sub("[0-9]+", "0", text).split())


def kinds_of(text: Strings) -> NDArray[np.int8]:
    text = trimmed(text)
    tests = (
        (arrow.lengths(text) == 0) | arrow.matches(text, r"^[-=_*+:]{4,}$"),
        is_blank(text),
        arrow.matches(text, _DATE),
        arrow.matches(without_annotations(text).text, _NUMBER),
    )
    kinds = np.select(tests, [Kind.EMPTY, Kind.MISSING, Kind.DATE, Kind.NUMBER], Kind.WORD)
    return kinds.astype(np.int8)


def kinds_in(records: list[Record], width: int) -> NDArray[np.int8]:
    """Shaped (records, width)."""
    cells = [cell for _, row in records for cell in row + [""] * (width - len(row))]
    return kinds_of(arrow.strings(cells)).reshape(len(records), width)
