"""Which rows the user has picked out, as positions in the table."""

from dataclasses import dataclass, field

import numpy as np

from engine.core.arrays import Flags, Integers
from engine.findings.listing import Finding


@dataclass(frozen=True, eq=False)
class Selection:
    rows: Integers = field(default_factory=lambda: np.empty(0, np.intp))
    current: int | None = None  # The one that single-row views explain. It is among `rows`.

    def __len__(self) -> int:
        return len(self.rows)

    def mask(self, row_count: int) -> Flags:
        mask = np.zeros(row_count, bool)
        mask[self.rows] = True
        return mask

    def joined(self, rows: Integers, row_count: int) -> Integers:
        mask = self.mask(row_count)
        mask[rows] = True
        return np.flatnonzero(mask)

    def toggled(self, row: int) -> Integers:
        others = self.rows[self.rows != row]
        return others if len(others) < len(self.rows) else np.append(others, row)


@dataclass(frozen=True, eq=False)
class RowFilter:
    """Narrows the table to some rows, such as the repeated ones."""

    title: str
    rows: Integers
    keeps_order: bool = False  # Show them in this order, until the user sorts by a column.
    follows_flags: bool = False  # It lapses as soon as the cut moves.
    finding: Finding | None = None  # The one that is being looked at.
    is_comparison: bool = False  # The rows are not the finding's own, but their rivals.
