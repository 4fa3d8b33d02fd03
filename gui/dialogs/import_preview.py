"""The first rows of a file, as the import options make of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor

from engine.cells.options import ImportOptions
from engine.core.features import Role
from engine.core.progress import Progress
from engine.reading.files import Preview, preview_file
from engine.table.column import Column
from gui.widgets.controls import tooltip
from gui.widgets.models import NO_PARENT, Index
from gui.widgets.painting import LEFT, RIGHT
from gui.widgets.theme import colours

_ROWS, _COLUMNS, _CHARACTERS = 100, 100, 200
_MOST_DECIMALS = 8


@dataclass(frozen=True)
class ShownColumn:
    heading: str
    written: list[str]
    understood: list[str]  # Empty where a number or a date is blank.
    is_number: bool = False
    why: str = ""


@dataclass(frozen=True)
class Sheet:
    lines: list[int] = field(default_factory=list)
    columns: list[ShownColumn] = field(default_factory=list)


def read_preview(path: Path, options: ImportOptions, progress: Progress) -> tuple[Preview, Sheet]:
    """If the file gives no table, the sheet holds its first rows as they are."""
    preview = preview_file(path, options, progress)
    if (table := preview.table) is not None:
        columns = [_shown(column) for column in table.columns[:_COLUMNS]]
        return preview, Sheet(table.source_rows[:_ROWS].tolist(), columns)
    records, columns = preview.head[:_ROWS], []
    for k in range(min(max((len(cells) for _, cells in records), default=0), _COLUMNS)):
        cells = ["".join(record.cells[k : k + 1]) for record in records]
        columns.append(ShownColumn(f"Field {k + 1}", cells, cells))
    return preview, Sheet([record.row for record in records], columns)


def _shown(column: Column) -> ShownColumn:
    role = column.role
    written = understood = column.cells(np.arange(min(len(column), _ROWS)))
    if role in (Role.NUMBER, Role.DATE):
        values = column.values(role)[:_ROWS].tolist()
        spell = _number_speller(values) if role is Role.NUMBER else _date
        understood = ["" if math.isnan(value) else spell(value) for value in values]
    return ShownColumn(
        f"{column.name}\n{role}", written, understood, role is Role.NUMBER, column.why
    )


def _number_speller(values: list[float]) -> Callable[[float], str]:
    """Decimals that line up, and no thousands mark that could be taken for a decimal one."""
    texts = [f"{value:.15g}" for value in values]
    decimals = max((len(text.partition(".")[2]) for text in texts), default=0)
    is_ragged = decimals > _MOST_DECIMALS or any("e" in text for text in texts)
    return ("{:.15g}" if is_ragged else f"{{:.{decimals}f}}").format


def _date(seconds: float) -> str:
    """With the month's name, so that the order is plain to see."""
    try:
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(seconds))
    except OverflowError:
        return ""
    return f"{moment.day} {moment:%b %Y %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")


class PreviewModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sheet, self._as_written = Sheet(), False

    def show_sheet(self, sheet: Sheet, as_written: bool) -> None:
        self.beginResetModel()
        self.sheet, self._as_written = sheet, as_written
        self.endResetModel()

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.sheet.lines)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.sheet.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            is_shown = role == Qt.ItemDataRole.DisplayRole and section < len(self.sheet.lines)
            return str(self.sheet.lines[section]) if is_shown else None
        if section >= len(self.sheet.columns):
            return None
        column = self.sheet.columns[section]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _alignment(column)
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(f"{column.heading}: {column.why}" if column.why else "")
        return column.heading if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        column = self.sheet.columns[index.column()]
        written, understood = column.written[index.row()], column.understood[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            text = written if self._as_written else understood or "blank" * bool(written.strip())
            return text[:_CHARACTERS].replace("\n", " ")
        if role == Qt.ItemDataRole.ForegroundRole and not understood:
            return QColor(colours().warning)
        if role == Qt.ItemDataRole.ToolTipRole and written != understood:
            return tooltip(f"Written as {written}")
        return _alignment(column) if role == Qt.ItemDataRole.TextAlignmentRole else None


def _alignment(column: ShownColumn) -> Qt.AlignmentFlag:
    return RIGHT if column.is_number else LEFT
