"""What a check reports: the cells that fail it, and by how much."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.norms.fences import NEAR_MISS

WHOLE_ROW = NO_ROW = -1
_STRONGEST = 1e300
_TYPES = np.intp, np.int32, np.float64, np.int8, np.int8, np.int64, np.intp, np.int8


class Level(IntEnum):
    CERTAIN = 0  # Hard evidence: flagged however often it occurs.
    LIKELY = 1  # Statistical: flagged unless so many rows share it that it must be usual.
    CROWDED = 2  # Statistical, and shared by that many. Noted.
    NOTED = 3  # It may well be meant.


class Hit(NamedTuple):
    row: int
    column: int
    strength: float
    level: int
    cause: int
    detail: int
    other_row: int
    check: int


@dataclass(frozen=True, eq=False)
class Hits:
    """Arrays of one length, with an entry for each cell."""

    rows: Integers
    columns: Integers
    strengths: Floats  # Above 1 fails the check. From `NEAR_MISS` up to 1 only raises the rank.
    levels: Integers
    causes: Integers  # Hits of one check, column and cause make one finding.
    details: Integers  # Whatever the check needs to explain the hit.
    other_rows: Integers  # A twin, by its place in the whole file.
    checks: Integers  # The place among the model's checks. A check leaves this alone.

    @classmethod
    def of(
        cls,
        rows: Integers,
        columns: Integers | int,
        strengths: Floats | float,
        level: Integers | Level = Level.LIKELY,
        *,
        cause: Integers | Flags | int = 0,
        detail: Integers | int = 0,
        other_rows: Integers | int = NO_ROW,
    ) -> "Hits":
        """Those of the given cells that are at least near misses."""
        if not np.size(rows):  # Most columns of most blocks.
            return cls.join()
        strengths = np.minimum(strengths, _STRONGEST)
        arrays = np.broadcast_arrays(rows, columns, strengths, level, cause, detail, other_rows, 0)
        kept = arrays[2] > NEAR_MISS
        return cls(*(a[kept].astype(kind) for a, kind in zip(arrays, _TYPES, strict=True)))

    @classmethod
    def join(cls, parts: Iterable["Hits"] = ()) -> "Hits":
        every = [[np.empty(0, kind) for kind in _TYPES], *(part._arrays for part in parts)]
        return cls(*map(np.concatenate, zip(*every, strict=True)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Hit]:
        return map(Hit._make, zip(*(array.tolist() for array in self._arrays), strict=True))

    def where(self, chosen: Flags | Integers | slice) -> "Hits":
        return Hits(*(array[chosen] for array in self._arrays))

    def of_check(self, number: int) -> "Hits":
        return replace(self, checks=np.full(len(self), number, np.int8))

    def moved(self, start: int) -> "Hits":
        return replace(self, rows=self.rows + start)

    @property
    def fail(self) -> Flags:
        return self.strengths > 1

    @property
    def are_flagged(self) -> Flags:
        return self.fail & (self.levels <= Level.LIKELY)

    def strongest(self, row_count: int) -> Floats:
        """(rows,) each row's greatest strength, or 0. What is noted never counts past 1."""
        strengths = np.zeros(row_count)
        most = np.array([np.inf, np.inf, 1, 0])[self.levels]
        np.maximum.at(strengths, self.rows, np.minimum(self.strengths, most))
        return strengths

    @property
    def _arrays(self) -> list[np.ndarray]:
        return [getattr(self, name) for name in _NAMES]


_NAMES = [field.name for field in fields(Hits)]
