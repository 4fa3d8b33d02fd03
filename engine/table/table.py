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
from engine.core.arrays import Flags, Integers
from engine.core.errors import SettingsError
from engine.core.outputs import Input
from engine.core.parallel import map_threads
from engine.core.progress import SILENT, Progress, stop_if_cancelled
from engine.core.wording import listed, quoted
from engine.table.column import Column
from engine.table.places import Origin, Places


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    places: Places
    chunk_starts: Integers  # The first row of each chunk. All columns are chunked alike.
    decimal_mark: str = "."  # The one to write numbers with beside these cells.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.source_rows)

    @property
    def source(self) -> Origin:
        """The first, which gives the table its name and its exports their form."""
        return self.places.sources[0]

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def inputs(self) -> list[Input]:
        return [Input(source.path) for source in self.places.sources]

    @property
    def source_rows(self) -> Integers:
        return self.places.lines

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
        return self._with_cells([[text] for text in self.take(rows)], self.places.take(rows))

    def _with_cells(self, chunks: list[list[Strings]], places: Places) -> "Table":
        starts = np.cumsum([0, *map(len, chunks[0][:-1])])
        columns = tuple(
            Column(c.name, pa.chunked_array(text), places.lines, starts, c.spelling, c.stored_type)
            for c, text in zip(self.columns, chunks, strict=True)
        )
        return replace(self, columns=columns, places=places, chunk_starts=starts)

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
    return tables[-1]._with_cells(chunks, Places.join([t.places for t in tables]))
