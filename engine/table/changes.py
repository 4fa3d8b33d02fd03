"""What cleaning does to a table's cells and rows."""

from dataclasses import dataclass

from engine.cells.arrow import Strings
from engine.core.arrays import Integers


@dataclass(frozen=True, eq=False)
class Change:
    """Of several changes to one cell the last counts, and a dropped row has no others."""

    rows: Integers  # Ascending places in the table as it was read.
    column: str | None  # The table's name for it. None drops the rows.
    texts: Strings | None  # The new cell of each row, as its own file would spell it.
    why: str
