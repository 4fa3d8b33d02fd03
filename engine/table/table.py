"""A file's cells, column by column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.cells import arrow
from engine.cells.arrow import RowPicker, Strings
from engine.cells.options import ImportOptions
from engine.cells.tally import quoted
from engine.core.arrays import Flags, Integers
from engine.core.errors import SettingsError
from engine.core.parallel import map_threads
from engine.core.progress import SILENT, Progress, stop_if_cancelled
from engine.core.wording import listed
from engine.table.column import Column


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    columns: tuple[Column, ...]
    source_rows: Integers  # The line, or the sheet row, where each row starts.
    chunk_starts: Integers  # The first row of each chunk. All columns are chunked alike.
    asked: ImportOptions  # These open the same file again, and suit next week's too.
    options: ImportOptions  # As resolved. None where the file does not say, or columns differ.
    decimal_mark: str = "."  # The one to write numbers with beside these cells.
    row_noun: str = "line"  # What `source_rows` counts.
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.source_rows)

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str) -> Column:
        if name in self._by_name:
            return self._by_name[name]
        lowered = {other.lower(): other for other in self._by_name}
        near = [quoted(lowered[other]) for other in get_close_matches(name.lower(), lowered)]
        have = listed([quoted(other) for other in self._by_name], 8)
        advice = f"Did you mean {' or '.join(near)}?" if near else f"It has {have}."
        raise SettingsError(f"{self.path.name} has no column {quoted(name)}. {advice}")

    def take(self, rows: Integers, columns: Sequence[Column] | None = None) -> list[Strings]:
        """These rows of each column."""
        pick = RowPicker(self.chunk_starts, rows)
        return [pick(column.text) for column in (self.columns if columns is None else columns)]

    def subset(self, rows: Integers) -> "Table":
        """A copy of some rows, which lets the rest of a batch be freed."""
        return self._with_cells([[text] for text in self.take(rows)], self.source_rows[rows])

    def _with_cells(self, chunks: list[list[Strings]], source_rows: Integers) -> "Table":
        starts = np.cumsum([0, *map(len, chunks[0][:-1])])
        columns = tuple(
            Column(c.name, pa.chunked_array(text), source_rows, starts, c.spelling, c.stored_type)
            for c, text in zip(self.columns, chunks, strict=True)
        )
        return replace(self, columns=columns, source_rows=source_rows, chunk_starts=starts)

    def rows_containing(self, text: str, progress: Progress = SILENT) -> Integers:
        """The rows that have `text` in some cell, in either case."""
        wanted = pc.utf8_lower(arrow.literal(text)).as_py()
        lower = pc.ascii_lower if text.isascii() else pc.utf8_lower
        has_case = wanted != wanted.upper()

        def search(chunk: int) -> Flags:
            found = np.zeros(len(self.columns[0].text.chunk(chunk)), bool)
            for column in self.columns:
                stop_if_cancelled()
                cells = column.text.chunk(chunk)
                cells = lower(cells) if has_case else cells
                if wanted.encode() in arrow.all_bytes(cells):
                    found |= arrow.to_numpy(pc.match_substring(cells, wanted))
            return found

        chunks = range(len(self.chunk_starts))
        return np.flatnonzero(np.concatenate(map_threads(search, chunks, progress)))


def concatenate(tables: Sequence[Table]) -> Table:
    """Batches of one file, or subsets of them, as one table with the notes of the last."""
    same_columns = zip(*(table.columns for table in tables), strict=True)
    chunks = [[chunk for c in columns for chunk in c.text.chunks] for columns in same_columns]
    return tables[-1]._with_cells(chunks, np.concatenate([t.source_rows for t in tables]))
