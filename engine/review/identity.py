"""What makes a row the same row in a re-sorted, re-saved or later file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Integers
from engine.data import arrow
from engine.data.features import Role
from engine.data.table import Column, Table

_INSPECTED_ROWS = 20_000
_LEAST_DISTINCT_SHARE = 0.9
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_VALUES_DIGITS = 16


@dataclass(frozen=True)
class Identity:
    """Chosen at the first verdict, and then fixed, so that changing a role loses nothing."""

    id_column: str | None
    value_columns: tuple[tuple[str, Role], ...]  # Compared by meaning, however they are spelled.
    text_columns: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, roles: Mapping[str, Role]) -> "Identity":
        columns = [
            column
            for column in table.columns
            if roles[column.name] is not Role.LABEL  # Labels get filled in later.
            and column.role is not Role.IGNORED
            and not (roles[column.name] is Role.ID and _is_row_number(column))
        ]
        ids = (c.name for c in columns if roles[c.name] is Role.ID and _is_distinct(c))
        id_column = next(ids, None)
        columns = [column for column in columns if column.name != id_column]
        values = {c.name: c.role for c in columns if c.role in (Role.NUMBER, Role.DATE)}
        texts = tuple(column.name for column in columns if column.name not in values)
        return cls(id_column, tuple(values.items()), texts)

    def keys(self, table: Table, rows: Integers) -> list[tuple[str, str]]:
        """Each row's ID, which may be empty, and a digest of its other cells."""
        present = set(table.names)
        ids = [""] * len(rows)
        if self.id_column in present:
            ids = _plain_ids(table.column(self.id_column).take(rows)).to_pylist()
        texts = [table.column(name).cells(rows) for name in self.text_columns if name in present]
        keys = []
        for row_id, values, *cells in zip(
            ids, self._hashed_values(table, rows), *texts, strict=True
        ):
            words = "\0".join(cell.strip().casefold() for cell in cells).encode()
            keys.append(
                (row_id, f"{values:016x}{hashlib.blake2b(words, digest_size=8).hexdigest()}")
            )
        return keys

    def candidates(self, table: Table, keys: set[tuple[str, str]]) -> Integers:
        """All rows that may have one of these IDs or digests, found without a loop over rows."""
        hashes = [int(digest[:_VALUES_DIGITS], 16) for row_id, digest in keys if not row_id]
        found = np.zeros(len(table), bool)
        if hashes:
            found = np.isin(self._hashed_values(table, slice(None)), np.array(hashes, np.uint64))
        if self.id_column in table.names:
            ids = _plain_ids(table.column(self.id_column).text)
            wanted = arrow.strings([row_id for row_id, _ in keys if row_id])
            found |= arrow.to_numpy(pc.is_in(ids, wanted).combine_chunks())
        return np.flatnonzero(found)

    def _hashed_values(self, table: Table, rows: Integers | slice) -> np.ndarray:
        mixed = np.zeros(len(table.source_rows[rows]), np.uint64)
        present = set(table.names)
        for name, role in self.value_columns:
            if name in present:
                values = table.column(name).values(role)[rows] + 0.0  # -0.0 becomes 0.0.
                mixed ^= np.where(np.isnan(values), np.nan, values).view(np.uint64)
                mixed *= _MIXER
                mixed ^= mixed >> np.uint64(29)
        return mixed


def _plain_ids(ids: pa.Array) -> pa.Array:
    """Spreadsheets drop an ID's leading zeros when they save it."""
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(ids), r"^0+(\d+)$", r"\1")


def _is_distinct(column: Column) -> bool:
    head = column.text[:_INSPECTED_ROWS]
    return pc.count_distinct(head).as_py() >= _LEAST_DISTINCT_SHARE * len(head)


def _is_row_number(column: Column) -> bool:
    """1, 2, 3 in file order starts again in the next file, so it identifies nothing."""
    head = column.text[:100].to_pylist()
    return any(head == [str(first + k) for k in range(len(head))] for first in (0, 1, 2))
