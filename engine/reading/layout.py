"""Finds the header among a file's first rows, past any titles and above any units."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from engine.cells import arrow
from engine.cells.blanks import SPACES, is_blank, trimmed
from engine.core.arrays import Flags
from engine.core.errors import ReadError
from engine.core.wording import are_years, counted, listed, quoted
from engine.reading import limits
from engine.reading.source import Record, Source

_MOST_HEAD_CELLS = 50_000
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2}|[0-9]{4}-[0-9]{2}$"
    rf"|(?:[0-9]{{1,2}}[-. ]*)?{_MONTH}[- ][0-9]{{1,4}}\b)"
)
_NUMBER = (
    r"^(?:[-+−(]|\p{Sc}|[A-Z]{3} | )*[.,]?[0-9][0-9.,:'’\pZ]*(?:[eE][-+]?[0-9]+)?"
    r"(?:[-%)]|\p{Sc}|\pZ|\pZ\pL{1,3})*$|^(?i:[-+]?inf)$"
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\w\s?*]{1,2}|°.|[A-Z]{3}|\w{1,3}/\w{1,3}|units?|pcs|count|days|years|"
    r"[kmµ]?g|[kcmµn]?m[²³23]?|[mµn]?s|m?[lL]|h|min|[kMh]?(Wh?|Pa|Hz)|[VAKCF]|(?i:[dmy/.-]{8,10})"
)


class Kind(IntEnum):
    EMPTY = 0
    MISSING = 1  # Such as n/a.
    WORD = 2
    NUMBER = 3
    DATE = 4


@dataclass(frozen=True, eq=False)
class FileLayout:
    names: list[str]
    header: list[str]  # As the file has it. Empty if there is none.
    unnamed: list[int]  # The columns that had to be given a name.
    header_row: int  # 0 if there is none.
    first_row: int  # Where the table starts, with its header.
    first_data_row: int
    width: int  # With the empty fields that trailing delimiters make.
    kinds: list[Kind]  # What each named column mostly holds.
    fullness: NDArray[np.float64]  # The share of each named column's first cells that is filled.
    notes: list[str]


def find_layout(source: Source) -> FileLayout:
    records = source.head()
    limits.check_columns(max((len(record.cells) for record in records), default=0))
    if source.names is not None:
        body = _kinds(records, len(source.names))
        names, notes = _distinct_names(source.names)
        return FileLayout(
            names, [], _unnamed(source.names), 0, 1, 1, len(names), *_describe(body), notes
        )

    asked, noun = source.options.header_row, source.row_noun
    if asked and not any(row == asked and "".join(cells).strip() for row, cells in records):
        raise ReadError(f"There is no header on {noun} {asked}. Choose another header row.")
    skipped = [record for record in records if record.row < (asked or 0)]
    records = records[len(skipped) :]
    width = max(max(len(record.cells) for record in records), 1)
    records = records[: max(_MOST_HEAD_CELLS // width, 20)]
    kinds = _kinds(records, width)
    top = _Top(records, kinds)
    at = top.header() if asked is None else 0 if asked else None
    notes = []
    if at is None:
        first = start = top.first_data if asked is None else 0
        header: list[str] = []
        cells = [""] * max(
            Counter(len(r.cells) for r in records if r.cells).most_common(1) or [(1, 0)]
        )[0]
        if asked is None:
            notes.append(
                f"No header was found, so {noun} {records[first].row} is the first row of data and "
                "the columns are numbered. The import options can name a header row."
            )
    else:
        first, start = at, at + 1
        header = cells = records[at].cells
        if start < len(records) and top.continues_header(start, at):
            cells = _two_row_names(cells, records[start].cells, others_are_above=False)
            notes.append(f"Left out {_shown(records[start], noun)}: units, or more of the header.")
            start += 1
        elif at and asked is None and top.filled[at - 1] > 1:
            cells = _two_row_names(cells, records[at - 1].cells, others_are_above=True)
        if asked is None and top.is_data[at] and not (kinds[at] == Kind.WORD).sum() > 1:
            notes.append(f"The header is {_shown(records[at], noun)}, although it holds numbers.")

    titles = [record for record in skipped + records[:first] if "".join(record.cells).strip()]
    if titles:
        shown = listed([_shown(record, noun) for record in titles], 4)
        notes.insert(0, f"Left out {counted(len(titles), 'row')} above the table: {shown}.")
    names, renamed = _distinct_names(cells)
    body = kinds[start:, : len(names)]
    return FileLayout(
        names,
        header,
        _unnamed(cells),
        0 if at is None else records[at].row,
        records[first].row,
        records[start - 1].row + 1 if at is not None else records[first].row,
        max(len(names), _usual_width(records[start:])),
        *_describe(body),
        notes + renamed,
    )


class _Top:
    """The first rows, by the kinds of their cells."""

    def __init__(self, records: list[Record], kinds: NDArray[np.int8]) -> None:
        self._records, self._kinds = records, kinds
        self.filled = (kinds != Kind.EMPTY).sum(axis=1)
        rows = np.flatnonzero(self.filled)
        lower = kinds[rows[len(rows) // 2 :]]
        self._usual = float(np.median((lower != Kind.EMPTY).sum(axis=1))) if len(lower) else 0.0
        values, words = kinds >= Kind.NUMBER, kinds == Kind.WORD
        self._of_values: Flags = (lower >= Kind.NUMBER).sum(axis=0) > (lower == Kind.WORD).sum(
            axis=0
        )
        self._values = values[:, self._of_values].sum(axis=1)
        self._words = words[:, self._of_values].sum(axis=1)
        # A title has one cell, and a line such as "Year, 2025" two.
        self._is_title = (self.filled == 1) & (self._usual > 1) & (kinds[:, 0] != Kind.EMPTY)
        is_narrow = self._is_title | ((self.filled <= 2) & (self._usual > 2))
        self.is_data = (self._values > self._words) & (2 * self.filled > self._usual) & ~is_narrow
        self._start = self._after_preamble()
        data = np.flatnonzero(self.is_data[self._start :])
        self._has_data = bool(data.size)
        self.first_data = self._start + int(data[0]) if data.size else 0

    def header(self) -> int | None:
        end = self.first_data if self._has_data else min(self._start + 15, len(self._records))
        above = [k for k in range(self._start, end) if self.filled[k] and not self._is_title[k]]
        if not self._has_data:
            wide = (k for k in above if self.filled[k] >= self._usual)
            return next(wide, above[0] if above else int(np.argmax(self.filled > 0)))
        # Rows of data whose numbers are all missing can come between the header and the rest.
        above = [k for k in above if self._words[k] or not self._of_values.any()]
        if above and 2 * self.filled[above].max() >= self._usual:
            most = self.filled[above].max()
            fullest = [k for k in above if self.filled[k] == most]
            after_gap = [k for k in fullest if k and not self.filled[k - 1]]
            return after_gap[-1] if after_gap else fullest[0]
        if self._holds_names(self.first_data):
            return self.first_data
        return above[-1] if above and above[-1] == self.first_data - 1 else None

    def continues_header(self, row: int, header: int) -> bool:
        """Whether a row just below the header has units or names where numbers belong."""
        if self._values[row] or not self._words[row] or not self.is_data[row + 1 :].any():
            return False
        if self._records[row].cells == self._records[header].cells:
            return False  # Left out like any other repeat of the header.
        kinds = self._kinds[row]
        words = [self._records[row].cells[k].strip() for k in np.flatnonzero(kinds == Kind.WORD)]
        if all(map(_UNIT.fullmatch, words)) and (len(words) > 1 or self._usual <= 1):
            return True
        placed = np.flatnonzero((kinds == Kind.WORD) & self._of_values)
        words = [self._records[row].cells[k].strip() for k in placed]
        if len(placed) == (kinds == Kind.WORD).sum() and all(map(_UNIT.fullmatch, words)):
            return True
        return len(set(words)) >= 2 and 2 * len(words) > self._of_values.sum()

    def _after_preamble(self) -> int:
        """Past a few "name, value" lines, which a blank row parts from a header."""
        for k in range(1, min(len(self.filled) - 2, 30)):
            if self.filled[k - 1] > 2 or self.is_data[:k].sum() > 3:
                break
            is_header = self._words[k] and not self._values[k] and not self._is_title[k]
            if is_header and not self.filled[k - 1] and self.is_data[k + 1]:
                above = self._records[int(np.argmax(self.filled > 0))]
                return 0 if above.cells == self._records[k].cells else k
        return 0

    def _holds_names(self, row: int) -> bool:
        """Whether a row of numbers is a header all the same: years, months or 0, 1, 2."""
        kinds, below = self._kinds[row], self._kinds[row + 1 :][self.filled[row + 1 :] > 0]
        if not len(below):
            return False
        if self._words[row] or ((kinds == Kind.DATE) & (below != Kind.DATE).all(axis=0)).any():
            return True
        columns = np.flatnonzero(kinds == Kind.NUMBER)
        rows = [
            record.cells
            for record in self._records[row:]
            if len(record.cells) > columns.max(initial=0)
        ]
        own, *others = ([cells[k].strip() for k in columns] for cells in rows[:10])
        return _is_series(own) and sum(map(_is_series, others)) <= len(others) / 4 and bool(others)


def _is_series(cells: list[str]) -> bool:
    if not cells or not all(re.fullmatch("[0-9]{1,6}", cell) for cell in cells):
        return False
    numbers = np.array(list(map(int, cells)))
    steps = np.diff(numbers)
    if are_years(numbers):
        return bool((steps > 0).all() or (steps < 0).all())
    return (len(steps) >= 2 or cells == ["0", "1"]) and bool(steps.min() == steps.max() > 0)


def _kinds(records: list[Record], width: int) -> NDArray[np.int8]:
    cells = [cell for _, row in records for cell in row + [""] * (width - len(row))]
    text = trimmed(arrow.strings(cells))
    tests = (
        (arrow.lengths(text) == 0) | arrow.matches(text, r"^[-=_*+:]{4,}$"),
        is_blank(text),
        arrow.matches(text, _DATE),
        arrow.matches(text, _NUMBER),
    )
    kinds = np.select(tests, [Kind.EMPTY, Kind.MISSING, Kind.DATE, Kind.NUMBER], Kind.WORD)
    return kinds.astype(np.int8).reshape(len(records), width)


def _describe(body: NDArray[np.int8]) -> tuple[list[Kind], NDArray[np.float64]]:
    body = body[(body != Kind.EMPTY).any(axis=1)]
    choices = (Kind.WORD, Kind.NUMBER, Kind.DATE)
    commonest = np.argmax([(body == kind).sum(axis=0) for kind in choices], axis=0)
    fullness = (body != Kind.EMPTY).sum(axis=0) / max(len(body), 1)
    return [choices[k] for k in commonest], fullness


def _usual_width(records: list[Record]) -> int:
    """The number of fields that nearly all rows reach. One that has more is likely shifted."""
    widths = sorted(len(cells) for _, cells in records if "".join(cells).strip())
    return widths[len(widths) // 10] if widths else 0


def _unnamed(cells: list[str]) -> list[int]:
    return [k for k, cell in enumerate(cells) if not cell.strip(SPACES)]


def _two_row_names(cells: list[str], others: list[str], others_are_above: bool) -> list[str]:
    """A name that is missing or repeated draws on the header's other row: "Costs Q1"."""
    counts, names, spanning = Counter(map(str.strip, cells)), [], ""
    for cell, other in zip(map(str.strip, cells), others + [""] * len(cells), strict=False):
        spanning = other.strip() or spanning  # A merged cell is filled only at its left.
        pair = (spanning, cell) if others_are_above else (cell, other)
        names.append(" ".join(pair) if cell and counts[cell] > 1 else cell or other)
    return names


def _distinct_names(cells: list[str]) -> tuple[list[str], list[str]]:
    wanted = [re.sub(r"\s*[\r\n]\s*", " ", cell.strip(SPACES)) for cell in cells]
    taken, copies = set(wanted), Counter[str]()
    names, renamed = [], []
    for k, name in enumerate(wanted):
        stem = name or f"Column {k + 1}"
        copies[stem] += 1
        if copies[stem] > 1 or (not name and stem in taken):
            while (numbered := f"{stem} ({max(copies[stem], 2)})") in taken:
                copies[stem] += 1
            renamed += [quoted(numbered)] * bool(name)
            stem = numbered
        taken.add(stem)
        names.append(stem)
    return names, [f"Repeated column names were numbered: {listed(renamed)}."] * bool(renamed)


def _shown(record: Record, noun: str) -> str:
    words = ", ".join(filter(None, map(str.strip, record.cells[:50])))
    return f"{noun} {record.row} ({quoted(words)})"
