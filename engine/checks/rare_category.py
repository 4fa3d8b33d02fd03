"""A level with a handful of rows, in a column where few levels are that rare."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.wording import times
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits, Level
from engine.findings.phrases import Phrases
from engine.norms.fences import NEAR_MISS
from engine.norms.levels import LevelCounts
from engine.norms.norms import Norms
from engine.norms.rarity import FEWEST_ROWS, SIMILAR, handful

_RARE, _NEW, _IN_GROUP = range(3)
_LONG_TAIL = 6
_NEW_STRENGTH = 1.5


@dataclass(frozen=True, eq=False)
class RareCategory(Check):
    key = "rare_category"
    label = "Rare category"
    help = "A category is rare for its column, or among the row's peers."
    titles = "Rare values of {}", "New values of {}", "Values of {} that are rare in their group"

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self | None:
        return cls() if norms.levels or norms.peers else None

    def find(self, cells: Cells, norms: Norms) -> Hits:
        hits = [_rare(levels, cells) for levels in norms.levels]
        hits += [_unseen(cells.values[:, s.column], s.column, s.level_count) for s in norms.levels]
        if norms.peers and (groups := cells.features.groups) is not None:
            hits.append(_unseen(groups, len(cells.features.fields), len(norms.peers.field.levels)))
        slots = cells.read_by(norms).slots
        for levels in norms.peers.levels if norms.peers else ():
            rare = _rare(levels, cells, slots)
            own = slots[rare.rows]
            hits.append(rare.where((own > 0) & (levels.group_sizes[own] >= FEWEST_ROWS)))
        return Hits.join(hits)

    def novelties(self, cells: Cells, norms: Norms) -> Hits:
        hits = Hits.join(_rare(levels, cells) for levels in norms.levels)
        return hits.where(hits.causes == _NEW)

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        cell, total = say.cell(hit.row, hit.column), say.fitted_count
        if hit.cause == _RARE:
            return Clause(f"{cell} occurs {times(hit.detail)} in {total}")
        if hit.cause == _NEW:
            return Clause(f"{cell} is new: none of the {total} fitted rows has it")
        assert say.norms.peers is not None
        size = say.norms.peers.levels[0].group_sizes[say.readings.slots[hit.row]]
        often = f"occurs {times(hit.detail)} in" if hit.detail else "never occurs in"
        return Clause(f"{cell} {often} {size:,} rows{say.among(hit.row)}")


def _unseen(codes: Floats, column: int, level_count: int) -> Hits:
    """Even where new levels are routine, as suppliers are, the analyst wants to see them."""
    rows = np.flatnonzero(codes >= level_count)
    return Hits.of(rows, column, _NEW_STRENGTH, Level.NOTED, cause=_NEW)


def _rare(levels: LevelCounts, cells: Cells, slots: Integers | None = None) -> Hits:
    codes = cells.values[:, levels.column]
    counts, strengths = levels.look_up(codes, 0 if slots is None else slots)
    rows = np.flatnonzero(strengths > NEAR_MISS)
    cause = np.where(counts[rows], _RARE, _NEW) if slots is None else _IN_GROUP
    # Where a list tails off into many small entries, the last of them are to be expected.
    is_tail = (
        np.count_nonzero(levels.counts <= SIMILAR * handful(levels.group_sizes.sum())) >= _LONG_TAIL
    )
    level = np.where(is_tail & (cause == _RARE), Level.CROWDED, Level.LIKELY)
    return Hits.of(rows, levels.column, strengths[rows], level, cause=cause, detail=counts[rows])


CHECK = RareCategory
