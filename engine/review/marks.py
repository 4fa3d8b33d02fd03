"""Verdicts and notes on rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from engine.core.arrays import Flags, Integers
from engine.core.errors import SettingsError
from engine.core.features import Role
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.review.identity import Identity
from engine.table.table import Table

MOST_ROWS_AT_ONCE = 20_000
_BLOCK_ROWS = 2_000


class Verdict(StrEnum):
    NONE = ""
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


@dataclass(frozen=True, slots=True)
class Mark:
    row_id: str
    digest: str
    row: int  # Where it was last seen, which tells identical rows apart.
    verdict: Verdict = Verdict.NONE
    note: str = ""
    shares_id: bool = False  # With another row, so only its cells say which row it is.


@dataclass(frozen=True)
class Review:
    identity: Identity | None = None
    marks: Mapping[int, Mark] = field(default_factory=dict)  # By row of the open table.
    elsewhere: tuple[Mark, ...] = ()  # On rows of other files, kept in case they come back.

    def __len__(self) -> int:
        return len(self.marks) + len(self.elsewhere)

    def marked(
        self,
        table: Table,
        roles: Mapping[str, Role],
        rows: Integers,
        verdict: Verdict | None = None,
        note: str | None = None,
        progress: Progress = SILENT,
    ) -> "Review":
        """With this verdict, this note, or both on these rows."""
        if len(rows) > MOST_ROWS_AT_ONCE:
            raise SettingsError(f"At most {MOST_ROWS_AT_ONCE:,} rows can be reviewed at once.")
        identity = self.identity if self.identity and len(self) else Identity.of(table, roles)
        marks = dict(self.marks)
        keyed = _keyed(identity, table, rows, progress)
        for (row, key), shares_id in zip(keyed, identity.shares_id(table, rows), strict=True):
            old = marks.pop(row, None) or Mark(*key, row)
            new = Mark(
                *key,
                row,
                old.verdict if verdict is None else verdict,
                old.note if note is None else note,
                old.shares_id or bool(shares_id),
            )
            if new.verdict or new.note:
                marks[row] = new
        return Review(identity if marks or self.elsewhere else None, marks, self.elsewhere)

    @property
    def all_marks(self) -> tuple[Mark, ...]:
        return (*self.marks.values(), *self.elsewhere)

    def joined(self, other: "Review") -> "Review":
        """With the other's marks on rows that have none here. `on` then places them all."""
        own = {(mark.row_id, mark.digest, mark.row) for mark in self.all_marks}
        added = (m for m in other.all_marks if (m.row_id, m.digest, m.row) not in own)
        return Review(self.identity or other.identity, self.marks, (*self.elsewhere, *added))

    def candidates(self, table: Table) -> Integers:
        """The rows that these marks could belong to."""
        if self.identity is None:
            return np.empty(0, np.intp)
        return self.identity.candidates(table, {(m.row_id, m.digest) for m in self.all_marks})

    def on(
        self, table: Table, progress: Progress = SILENT, positions: Integers | None = None
    ) -> "Review":
        """The same marks, on whichever rows of this table they belong to.

        If the table is part of a file, `positions` has its rows' places in the whole.
        """
        if self.identity is None:
            return self
        known = list(self.all_marks)
        keys = dict(_keyed(self.identity, table, self.candidates(table), progress))
        if positions is not None:
            keys = {int(positions[row]): key for row, key in keys.items()}
        free: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, key in keys.items():
            free[key].append(row)
        id_counts = Counter(row_id for row_id, _ in keys.values())
        mark_counts = Counter(mark.row_id for mark in known)
        only_rows = {
            i: row for row, (i, _) in keys.items() if i and id_counts[i] == mark_counts[i] == 1
        }
        marks: dict[int, Mark] = {}

        def same_place(mark: Mark) -> int | None:
            return mark.row if keys.get(mark.row) == (mark.row_id, mark.digest) else None

        def same_cells(mark: Mark) -> int | None:
            rows = free[mark.row_id, mark.digest]
            while rows and rows[-1] in marks:
                rows.pop()
            return rows[-1] if rows else None

        def same_id(mark: Mark) -> int | None:
            return None if mark.shares_id else only_rows.get(mark.row_id)

        for find in same_place, same_cells, same_id:
            unplaced = []
            for mark in known:
                if (place := find(mark)) is None or place in marks:
                    unplaced.append(mark)
                else:
                    marks[place] = replace(mark, digest=keys[place][1], row=place)
            known = unplaced
        return Review(self.identity, marks, tuple(known))

    def rows_with(self, verdicts: tuple[Verdict, ...], row_count: int) -> Flags:
        found = np.zeros(row_count, bool)
        found[[row for row, mark in self.marks.items() if mark.verdict in verdicts]] = True
        return found

    def export_columns(self) -> dict[str, Callable[[Integers], list[str]]]:
        """The columns that an export gains once there is anything to put in them."""

        def cells(part: str) -> Callable[[Integers], list[str]]:
            texts = {row: str(getattr(mark, part)) for row, mark in self.marks.items()}
            return lambda rows: [texts.get(row, "") for row in rows.tolist()]

        return {f"outlier_{part}": cells(part) for part in ("verdict", "note") if len(self)}


def _keyed(
    identity: Identity, table: Table, rows: Integers, progress: Progress
) -> Iterator[tuple[int, tuple[str, str]]]:
    for block in row_blocks(len(rows), _BLOCK_ROWS):
        progress(block.start / len(rows))
        yield from zip(rows[block].tolist(), identity.keys(table, rows[block]), strict=True)
