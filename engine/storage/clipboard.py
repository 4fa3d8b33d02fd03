"""Rows as text to paste in a spreadsheet."""

import csv
import io
from collections.abc import Callable, Sequence

from engine.arrays import Integers
from engine.parallel import row_blocks
from engine.progress import SILENT, Progress

_BLOCK_CELLS = 10_000


def as_tabbed_text(
    columns: Sequence[tuple[str, Callable[[Integers], list[str]]]],
    rows: Integers,
    progress: Progress = SILENT,
) -> str:
    """`columns` holds each column's title, and the function that gives its cells."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow([title for title, _ in columns])
    for block in row_blocks(len(rows), _BLOCK_CELLS // len(columns) + 1):
        progress(block.start / len(rows))
        writer.writerows(zip(*(cells(rows[block]) for _, cells in columns), strict=True))
    return text.getvalue()
