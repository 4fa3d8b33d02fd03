"""Opens a file as one table, or as a stream of batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from engine.data.column import map_columns
from engine.data.extract import find_columns
from engine.data.features import Field
from engine.data.options import ImportOptions
from engine.data.reader import Reader
from engine.data.source import Block
from engine.data.table import Table
from engine.errors import ReadError
from engine.progress import SILENT, Progress

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".parquet")
BATCH_CELLS = 2_000_000

_DETECT = ImportOptions()


def read_table(
    path: Path,
    options: ImportOptions = _DETECT,
    progress: Progress = SILENT,
    earlier: ImportOptions = _DETECT,
) -> Table:
    """The whole file, with its roles inferred.

    `earlier` is the `Table.options` of a file with the same columns. It settles only what this
    file leaves open.
    """
    with _explained(Path(path)):
        reader = Reader(Path(path), options, earlier, progress.part(0, 0.6))
        table = reader.table(list(reader.blocks(keep=True)))
        roles = map_columns(lambda c, tick: c.infer(tick)[0], table.columns, progress.part(0.6, 1))
        return reader.with_findings(table, zip(table.columns, roles, strict=True))


def read_batches(
    path: Path,
    options: ImportOptions = _DETECT,
    fields: Sequence[Field] = (),
    progress: Progress = SILENT,
    earlier: ImportOptions = _DETECT,
    batch_cells: int = BATCH_CELLS,
) -> Iterator[Table]:
    """The file in order, in tables of about `batch_cells` that read each column as `read_table`.

    The notes of each cover the file so far, and the columns of `fields`, so the last has them all.
    """
    with _explained(Path(path)):
        reader = Reader(Path(path), options, earlier, progress)
        for blocks in _grouped(reader.blocks(keep=False), batch_cells):
            table = reader.table(blocks)
            columns = find_columns(table, fields)
            roles = {column: field.role for column, field in zip(columns, fields, strict=True)}
            map_columns(lambda column, tick: column.values(roles[column], tick), columns)  # noqa: B023
            yield reader.with_findings(table, roles.items())


def read_start(path: Path, options: ImportOptions, progress: Progress = SILENT) -> Table:
    """The first thousands of rows with their roles, quickly, to show what the options do."""
    with _explained(Path(path)):
        reader = Reader(Path(path), options, _DETECT, progress)
        table = reader.table(next(_grouped(reader.blocks(keep=False), 1)))
        roles = map_columns(lambda column, tick: column.infer(tick)[0], table.columns, progress)
        return reader.with_findings(table, zip(table.columns, roles, strict=True))


def _grouped(blocks: Iterator[Block], cell_count: int) -> Iterator[list[Block]]:
    """Each group is given out only once the next has begun, or the file has ended."""
    group: list[Block] = []
    for block in blocks:
        if sum(map(len, group)) * len(block.columns) >= cell_count:
            yield group
            group = []
        group.append(block)
    yield group


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        cause = str(error)
    except FileNotFoundError:
        cause = "It does not exist. It may have been moved or renamed."
    except PermissionError:
        cause = "Access is denied. If another program has it open, close it there and try again."
    except OSError as error:
        cause = f"{error.strerror or error}."
    except MemoryError:
        cause = "There is not enough memory for it. Close other programs, or open a part of it."
    else:
        return
    raise ReadError(f"Cannot read {path.name}. {cause}") from None
