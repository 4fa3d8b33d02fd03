"""Excel workbooks, with each cell as text."""

import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from engine.cells import arrow
from engine.cells.headers import RESULT_COLUMNS
from engine.cells.options import ImportOptions
from engine.core.errors import ReadError
from engine.core.libraries import load_library
from engine.core.parallel import call_in_process
from engine.core.progress import Progress
from engine.core.wording import listed, quoted
from engine.reading import limits
from engine.reading.source import HEAD_ROWS, Block, Record, Source

_BLOCK_CELLS = 50_000
# calamine loads a sheet in one call, so a large one loads in a process that a cancel can end.
_MOST_BYTES_IN_PROCESS = 8 * 10**6
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    EOFError,
    NotImplementedError,
    UnicodeError,
)
_FORMAT_ROWS = 500
_ZERO_PADDING = re.compile(r"0[0\\ -]*0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>')


@dataclass(frozen=True)
class _Sheet:
    name: str
    all_names: tuple[str, ...]
    other_visible: list[str]
    blocks: list[Block]
    real_numbers: frozenset[int]


class Workbook(Source):
    def __init__(
        self, path: Path, options: ImportOptions, earlier: ImportOptions, progress: Progress
    ) -> None:
        if _unpacked_size(path) > _MOST_BYTES_IN_PROCESS:
            sheet = call_in_process(_load, path, options.sheet, earlier.sheet, progress=progress)
        else:
            sheet = _load(progress, path, options.sheet, earlier.sheet)
        super().__init__(
            replace(options, encoding=None, delimiter=None, sheet=sheet.name),
            sheets=sheet.all_names,
            real_numbers=sheet.real_numbers,
        )
        self._blocks = sheet.blocks
        if sheet.other_visible and options.sheet is None:
            others = listed([quoted(name) for name in sheet.other_visible])
            self.notes.append(
                f"The sheet {quoted(sheet.name)} was read, and not {others}. The import options "
                "choose the sheet."
            )

    def head(self) -> list[Record]:
        records = (block.record(k) for block in self._blocks for k in range(len(block)))
        return list(islice(records, HEAD_ROWS + (self.options.header_row or 0)))

    def blocks(self, first_row: int, width: int, header_width: int) -> Iterator[Block]:
        return (block.only(block.rows >= first_row) for block in self._blocks)

    def size(self, first: Block) -> tuple[int, int]:
        return 0, 0  # Checked before it was loaded.


def sheet_names(path: Path) -> tuple[str, ...]:
    """Empty if the file is no workbook."""
    try:
        if not path.is_file():
            return ()
        _unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            return _worksheets(book)
    except (CalamineError, ReadError, OSError):
        return ()


def _worksheets(book: CalamineWorkbook, visible_only: bool = False) -> tuple[str, ...]:
    return tuple(
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.visible == SheetVisibleEnum.Visible or not visible_only)
    )


def _is_zip(path: Path) -> bool:
    """`zipfile.is_zipfile` says yes to an xls file, for the zipped theme near its end."""
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _unpacked_size(path: Path) -> int:
    size = path.stat().st_size
    if _is_zip(path):
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        except _DAMAGE as error:
            raise _damaged(error) from None
    if size > limits.MOST_UNPACKED_WORKBOOK_BYTES:
        raise ReadError(
            f"It unpacks to {size / 1e9:.1f} GB, and the limit for a workbook is "
            f"{limits.MOST_UNPACKED_WORKBOOK_BYTES / 1e9:g} GB. Save the sheet as CSV."
        )
    return size


def _damaged(error: BaseException) -> ReadError:
    return ReadError(f"It is damaged, or is not an Excel workbook ({quoted(str(error), 80)}).")


def _load(progress: Progress, path: Path, asked: str | None, earlier: str | None) -> _Sheet:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names, visible = _worksheets(book), _worksheets(book, visible_only=True)
            if asked is None and earlier in names:
                asked = earlier
            if asked is not None and asked not in names:
                have = listed([quoted(name) for name in names], 10)
                raise ReadError(f"It has no sheet {quoted(asked)}, only {have}.")
            sheet = _first_table(book, path, (visible or names) if asked is None else (asked,))
        blocks, real_numbers = _spell(sheet, _zero_paddings(path, sheet.name), progress)
    except PasswordError:
        raise ReadError("It is protected by a password. Save a copy without one.") from None
    except BaseException as error:
        # A panic in calamine arrives as a class that cannot be imported.
        if isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException":
            raise _damaged(error) from None
        raise
    return _Sheet(sheet.name, names, [n for n in visible if n != sheet.name], blocks, real_numbers)


