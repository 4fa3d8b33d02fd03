"""The files that a table's rows come from, and each row's place in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from engine.cells.options import ImportOptions
from engine.core.arrays import Integers


@dataclass(frozen=True)
class Origin:
    """A file, or one of its sheets, from which a table has rows."""

    path: Path
    asked: ImportOptions  # These open the same file again, and suit next week's too.
    options: ImportOptions  # As resolved. None where the file does not say, or columns differ.
    row_noun: str = "line"
    sheets: tuple[str, ...] = ()
    # By column, the rows on which a merged cell goes on from the row above.
    merged: Mapping[str, Sequence[int]] = field(default_factory=dict, compare=False)
    # The table's name for each of this file's own columns, in the file's order.
    names: Mapping[str, str] = field(default_factory=dict, compare=False)
    stamp: object = field(default=None, compare=False)  # Its `stamp_of`, before it was read.


@dataclass(frozen=True, eq=False)
class Places:
    """Where each row of a table stands in its sources."""

    sources: tuple[Origin, ...]
    source_numbers: Integers
    lines: Integers  # The line, or the sheet row, where each row starts.

    @classmethod
    def in_one(cls, source: Origin, lines: Integers) -> "Places":
        return cls((source,), np.broadcast_to(np.int16(0), lines.shape), lines)

    @classmethod
    def join(cls, parts: Sequence["Places"]) -> "Places":
        """Of several reads of one source, the last knows most about it."""
        sources = {(s.path, s.asked): s for part in parts for s in part.sources}
        numbers = [
            np.array([list(sources).index((s.path, s.asked)) for s in part.sources], np.int16)[
                part.source_numbers
            ]
            for part in parts
        ]
        lines = np.concatenate([part.lines for part in parts])
        return cls(tuple(sources.values()), np.concatenate(numbers), lines)

    def take(self, rows: Integers) -> "Places":
        return Places(self.sources, self.source_numbers[rows], self.lines[rows])

    def name(self, row: int) -> str:
        """ "line 12", or among several files "line 12 of may.csv"."""
        source = self.sources[self.source_numbers[row]]
        file = f" of {source.path.name}" * (len(self.sources) > 1)
        return f"{source.row_noun} {self.lines[row]:,}{file}"
