"""Makes dates, and takes them apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.cells import arrow
from engine.core.features import DAY, Role
from engine.formulas.columns import ColumnValue
from engine.formulas.nodes import Literal
from engine.formulas.spelling import tidy_dates
from engine.formulas.values import Date, Kind, Number, Quoted, Value, read_dates


def date(*parts: Value) -> Value:
    if len(parts) == 3:
        return _from_parts(*parts)
    if len(parts) == 2:
        raise parts[1].node.error("A day is missing. Write date(year, month, day).")
    (value,) = parts
    if isinstance(value, ColumnValue):
        return Date(value.read(Role.DATE))
    if value.kind is not Kind.TEXT or isinstance(value, Quoted):
        return Date(value.dates())
    words = value.words()
    return Date(words.spread(read_dates(words.shown())))


def _from_parts(*parts: Value) -> Value:
    """As in a spreadsheet, month 13 is next January, and day 0 the last of the month before."""
    year, month, day = (np.floor(part.numbers()) for part in parts)
    months = (year - 1970) * 12 + month - 1
    is_known = np.abs(months) < 10**6
    first_days = np.where(is_known, months, 0).astype(np.int64).astype("M8[M]").astype("M8[D]")
    days = np.where(is_known, first_days.astype(np.int64), np.nan) + day - 1
    return Date(tidy_dates(days * DAY))


def without_time(value: Value) -> Value:
    return Date(np.floor(value.dates() / DAY) * DAY)


def part(kernel: str, value: Value) -> Value:
    seconds = tidy_dates(np.floor(value.dates()))
    blank = np.isnan(seconds)
    moments = arrow.from_numpy(np.where(blank, 0, seconds).astype(np.int64)).view(pa.timestamp("s"))
    return Number(np.where(blank, np.nan, arrow.to_numpy(pc.call_function(kernel, [moments]))))


def weekday(value: Value, numbering: Value | None = None) -> Value:
    chosen = 1.0
    if numbering is not None:
        if not isinstance(numbering.node, Literal) or numbering.node.value not in (1, 2):
            raise numbering.node.error("Write 1 to count from Sunday, or 2 to count from Monday.")
        chosen = float(numbering.node.value)
    days = np.floor(value.dates() / DAY) + (5 - chosen)  # 1970 began on a Thursday.
    return Number(days - np.floor(days / 7) * 7 + 1)
