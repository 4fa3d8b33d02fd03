"""Rows that occur more than once. No detector finds them, because they look most normal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Integers
from engine.data.categories import find_categories
from engine.data.column import Column, Tick
from engine.data.features import Role
from engine.data.headers import names_an_earlier_result
from engine.data.table import Table
from engine.progress import SILENT, Progress
from engine.wording import counted


@dataclass(frozen=True, eq=False)
class Repeats:
    rows: Integers  # Each set of equal rows together, the sets in order of first appearance.
    set_count: int

    @property
    def summary(self) -> str:
        if not self.set_count:
            return "no repeated rows"
        return f"{counted(len(self.rows), 'repeated row')} in {counted(self.set_count, 'set')}"


def find_repeats(table: Table, names: Sequence[str] = (), progress: Progress = SILENT) -> Repeats:
    """Rows that agree in the named columns, or in all. 12.5 equals 12.50, and "Acme " "ACME".

    Rows that are blank in all those columns do not count.
    """
    names = names or [name for name in table.names if not names_an_earlier_result(name)]
    # Numbers first: they are ready, and tell most rows apart.
    columns = sorted(map(table.column, names), key=lambda column: not _has_values(column))
    rows: Integers = np.arange(len(table))
    sets, is_filled = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    for k, column in enumerate(columns):
        if not rows.size:
            break

        def tick(done: float = k / len(columns)) -> None:
            progress(done)

        tick()
        keys = _keys(column, rows, tick)
        is_filled |= ~np.isnan(keys)
        codes = np.unique(keys, return_inverse=True)[1]
        tick()
        if k:
            codes = np.unique(sets * (codes.max() + 1) + codes, return_inverse=True)[1]
        shared = np.bincount(codes)[codes] > 1
        rows, sets, is_filled = rows[shared], codes[shared], is_filled[shared]
    rows, sets = rows[is_filled], sets[is_filled]
    _, firsts, members = np.unique(sets, return_index=True, return_inverse=True)
    return Repeats(rows[np.argsort(firsts[members], kind="stable")], len(firsts))


def _has_values(column: Column) -> bool:
    """Whether its values say all that its cells do."""
    found = column.spelling.in_dates if column.role is Role.DATE else column.spelling.in_numbers
    is_lossless = not found.strays.count and len(found.affixes) <= 1
    return column.role in (Role.NUMBER, Role.DATE) and is_lossless


def _keys(column: Column, rows: Integers, tick: Tick) -> Floats:
    if _has_values(column):
        return column.values(column.role)[rows]
    if len(rows) > len(column) / 4:
        return column.levels(tick).codes[rows]
    return find_categories(pa.chunked_array([column.take(rows)]), tick).codes
