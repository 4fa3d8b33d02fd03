"""Writes rows with their scores."""

import csv
import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from engine.arrays import Integers
from engine.progress import SILENT, Progress
from engine.storage.atomic import atomic_write

if TYPE_CHECKING:
    from engine.analysis import Result

SUFFIXES = (".csv",)


def export_rows(
    result: "Result",
    path: Path,
    rows: Integers,
    progress: Progress = SILENT,
    extra: Mapping[str, Callable[[Integers], list[str]]] | None = None,
) -> None:
    table = result.table
    columns = {column.name: column.cells(rows) for column in table.columns} | {
        "source_row": table.source_rows[rows].tolist(),
        "outlier_score": result.scores[rows].tolist(),
        "outlier_rank": result.ranking.ranks[rows].tolist(),
        "outlier_flag": result.flags[rows].astype(int).tolist(),
        "outlier_reason": result.reasons(rows, progress),
    }
    columns |= {name: cells(rows) for name, cells in (extra or {}).items()}
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    with atomic_write(Path(path), [table.path]) as file:
        file.write(text.getvalue().encode("utf-8-sig"))
