"""A sheet's values with their types and number formats, in a workbook of its own."""

import io
import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import openpyxl
import xlsxwriter
from python_calamine import CellError

from engine.cells import arrow
from engine.cells.categories import parse_truths
from engine.cells.clocks import parse_clocks
from engine.cells.numbers import parse_numbers
from engine.core.drafts import scratch_folder
from engine.core.errors import WriteError
from engine.core.parallel import call_in_process
from engine.core.progress import Progress
from engine.core.wording import quoted
from engine.export.cleaned.edits import ColumnEdits, Edits
from engine.export.xlsx_writer import MOST_CHARACTERS, Exact, write_text
from engine.formulas.values import read_dates
from engine.reading.sheet_cells import as_cells
from engine.reading.sheet_xml import zero_paddings
from engine.reading.workbook import sheet_values
from engine.table.places import Origin

_MOST_CELLS_IN_PROCESS = 200_000  # calamine loads a sheet in one call, which no cancel stops.
_SURVEYED_ROWS = 500
_EXACT_DIGITS = 15
_DAY_ZERO, _FALSE_LEAP_DAY = datetime(1899, 12, 30), datetime(1900, 3, 1)
_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_KINDS = {int: float, datetime: date}


def write_workbook(origin: Origin, edits: Edits, file: BinaryIO, progress: Progress) -> Edits:
    with scratch_folder() as scratch:
        work = origin.path, origin.options.sheet or "", edits, scratch
        if len(edits.lines) * len(origin.names) > _MOST_CELLS_IN_PROCESS:
            data, made = call_in_process(_copy, *work, progress=progress)
        else:
            data, made = _copy(progress, *work)
    file.write(data)
    return made


def _copy(
    progress: Progress, path: Path, name: str, edits: Edits, scratch: str
) -> tuple[bytes, Edits]:
    columns, numbered = sheet_values(path, name)
    top = list(islice(numbered, _SURVEYED_ROWS))
    paddings, made = zero_paddings(path, name), []
    new: dict[int, dict[int, Any]] = defaultdict(dict)
    for cells in edits.columns:
        own = [row[cells.position] for line, row in top if line >= edits.lines[0]]
        padding = paddings.get(columns[cells.position])
        values = dict(zip(cells.lines.tolist(), _typed(cells, own, bool(padding)), strict=True))
        made.append(cells.with_new(arrow.strings(as_cells(list(values.values()), padding))))
        for line in made[-1].lines.tolist():
            new[line][cells.position] = values[line]

    data, dropped, gone = io.BytesIO(), set(edits.drops.lines.tolist()), 0
    options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
    book = xlsxwriter.Workbook(data, options)
    sheet = _Sheet(book, name, _number_formats(path, name))
    try:
        sheet.fit(columns, [row for line, row in top if line >= edits.lines[0] - 1])
        for line, row in chain(top, numbered):
            progress(min(line / edits.lines[-1], 1))
            if line in dropped:
                gone += 1
                continue
            changed = new.get(line, {})
            for k, (column, value) in enumerate(zip(columns, row, strict=True)):
                sheet.write(line - 1 - gone, column, changed.get(k, value))
        book.close()
    finally:
        sheet.release()
    return data.getvalue(), replace(edits, columns=tuple(made))


def _kind(value: object) -> type:
    return _KINDS.get(type(value), type(value))


