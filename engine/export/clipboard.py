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
    parts = [tabbed([[title for title, _ in columns]])]
    for block in row_blocks(len(rows), _BLOCK_CELLS // len(columns) + 1):
        progress(block.start / len(rows))
        parts.append(_joined([cells(rows[block]) for _, cells in columns]))
    return "".join(parts)


def tabbed(lines: Sequence[Sequence[str]]) -> str:
    return _joined([list(cells) for cells in zip(*lines, strict=True)])


def _joined(columns: list[list[str]]) -> str:
    text = io.StringIO()
    defused = (defuse(strings(cells)).to_pylist() for cells in columns)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(zip(*defused, strict=True))
    return text.getvalue()
