"""Rows that occur more than once. No detector finds them, because they look most normal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.cells.categories import find_categories
from engine.cells.headers import names_an_earlier_result
from engine.core.arrays import Flags, Floats, Integers
from engine.core.features import Role
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress, stop_if_cancelled
from engine.core.wording import counted
from engine.table.column import Column
from engine.table.table import Table

_BLOCK_ROWS = 2**17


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
    # Numbers first: they are ready, and tell most rows apart before any text is compared.
    columns = sorted(map(table.column, names), key=lambda column: not _has_values(column))
    rows: Integers = np.arange(len(table))
    # 64 bits, so the chance of one false pair among ten million rows is 3 in a million.
    hashes, is_filled = np.zeros(len(rows), np.uint64), np.zeros(len(rows), bool)
    for k, column in enumerate(columns):
        progress(k / len(columns))
        keys = _keys(column, rows)
        for block in row_blocks(len(rows), _BLOCK_ROWS):
            is_filled[block] |= ~np.isnan(keys[block])
            _mix(hashes[block], keys[block])
        if k in (2, len(columns) - 1) or not _has_values(columns[k + 1]):
            shared = _is_shared(hashes)
            rows, hashes, is_filled = rows[shared], hashes[shared], is_filled[shared]
        if not rows.size:
            break
    rows, hashes = rows[is_filled], hashes[is_filled]
    _, firsts, members = np.unique(hashes, return_index=True, return_inverse=True)
    return Repeats(rows[np.argsort(firsts[members], kind="stable")], len(firsts))


def _mix(hashes: NDArray[np.uint64], keys: Floats) -> None:
    """In place, with the finaliser of SplitMix64."""
    hashes += np.where(np.isnan(keys), np.nan, keys + 0.0).view(np.uint64)  # One NaN, one zero.
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= np.uint64(factor)


def _is_shared(hashes: NDArray[np.uint64]) -> Flags:
    ascending = np.sort(hashes)
    repeated = ascending[1:][ascending[1:] == ascending[:-1]]
    shared = np.zeros(len(hashes), bool)
    for block in row_blocks(len(hashes), _BLOCK_ROWS) if repeated.size else ():
        stop_if_cancelled()
        order = np.argsort(hashes[block])  # Searching in order is far kinder to the cache.
        sought = hashes[block][order]
        shared[block][order] = repeated.take(repeated.searchsorted(sought), mode="clip") == sought
    return shared


def _has_values(column: Column) -> bool:
    """Whether its values say all that its cells do."""
    found = column.spelling.in_dates if column.role is Role.DATE else column.spelling.in_numbers
    is_lossless = not found.strays.count and len(found.affixes) <= 1
    return column.role in (Role.NUMBER, Role.DATE) and is_lossless


def _keys(column: Column, rows: Integers) -> Floats:
    if _has_values(column):
        return column.values(column.role)[rows]
    if len(rows) > len(column) / 4:
        return column.levels().codes[rows]
    return find_categories(pa.chunked_array([column.take(rows)])).codes
