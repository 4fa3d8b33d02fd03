"""Statistical hits that so many rows share that they are noted, and not flagged.

What is allowed is learnt from the fitted rows, so that a row is judged alike in any file. Every
allowance has a limit: a cell that stands out even from the crowd is still flagged.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.features import Role
from engine.core.hashing import Hashes
from engine.core.parts import part
from engine.core.scales import coarse
from engine.findings.cells import Cells
from engine.findings.hits import Hits, Level
from engine.findings.listing import one_for_each_cell
from engine.norms.fences import thinned_out

ANY = -2
FLOOD_SHARE, FLOOD_ROWS = 0.01, 20
_CHECK_FLOOD_SHARE = 0.02  # Of one check's hits in all columns together.
_FEWEST_IN_LEVEL, _LEAST_LEVEL_SHARE = 3, 0.25
_MOST_KEYS = 30
_CROWD_REACH, _LEAST_REACH = 3, 1.25  # In the crowd's quartile ranges, and as a factor.


@part("allowance")
@dataclass(frozen=True, eq=False)
class Allowance:
    """For one check's hits up to a strength: in any row, or in the rows of some levels of a key."""

    check: str
    column: int
    cause: int
    limits: Floats  # One, or one for each level.
    key: int = ANY
    levels: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    floor: float = 1.0  # A cell halfway to a distant crowd is no part of it.

    def covers(self, hits: Hits, cells: Cells) -> Flags:
        covered = (hits.strengths > self.floor) & (
            self.column == ANY or hits.columns == self.column
        )
        covered &= self.cause == ANY or hits.causes == self.cause
        if self.key == ANY or not covered.any():
            return covered & (hits.strengths <= self.limits[0])
        slots = cells.take(hits.rows).slots(self.key, self.levels)
        return covered & (slots >= 0) & (hits.strengths <= self.limits[slots.clip(0)])

    def applied(self, hits: Hits, cells: Cells) -> Hits:
        is_allowed = (hits.levels == Level.LIKELY) & self.covers(hits, cells)
        level = np.int8(Level.CROWDED if self.key == ANY else Level.NOTED)
        return replace(hits, levels=np.where(is_allowed, level, hits.levels))


def find_allowances(check: str, hits: Hits, cells: Cells) -> Iterator[Allowance]:
    """From one check's hits in all the fitted rows."""
    hits = one_for_each_cell(hits.where(hits.levels == Level.LIKELY), len(cells.fields))
    failed, left = hits.where(hits.fail), [hits.where(~hits.fail)]
    for column, cause in np.unique(
        np.column_stack([failed.columns, failed.causes]), axis=0
    ).tolist():
        own = failed.where((failed.columns == column) & (failed.causes == cause))
        for key in _keys(cells) if len(own) >= _FEWEST_IN_LEVEL else ():
            if key != column and (found := _vouching_levels(own, cells, key)):
                yield (allowance := Allowance(check, column, cause, found[0], key, found[1]))
                own = own.where(~allowance.covers(own, cells))
        if is_flood(len(own), len(cells)):
            limits, floor = np.array([_reach(own.strengths)]), max(1 / _reach(1 / own.strengths), 1)
            yield (allowance := Allowance(check, column, cause, limits, floor=floor))
            own = own.where(~allowance.covers(own, cells))
        left.append(own)
    strongest = Hits.join(left).strongest(len(cells))
    strongest = strongest[strongest > 0]
    limit = thinned_out(strongest, len(cells))
    most = int(max(_CHECK_FLOOD_SHARE * len(cells), FLOOD_ROWS))
    if np.count_nonzero(strongest > limit) > most:  # In many columns, some cell always fails.
        limit = 1.001 * np.sort(strongest)[-most - 1]
    if limit > 1:
        yield Allowance(check, ANY, ANY, np.array([limit]))


def is_flood(count: int, row_count: int) -> bool:
    return count > max(FLOOD_SHARE * row_count, FLOOD_ROWS)


def _keys(cells: Cells) -> list[int]:
    roles = Role.CATEGORY, Role.GROUP, Role.ID, Role.TEXT
    return cells.once("vouching keys", lambda: cells.repeating_columns(*roles)[:_MOST_KEYS])


def _vouching_levels(hits: Hits, cells: Cells, key: int) -> tuple[Floats, Hashes] | None:
    """The limits and the levels, such as 'refund', of whose rows a good share have these hits."""
    levels = cells.levels(key)
    codes = levels.codes[hits.rows]
    found, counts = np.unique(codes[codes >= 0], return_counts=True)
    sizes = levels.counts[found]
    is_usual = (counts >= np.maximum(_LEAST_LEVEL_SHARE * sizes, _FEWEST_IN_LEVEL)) & (
        2 * sizes < len(cells)
    )
    found = found[is_usual][np.argsort(levels.hashes[found[is_usual]])]
    if not len(found):
        return None
    order: Integers = np.argsort(codes, kind="stable")
    ends = (np.searchsorted(codes[order], found, side) for side in ("left", "right"))
    limits = [_reach(hits.strengths[order[a:b]]) for a, b in zip(*ends, strict=True)]
    return np.array(limits), levels.hashes[found]


def _reach(strengths: Floats) -> float:
    """The strength from which a hit stands out even among these."""
    low, high = np.quantile(np.log(strengths), [0.25, 0.75], method="lower")
    reach = min(high + max(_CROWD_REACH * (high - low), np.log(_LEAST_REACH)), 690)
    return float(coarse(np.exp(reach)))
