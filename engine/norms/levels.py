"""How often each level of a category occurs, in the whole table or within each peer group."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import Features
from engine.core.parts import part
from engine.norms.rarity import FEWEST_ROWS, SIMILAR, handful, rarity_strength

_RARE_SHARE = 0.005
# Where more of the rows than this have a level of their own, new levels are routine.
_MOST_SINGLES_SHARE = 0.05
_FEW_ROWS, _FEW_CATEGORIES = 3, 5


@part("levels")
@dataclass(frozen=True, eq=False)
class LevelCounts:
    """Rows are in numbered groups; the whole table is the single group 0."""

    column: int
    level_count: int
    keys: Integers  # Ascending: group * (level_count + 2) + level, with unseen and blank last.
    counts: Integers
    strengths: Floats
    group_sizes: Integers
    unseen_strengths: Floats  # For each group.

    @classmethod
    def fit(cls, rows: Features, column: int, groups: Integers | int = 0) -> "LevelCounts":
        codes, level_count = rows.values[:, column], len(rows.fields[column].levels)
        keys, counts = _tally(_keys(codes, groups, level_count))
        group, level = np.divmod(keys, level_count + 2)
        sizes = np.bincount(group, counts).astype(np.int64)
        size = sizes[group]
        filled = counts * (level < level_count)

        # A level is rare for its column if few rows have a level that is about as rare.
        stride = (SIMILAR + 1) * len(codes)
        order = np.argsort(group * stride + counts)
        ranked, running = (group * stride + counts)[order], np.append(0, np.cumsum(filled[order]))
        similar = running[np.searchsorted(ranked, group * stride + SIMILAR * counts, "right")]
        similar -= running[np.searchsorted(ranked, group * stride)]
        most = np.array([handful(rows) for rows in sizes])[group]
        rare = (filled > 0) & (counts <= most) & (size >= FEWEST_ROWS)
        allowed = np.maximum(_RARE_SHARE * size, np.minimum(size // FEWEST_ROWS, _FEW_ROWS))
        # Many categories share the allowance, but a level that is alone in its rarity keeps it.
        rare &= similar <= np.where(
            similar == counts, allowed, allowed * min(_FEW_CATEGORIES / rows.category_count, 1)
        )

        singles = np.bincount(group, filled == 1)
        is_closed = singles <= np.maximum(_MOST_SINGLES_SHARE * sizes, 1)
        unseen = is_closed * rarity_strength(np.zeros(len(sizes)), sizes)
        strengths = rare * rarity_strength(counts, size)
        return cls(column, level_count, keys, counts, strengths, sizes, unseen)

    @property
    def typical_count(self) -> float:
        """How often the level of an average row occurs."""
        return float(np.average(self.counts, weights=self.counts))

    def look_up(self, codes: Floats, groups: Integers | int = 0) -> tuple[Integers, Floats]:
        """How many fitted rows of each row's group had its level, and how odd that makes it."""
        keys = _keys(codes, groups, self.level_count)
        key_count = len(self.group_sizes) * (self.level_count + 2)
        if key_count < len(keys):
            counts, strengths = self._search(np.arange(key_count))
            return counts[keys], strengths[keys]
        return self._search(keys)

    def _search(self, keys: Integers) -> tuple[Integers, Floats]:
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        seen = self.keys[places] == keys
        group, level = np.divmod(keys, self.level_count + 2)
        unseen = self.unseen_strengths[group] * (level <= self.level_count)
        return self.counts[places] * seen, np.where(seen, self.strengths[places], unseen)


def level_slots(codes: Floats, level_count: int) -> Integers:
    """Each level's position, then one for all unseen levels, then one for a blank."""
    return np.fmin(np.minimum(codes, level_count), level_count + 1).astype(np.int64)


def _keys(codes: Floats, groups: Integers | int, level_count: int) -> Integers:
    return groups * (level_count + 2) + level_slots(codes, level_count)


def _tally(keys: Integers) -> tuple[Integers, Integers]:
    if keys.max() > 4 * len(keys):
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    return np.flatnonzero(counts), counts[counts > 0]
