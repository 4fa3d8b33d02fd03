"""Rows as text to paste in a spreadsheet."""

import csv
import io
from collections.abc import Callable, Sequence

from engine.cells.arrow import strings
from engine.core.arrays import Integers
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.export.csv_writer import defuse

_BLOCK_CELLS = 10_000


def as_tabbed_text(
    columns: Sequence[tuple[str, Callable[[Integers], list[str]]]],
    rows: Integers,
    progress: Progress = SILENT,
) -> str:
    """`columns` holds each column's title, and the function that gives its cells."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(_as_text([title for title, _ in columns]))
    for block in row_blocks(len(rows), _BLOCK_CELLS // len(columns) + 1):
        progress(block.start / len(rows))
        writer.writerows(zip(*(_as_text(cells(rows[block])) for _, cells in columns), strict=True))
    return text.getvalue()


def _as_text(cells: list[str]) -> list[str]:
    return defuse(strings(cells)).to_pylist()
