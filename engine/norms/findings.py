"""What the checks report: a cell, the check that it fails, and by how much."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from enum import IntEnum

import numpy as np

from engine.core.arrays import Flags, Floats, Integers

# A finding's strength is 1 at the limit of what is ordinary. Near misses are kept from here on,
# so that scores rise towards the cut.
NEAR_MISS = 0.7
_STRONGEST = 1e300


class Check(IntEnum):
    """Where one cell fails several, the earliest here describes it best."""

    PLACEHOLDER = 0
    SIGN = 1
    FAR = 2
    RARE_VALUE = 3
    RARE_LEVEL = 4
    RARE_IN_GROUP = 5
    IDENTITY = 6
    BLANK = 7
    WEEKDAY = 8
    RELATION = 9


@dataclass(frozen=True, eq=False)
class Findings:
    """Arrays of one length, with an entry for each finding."""

    rows: Integers
    columns: Integers
    checks: Integers
    strengths: Floats
    # For a rarity, how often the fitted rows had it; for an identity or a relation, which one.
    details: Integers

    @classmethod
    def of(
        cls,
        check: Check,
        rows: Integers,
        columns: Integers | int,
        strengths: Floats | float,
        details: Integers | int = 0,
    ) -> "Findings":
        """Those of the given cells that are at least near misses."""
        arrays = np.broadcast_arrays(rows, columns, int(check), strengths, details)
        found = cls(*arrays).where(arrays[3] > NEAR_MISS)
        return replace(found, strengths=np.minimum(found.strengths, _STRONGEST))

    @classmethod
    def join(cls, parts: Iterable["Findings"]) -> "Findings":
        none = np.empty(0, np.intp)
        every = [cls(none, none, none, np.empty(0), none), *parts]
        return cls(*(np.concatenate([getattr(p, f.name) for p in every]) for f in fields(cls)))

    def where(self, chosen: Flags | Integers) -> "Findings":
        return Findings(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def are(self, *checks: Check) -> Flags:
        return np.isin(self.checks, checks)

    def strongest(self, row_count: int) -> Floats:
        """(rows,) each row's greatest strength, or 0."""
        strengths = np.zeros(row_count)
        np.maximum.at(strengths, self.rows, self.strengths)
        return strengths
