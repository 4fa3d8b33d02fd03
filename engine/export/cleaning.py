"""Writes the cleaned file that a recipe makes of a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from engine.core.features import Role
from engine.core.outputs import Input, Kind, check_destination
from engine.core.progress import SILENT, Progress
from engine.export.cleaned import check_cleaned, write_cleaned
from engine.preparing.cleaning import as_in_files, find_changes
from engine.preparing.recipe import Recipe
from engine.table.table import Table


def export_cleaned(
    table: Table,
    recipe: Recipe,
    roles: Mapping[str, Role],
    path: Path,
    inputs: Sequence[Input] = (),
    progress: Progress = SILENT,
) -> str:
    """With all fixes, analysed or not, and the rows that are only left out. Returns what to say."""
    files, log = check_cleaned(table, path)
    for earlier in filter(Path.exists, (*files, log)):
        check_destination(earlier, Kind.TABLE, inputs)
    changes = list(as_in_files(table, find_changes(table, recipe, roles)))
    write_cleaned(table.as_read, changes, path, progress)
    return f"Wrote the cleaned table to {path}, and each change to {log.name}"
