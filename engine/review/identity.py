"""What makes a row the same row in a re-sorted, re-saved or later file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.cells import arrow
from engine.cells.blanks import BLANK_CATEGORIES
from engine.cells.categories import TRUTHS, level_keys
from engine.core.arrays import Flags, Floats, Integers, sample_rows
from engine.core.features import Role
from engine.table.column import Column
from engine.table.names import names_in
from engine.table.table import Table

_INSPECTED_ROWS = 20_000
_LEAST_DISTINCT_SHARE = 0.9
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_VALUES_DIGITS = 16
_ROUNDED_BITS = np.uint64(10)
_PLAIN_WORDS = dict.fromkeys(BLANK_CATEGORIES, "") | {word: str(t) for word, t in TRUTHS.items()}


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
            and not (Role.ID in (roles[column.name], column.role) and _is_row_number(column))
        ]
        ids = (c.name for c in columns if roles[c.name] is Role.ID and _is_distinct(c))
        id_column = next(ids, None)
        columns = [column for column in columns if column.name != id_column]
        values = {c.name: c.role for c in columns if c.role in (Role.NUMBER, Role.DATE)}
        texts = tuple(column.name for column in columns if column.name not in values)
        return cls(id_column, tuple(values.items()), texts)

    def keys(self, table: Table, rows: Integers) -> list[tuple[str, str]]:
        """Each row's ID, which may be empty, and a digest of its other cells."""
        own, ids = self._in(table), [""] * len(rows)
        if own.id_column:
            ids = _plain_ids(table.column(own.id_column).take(rows)).to_pylist()
        texts = [
            _without_zeros(level_keys(table.column(name).take(rows))).to_pylist()
            for name in own.text_columns
        ]
        keys = []
        for row_id, values, *cells in zip(
            ids, own._hashed_values(table, rows), *texts, strict=True
        ):
            words = "\0".join(_PLAIN_WORDS.get(cell, cell) for cell in cells).encode()
            keys.append(
                (row_id, f"{values:016x}{hashlib.blake2b(words, digest_size=8).hexdigest()}")
            )
        return keys

    def shares_id(self, table: Table, rows: Integers) -> Flags:
        """Whether another row has each row's ID, which then does not say which row it is."""
        if not (name := self._in(table).id_column):
            return np.zeros(len(rows), bool)
        column = table.column(name)
        ids = column.take(rows)
        counts = pc.value_counts(column.text.filter(pc.is_in(column.text, ids)))
        repeated = arrow.where(counts.field("values"), arrow.to_numpy(counts.field("counts")) > 1)
        return arrow.to_numpy(pc.is_in(ids, repeated))

    def candidates(self, table: Table, keys: set[tuple[str, str]]) -> Integers:
        """All rows that may have one of these IDs or digests, found without a loop over rows."""
        hashes = [int(digest[:_VALUES_DIGITS], 16) for row_id, digest in keys if not row_id]
        own, found = self._in(table), np.zeros(len(table), bool)
        if hashes:
            found = np.isin(own._hashed_values(table, slice(None)), np.array(hashes, np.uint64))
        if own.id_column:
            ids = _plain_ids(table.column(own.id_column).text)
            wanted = arrow.strings([row_id for row_id, _ in keys if row_id])
            found |= arrow.to_numpy(pc.is_in(ids, wanted).combine_chunks())
        return np.flatnonzero(found)

    def _in(self, table: Table) -> "Identity":
        """Under this table's names for the columns."""
        names = [*filter(None, [self.id_column]), *dict(self.value_columns), *self.text_columns]
        own = names_in(table, names)
        texts = [own[name] for name in self.text_columns if name in own]
        if len(own) < len(names):  # What is left of them might not tell the rows apart.
            texts += sorted(set(table.names).difference(own.values()))
        values = tuple((own[name], role) for name, role in self.value_columns if name in own)
        return Identity(own.get(self.id_column or ""), values, tuple(texts))

    def _hashed_values(self, table: Table, rows: Integers | slice) -> np.ndarray:
        mixed = np.zeros(len(table.source_rows[rows]), np.uint64)
        for name, role in self.value_columns:
            mixed ^= _rounded_bits(table.column(name).values(role)[rows])
            mixed *= _MIXER
            mixed ^= mixed >> np.uint64(29)
        return mixed


def _rounded_bits(values: Floats) -> np.ndarray:
    """Fractions keep about 12 digits, as a spreadsheet or a percent sign changes their last."""
    values = np.where(np.isnan(values), np.nan, values + 0.0)  # One NaN, and one zero.
    bits = values.view(np.uint64)
    rounded = (bits + (np.uint64(1) << _ROUNDED_BITS - np.uint64(1))) >> _ROUNDED_BITS
    return np.where(values == np.floor(values), bits, rounded << _ROUNDED_BITS)


def _plain_ids(ids: pa.Array) -> pa.Array:
    return _without_zeros(pc.utf8_trim_whitespace(ids))


def _without_zeros(cells: pa.Array) -> pa.Array:
    """Spreadsheets drop a code's leading zeros when they save it, and scripts add ".0"."""
    return pc.replace_substring_regex(cells, r"^0*(\d+)(\.0)?$", r"\1")


def _is_distinct(column: Column) -> bool:
    head = column.text[:_INSPECTED_ROWS]
    return pc.count_distinct(head).as_py() >= _LEAST_DISTINCT_SHARE * len(head)


def _is_row_number(column: Column) -> bool:
    """1, 2, 3 starts again in the next file, even if this one was sorted or lost some rows."""
    cells = column.take(sample_rows(len(column), _INSPECTED_ROWS))
    is_plain = arrow.matches(cells, "^(0|[1-9][0-9]{0,9})$")
    if is_plain.mean() < _LEAST_DISTINCT_SHARE:
        return False
    numbers = arrow.to_numpy(arrow.where(cells, is_plain).cast(pa.int64()))
    # In a sample the lowest number is some way above the column's own.
    starts_low = numbers.min() <= 2 + 10 * (len(column) - 1) // _INSPECTED_ROWS
    return bool(starts_low and np.median(numbers) <= len(column) + 1)
