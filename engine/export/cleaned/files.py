"""Writes each source's cleaned file in its own form, and the log."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from engine.cells.options import ImportOptions
from engine.core.drafts import stamp_of
from engine.core.errors import WriteError
from engine.core.libraries import load_library
from engine.core.outputs import Kind, atomic_write
from engine.core.progress import SILENT, Progress
from engine.export.cleaned.delimited import write_delimited
from engine.export.cleaned.destinations import check_cleaned
from engine.export.cleaned.edits import Edits, Outcome
from engine.export.cleaned.log import log_headings, log_lines
from engine.export.formats import open_writer
from engine.reading.assembly import open_source
from engine.reading.delimited import DelimitedText
from engine.reading.layout import find_layout
from engine.table.changes import Change
from engine.table.places import Origin
from engine.table.table import Table

_MOST_OPEN_FILES = 100  # macOS allows a program 256.


def write_cleaned(
    table: Table, changes: Sequence[Change], path: Path, progress: Progress = SILENT
) -> Path:
    """`table` is as it was read. With several sources, `path` is a folder. Returns the log's path.

    The files appear together, once all are complete.
    """
    path, sources = Path(path), table.places.sources
    targets, log_path = check_cleaned(table, path)
    for source in sources:
        _check_unchanged(source)
    outcome, reasons = Outcome(table, changes), [change.why for change in changes]
    with (
        _folder(log_path.parent),
        open_writer(log_path, log_headings(table), table, 0, (), SILENT) as log,
        ExitStack() as unfinished,
    ):
        for number, (source, target) in enumerate(zip(sources, targets, strict=True)):
            if number % _MOST_OPEN_FILES == 0:
                unfinished.close()
            step = progress.part(number / len(sources), (number + 1) / len(sources))
            file = unfinished.enter_context(atomic_write(target, Kind.TABLE, table.inputs))
            edits = _write_source(source, outcome, number, file, target, step.part(0, 0.8))
            for lines in log_lines(table, number, edits, reasons, step.part(0.8, 1)):
                log.write(lines)
            _check_unchanged(source)
    return log_path


def _write_source(
    origin: Origin, outcome: Outcome, number: int, file: BinaryIO, target: Path, progress: Progress
) -> Edits:
    """Returns the edits as they were made, since a typed cell may hold 1.50 as 1.5."""
    found = origin.options
    options = replace(
        origin.asked, encoding=found.encoding, delimiter=found.delimiter, sheet=found.sheet
    )
    start = 0.3 if origin.sheets else 0
    source = open_source(origin.path, options, ImportOptions(), progress.part(0, start))
    edits, progress = outcome.in_source(number, find_layout(source).names), progress.part(start, 1)
    if isinstance(source, DelimitedText):
        write_delimited(origin.path, source, edits, file, target, progress)
        return edits
    if origin.sheets:
        load_library("engine.export.cleaned.workbook")
        from engine.export.cleaned.workbook import write_workbook

        return write_workbook(origin, edits, file, progress)
    load_library("engine.export.cleaned.parquet")
    from engine.export.cleaned.parquet import write_parquet

    return write_parquet(origin, edits, file, progress)


def _check_unchanged(source: Origin) -> None:
    if stamp_of(source.path) != source.stamp:
        event = "changed on disk" if source.path.exists() else "been moved or deleted"
        raise WriteError(
            f"{source.path.name} has {event} since it was read, so the fixes may not fit it. "
            "Open it again, and then export the cleaned file."
        )


@contextmanager
def _folder(path: Path) -> Iterator[None]:
    """One that is made here goes again if nothing comes to be in it."""
    is_new = not path.is_dir()
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise WriteError(f"Cannot make the folder {path.name}: {error.strerror}.") from error
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                path.rmdir()
