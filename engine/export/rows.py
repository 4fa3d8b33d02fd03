"""Writes the source's rows with their scores, as CSV, xlsx or Parquet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from engine.cells import arrow
from engine.cells.headers import RESULT_COLUMNS
from engine.core.arrays import Flags, Floats, Integers
from engine.core.errors import WriteError
from engine.core.features import Role
from engine.core.libraries import load_library
from engine.core.outputs import atomic_write, check_destination
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.export.csv_writer import CsvWriter
from engine.export.writer import Heading, Writer
from engine.table.table import Table

if TYPE_CHECKING:
    from engine.analysis.result import Result

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")

_BLOCK_CELLS = 400_000


def check_export(path: Path, sources: Sequence[Path] = ()) -> None:
    """Refuse a name that cannot be exported to, before any work is spent on it."""
    check_destination(path, sources)
    if path.suffix.lower() not in SUFFIXES:
        raise WriteError(f"Cannot export to {path.name}. End its name in .csv, .xlsx or .parquet.")


def export_rows(
    result: "Result",
    path: Path,
    rows: Integers,
    progress: Progress = SILENT,
    extra: Mapping[str, Callable[[Integers], list[str]]] | None = None,
) -> None:
    """Write `rows` in the order given. `extra` adds columns of text.

    If that is every row of the table, only the flagged ones get a reason.
    """
    table, extra, rows = result.table, extra or {}, np.asarray(rows, dtype=np.intp)
    with open_export(path, table, result.roles, list(extra), row_count=len(rows)) as export:
        for block in row_blocks(len(rows), export.block_rows):
            step = progress.part(block.start / len(rows), block.stop / len(rows))
            step(0)
            some = rows[block]
            flags = result.flags[some]
            explained = flags if len(rows) == len(table) else np.ones(len(some), bool)
            reasons = result.reasons(some[explained], step.part(0, 0.5)) if explained.any() else []
            export.write(
                table,
                some,
                result.scores[some],
                result.ranking.ranks[some],
                flags,
                dict(zip(np.flatnonzero(explained).tolist(), reasons, strict=True)),
                [cells(some) for cells in extra.values()],
                step.part(0.5, 1),
            )
        export.progress = progress.part(1, 1)


class Export:
    """Takes rows batch by batch. `open_export` makes one."""

    def __init__(self, writer: Writer, block_rows: int) -> None:
        self._writer, self.block_rows = writer, block_rows
        self.progress = SILENT  # Called while the file is finished, so that this can be cancelled.

    def write(
        self,
        table: Table,
        rows: Integers,
        scores: Floats,
        ranks: Integers,
        flags: Flags,
        reasons: Mapping[int, str],
        extra: Sequence[Sequence[str]] = (),
        progress: Progress = SILENT,
    ) -> None:
        """All else goes with `rows`, place by place. `reasons` has only the places with one."""
        slots = np.zeros(len(rows), np.int64)
        slots[list(reasons)] = np.arange(1, len(reasons) + 1)
        why = arrow.strings(["", *reasons.values()]).take(arrow.from_numpy(slots))
        numbers = (
            table.source_rows[rows].astype(np.int64),
            scores.astype(np.float64),
            ranks.astype(np.int64),
            flags.astype(np.int64),
        )
        added = [*map(arrow.from_numpy, numbers), why, *map(arrow.strings, extra)]
        for block in row_blocks(len(rows), self.block_rows):
            step = progress.part(block.start / len(rows), block.stop / len(rows))
            step(0)
            self._writer.write([*table.take(rows[block]), *(cells[block] for cells in added)], step)


@contextmanager
def open_export(
    path: Path,
    table: Table,
    roles: Mapping[str, Role],
    extra_names: Sequence[str] = (),
    sources: Sequence[Path] = (),
    row_count: int | None = None,
) -> Iterator[Export]:
    """An export with the columns and the form of `table`, which may be a file's first batch.

    The file appears when the block ends without an error. It never replaces the table's own file,
    nor one of `sources`. A `row_count` lets a format refuse at once what it cannot hold.
    """
    path, sources = Path(path), [table.path, *sources]
    check_export(path, sources)
    headings = _headings(table, roles, extra_names)
    with ExitStack() as stack:
        file = stack.enter_context(atomic_write(path, sources))
        writer = _writer(path.suffix.lower(), file, headings, table, row_count)
        stack.callback(writer.release)
        export = Export(writer, max(_BLOCK_CELLS // len(headings), 200))
        yield export
        export.progress(1)
        writer.finish(export.progress)


def _headings(table: Table, roles: Mapping[str, Role], extra_names: Sequence[str]) -> list[Heading]:
    """In an export that was opened again, the earlier results give way to the new ones."""
    added = [*RESULT_COLUMNS, *extra_names]
    taken, headings = {*table.names, *added}, []
    for column in table.columns:
        name = column.name
        if name in added:
            while name in taken:
                name += "_previous"
        headings.append(Heading(name, column, roles.get(column.name, Role.IGNORED)))
    return headings + [Heading(name) for name in added]


def _writer(
    suffix: str, file: BinaryIO, headings: list[Heading], table: Table, row_count: int | None
) -> Writer:
    if suffix == ".xlsx":
        load_library("engine.export.xlsx_writer")
        from engine.export.xlsx_writer import XlsxWriter

        return XlsxWriter(file, headings, row_count or 0)
    if suffix == ".parquet":
        load_library("engine.export.parquet_writer")
        from engine.export.parquet_writer import ParquetWriter

        return ParquetWriter(file, headings)
    delimiter = table.options.delimiter or ("," if table.decimal_mark == "." else ";")
    return CsvWriter(file, headings, "\t" if suffix == ".tsv" else delimiter, table.decimal_mark)
