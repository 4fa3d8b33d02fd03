"""Counts of rows that need a mention, with the first few of them to point at."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.cells.arrow import Strings
from engine.core.arrays import Flags, Integers
from engine.core.wording import listed, quoted

FILE_STRIDE = 1 << 32  # In a table of several files, each file's lines count on from a multiple.


@dataclass
class Tally:
    most_examples: int = 5
    count: int = 0
    lines: list[int] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    _last: int = 0

    def add(self, chosen: Flags, lines: Integers, text: Strings | None = None) -> None:
        """Lines come in order, so those of rows that are read a second time can be passed over."""
        rows = np.flatnonzero(chosen & (lines > self._last))
        self._last = int(lines[rows].max(initial=self._last))
        self.count += len(rows)
        for row in rows[: self.most_examples - len(self.lines)]:
            self.lines.append(int(lines[row]))
            if text is not None:
                self.cells.append(text[row].as_py())

    def note(self, line: int) -> None:
        self.count += 1
        self.lines = sorted([*self.lines, line])[: self.most_examples]

    def places(self, noun: str, files: Sequence[str] = ()) -> str:
        """ "lines 4, 9 and 12 more", or "'x' on line 4 and 'y' on line 9"."""
        more = [f"{self.count - len(self.lines):,} more"] * (self.count > len(self.lines))
        if self.cells:
            pairs = zip(self.cells, self.lines, strict=True)
            words = [
                f"{quoted(cell)} on {noun} {line % FILE_STRIDE}"
                + (f" of {files[line // FILE_STRIDE]}" if files else "")
                for cell, line in pairs
            ]
            return listed(words + more, self.most_examples + 1)
        words = [str(line) for line in sorted(self.lines)]
        return f"{noun}{'s' * (self.count > 1)} {listed(words + more, self.most_examples + 1)}"