def _first_table(book: CalamineWorkbook, path: Path, names: tuple[str, ...]) -> CalamineSheet:
    """The first sheet that is more than a cover page, or else the fullest."""
    small = []
    for name in names:
        _check_extent(path, name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        is_export = sheet.height < 8 and RESULT_COLUMNS[1] in (sheet.to_python() or [[]])[0]
        if (sheet.height >= 8 and sheet.width >= 2) or is_export:  # However short, not its summary.
            return sheet
        small.append(sheet)
    fullest = max(small, key=lambda sheet: sheet.height * sheet.width, default=None)
    if fullest is None or fullest.start is None:
        raise ReadError(
            f"The sheet {quoted(names[0])} is empty." if len(names) == 1 else "It is empty."
        )
    return fullest


def _check_extent(path: Path, name: str) -> None:
    """calamine fills the whole rectangle in memory, even for one cell in a far corner."""
    if not _is_zip(path):
        return  # An xls sheet is small.
    with zipfile.ZipFile(path) as archive:
        member = _sheet_member(archive, name)
        if member is None:
            return
        with archive.open(member) as file:
            data = file.read(4096)
            stated = re.search(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"', data)
            if stated and _column_number(stated[1]) * int(stated[2]) <= limits.MOST_SHEET_CELLS:
                return
            # The stated range includes cells that are only formatted.
            height = width = 0
            while data:
                if cells := _FILLED_CELL.findall(data):
                    height = max(height, int(cells[-1][1]))
                    width = max(width, *map(_column_number, {column for column, _ in cells}))
                if height * width > limits.MOST_SHEET_CELLS:
                    raise ReadError(
                        f"The sheet {quoted(name)} reaches row {height:,} and column {width:,}, "
                        f"and the limit is {limits.MOST_SHEET_CELLS:,} cells. Delete any stray "
                        "cells far from the table."
                    )
                more = file.read(2**20)
                data = more and data[-200:] + more


def _sheet_member(archive: zipfile.ZipFile, name: str) -> str | None:
    members = archive.namelist()
    parts = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not all(part in members for part in parts):
        return None
    book, links = (ElementTree.fromstring(archive.read(part)) for part in parts)
    sheets = (sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    ids = {value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")}
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    paths = ("xl/" + target.removeprefix("/xl/") for target in targets)
    return next((path for path in paths if path in members), None)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _zero_paddings(path: Path, name: str) -> dict[int, str]:
    """The columns that show 27 as 0027, with their formats. calamine does not give formats."""
    if not _is_zip(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    codes = re.findall(r'formatCode="([^"]*)"', styles.decode(errors="replace"))
    if not any(map(_ZERO_PADDING.fullmatch, codes)):
        return {}
    load_library("openpyxl")
    import openpyxl

    formats: dict[int, Counter[str]] = {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for row in book[name].iter_rows(max_row=_FORMAT_ROWS):
            for cell in row:
                if isinstance(cell.value, int | float):
                    formats.setdefault(cell.column - 1, Counter())[cell.number_format] += 1
    usual = {k: counts.most_common(1)[0][0] for k, counts in formats.items()}
    return {k: code.replace("\\", "") for k, code in usual.items() if _ZERO_PADDING.fullmatch(code)}


def _spell(
    sheet: CalamineSheet, paddings: dict[int, str], progress: Progress
) -> tuple[list[Block], frozenset[int]]:
    top, left = sheet.start or (0, 0)
    # The rows come from the top of the sheet, but the cells from the first filled column.
    rows = islice(sheet.iter_rows(preserve_errors=True), top, None)
    blocks, real_numbers, done = [], set(), 0
    while some := list(islice(rows, max(_BLOCK_CELLS // sheet.width, 1))):
        columns = []
        for k, values in enumerate(zip(*some, strict=True)):
            cells = [value if type(value) is str else _as_text(value) for value in values]
            if code := paddings.get(left + k):
                pairs = zip(values, cells, strict=True)
                cells = [
                    cell if type(value) is str else _padded(cell, code) for value, cell in pairs
                ]
            if any(type(value) is float and not value.is_integer() for value in values):
                real_numbers.add(k)
            columns.append(arrow.strings(cells))
        numbers = top + done + 1 + np.arange(len(some))
        done += len(some)
        blocks.append(Block(columns, numbers, np.zeros(len(some), bool), done / sheet.height))
        progress(done / sheet.height)
    return blocks, frozenset(real_numbers)


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime | time):
        return str(value).removesuffix("000") if value.microsecond else str(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.value if isinstance(value, CellError) else str(value)


def _padded(digits: str, code: str) -> str:
    if not digits.isdigit() or len(digits) > code.count("0"):
        return digits
    return code.replace("0", "{}").format(*digits.zfill(code.count("0")))