def _typed(cells: ColumnEdits, neighbours: list[Any], is_padded: bool) -> list[Any]:
    """Each has the type that is usual in its column if it can, and otherwise is text."""
    texts, values = cells.new, cells.new.to_pylist()
    for line, text in zip(cells.lines, values, strict=True):
        if len(text) > MOST_CHARACTERS:
            raise WriteError(
                f"The new cell of {quoted(cells.name)} on row {line:,} has {len(text):,} "
                f"characters, and a sheet's cell holds at most {MOST_CHARACTERS:,}."
            )
    # Words among numbers, however many, are ways of saying "missing".
    words = len({value for value in neighbours if isinstance(value, str) and value})
    kinds = Counter(_kind(value) for value in neighbours if not isinstance(value, str | CellError))
    kind, count = (kinds.most_common(1) or [(float, 0)])[0]
    if words > count:
        return values
    make: Any
    if kind is float:
        parsed = parse_numbers(texts, lambda: ".", lambda: "", insist=True)
        is_code = arrow.matches(texts, rf"^\D*[0-9]{{{_EXACT_DIGITS + 1}}}")
        is_code |= arrow.matches(texts, "^0[0-9]") & (not is_padded)
        is_code |= arrow.matches(texts, "^ *[<>≤≥~≈]")  # A bound says more than its number.
        numbers, make = np.where(is_code, np.nan, parsed.values), float
    elif kind is bool:
        numbers, make = parse_truths(texts).values, bool
    elif kind is date:
        numbers, make = read_dates(texts), _moment
    else:
        numbers, make = parse_clocks(texts), _time_of_day if kind is time else _length
    for k in np.flatnonzero(np.isfinite(numbers)).tolist():
        with suppress(OverflowError, ValueError):
            values[k] = make(numbers[k])
    return values


def _moment(seconds: float) -> date:
    moment = datetime(1970, 1, 1) + timedelta(milliseconds=round(seconds * 1000))
    if moment < _FALSE_LEAP_DAY:
        raise ValueError("A sheet has no such date.")
    return moment.date() if moment.time() == time() else moment


def _length(hours: float) -> timedelta:
    return timedelta(milliseconds=round(hours * 3_600_000))


def _time_of_day(hours: float) -> time | timedelta:
    return (_DAY_ZERO + _length(hours)).time() if 0 <= hours < 24 else _length(hours)


def _number_formats(path: Path, name: str) -> dict[tuple[int, type], str]:
    """The usual one for each column and kind of value. calamine does not give formats."""
    found: dict[tuple[int, type], Counter[str]] = defaultdict(Counter)
    for cell in _first_cells(path, name):
        if not isinstance(cell.value, str | None):
            found[cell.column - 1, _kind(cell.value)][cell.number_format] += 1
    return {key: counts.most_common(1)[0][0] for key, counts in found.items()}


def _first_cells(path: Path, name: str) -> list[Any]:
    """None where openpyxl cannot read what calamine can, such as an xls file."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"), suppress(Exception):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        return [cell for row in book[name].iter_rows(max_row=_SURVEYED_ROWS) for cell in row]
    return []


class _Sheet:
    def __init__(self, book: Any, name: str, formats: dict[tuple[int, type], str]) -> None:
        is_fit = len(name) <= 31 and not set(name) & set("[]:*?/\\") and name == name.strip("'")
        self._sheet, self._formats = book.add_worksheet(name if is_fit else None), formats
        self._style = cache(lambda code: book.add_format({"num_format": code}))

    def fit(self, columns: list[int], rows: list[list[Any]]) -> None:
        """A number or a date that is too wide for its column shows as ###."""
        for column, values in zip(columns, zip(*rows[:50], strict=True), strict=False):
            widest = max(len(str(value)) for value in values)
            self._sheet.set_column(column, column, min(max(widest + 4, 12), 40))

    def write(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, str):
            write_text(self._sheet, row, column, value, None)
        elif isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif isinstance(value, CellError):  # XlsxWriter writes an error only as a formula's value.
            self._sheet.write_formula(row, column, f"={value.value}", None, value.value)
        else:
            code = self._formats.get((column, _kind(value))) or _FORMATS.get(type(value))
            style = self._style(code) if code else None
            self._sheet.write_number(row, column, Exact(_serial(value)), style)

    def release(self) -> None:
        with suppress(OSError):
            self._sheet._opt_close()  # Its scratch file, which Windows cannot remove while open.


def _serial(value: Any) -> float:
    """Dates and times are days since the end of 1899, which count a 29 February 1900."""
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value) - _DAY_ZERO
    elif isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        value = moment - _DAY_ZERO - timedelta(days=moment < _FALSE_LEAP_DAY)
    return value / timedelta(days=1) if isinstance(value, timedelta) else value
