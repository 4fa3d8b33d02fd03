"""Columns that another column settles, as a cost centre's code does its name."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.averaging import FEWEST_AVERAGED
from engine.core.features import Role
from engine.core.hashing import Hashes
from engine.core.parts import part
from engine.core.progress import stop_if_cancelled
from engine.findings.cells import Cells

_MOST_KEYS, _MOST_COLUMNS, _MOST_KEYS_EACH = 40, 200, 3
_FEWEST_PAIRS = 20
# Between two rows of one key, beyond chance. Blanks tell more, so for them less will do.
_LEAST_AGREEMENT, _LEAST_AGREEMENT_FOR_BLANKS = 0.7, 0.3
_MOST_CHANCE_FOR_BLANKS, _RARE_BLANKS = 0.05, 0.05
_LEAST_COVERED_SHARE = 0.2
_MOST_DISSENT, _MOST_DISSENT_OF_CHANCE = 0.1, 0.2
_FEWEST_RIVALS, _RIVAL_SHARE = 3, 0.15  # From which a key's second value is meant.
_MOST_MIXED_SHARE = 0.03
_OWN_LIFE, _MOST_ORDINARY_DISSENT, _FEW_ROWS = 1.25, 0.01, 2
_LARGE_KEY, _MOST_LONE_SHARE = 10, 0.1
# A column is meant to be filled if nearly every key has it in a fair share of its rows.
_LEAST_KEYS_SHARE, _LEAST_FILLED_SHARE = 0.9, 0.25


class Firmness(StrEnum):
    STRICT = "strict"  # Hardly any key has two values in earnest.
    USUAL = "usual"  # Many have, but a lone exception is rare.
    LOOSE = "loose"  # Only a blank can be called wrong.


@part("dependency")
@dataclass(frozen=True, eq=False)
class Dependency:
    """What one column holds for each of a key's levels that has five rows or more."""

    key: int
    column: int
    firmness: Firmness
    is_always_filled: bool
    levels: Hashes  # The key's, ascending. For each of them:
    expected: Integers  # A place among the values.
    agreeing: Integers
    filled: Integers
    rivals: Integers  # How many rows have its second value.
    values: Hashes  # Ascending.
    texts: tuple[str, ...]

    @property
    def are_mixed(self) -> np.ndarray:
        return _are_mixed(self.rivals, self.filled)

    @property
    def may_be_blank(self) -> bool:
        """Among a few values that the key only suggests, a blank may be one more of them."""
        shares = np.bincount(self.expected, self.agreeing) / self.agreeing.sum()
        return self.firmness is not Firmness.STRICT and shares @ shares >= _MOST_CHANCE_FOR_BLANKS


def find_dependencies(cells: Cells) -> tuple[Dependency, ...]:
    return tuple(filter(None, (_learn(cells, *pair) for pair in _likely_pairs(cells))))


def _likely_pairs(cells: Cells) -> Iterator[tuple[int, int]]:
    """Keys and columns in which neighbours agree, once a sample is sorted by the key."""
    words = cells.repeating_columns(Role.CATEGORY, Role.GROUP, Role.ID, Role.TEXT)
    if not words:
        return
    columns = [*words, *cells.repeating_columns(Role.DATE), *cells.repeating_columns(Role.NUMBER)]
    columns = [k for k in columns[:_MOST_COLUMNS] if len(cells.sampled_levels(k).hashes) > 1]
    if len(columns) < 2:
        return
    codes = np.array([cells.sampled_levels(k).codes for k in columns])
    counts = [cells.sampled_levels(k).counts for k in columns]
    chances = np.array([((each / each.sum()) ** 2).sum() for each in counts])
    is_sparse = (codes < 0).any(1) & (chances < _MOST_CHANCE_FOR_BLANKS)
    least = np.where(is_sparse, _LEAST_AGREEMENT_FOR_BLANKS, _LEAST_AGREEMENT)
    keys = [place for place, k in enumerate(columns) if cells.fields[k].role is not Role.NUMBER]
    merits = np.zeros((len(keys[:_MOST_KEYS]), len(columns)))
    for own, key in zip(merits, keys, strict=False):
        stop_if_cancelled()
        order = np.argsort(codes[key], kind="stable")
        is_pair = (np.diff(codes[key][order]) == 0) & (codes[key][order[1:]] >= 0)
        first, second = codes[:, order[:-1][is_pair]], codes[:, order[1:][is_pair]]
        are_filled = (first >= 0) & (second >= 0)
        pairs = are_filled.sum(1)
        agreement = ((are_filled & (first == second)).sum(1) / pairs.clip(1) - chances) / (
            1 - chances
        )
        own[:] = (agreement >= least) * (pairs >= _FEWEST_PAIRS) * agreement * np.sqrt(pairs)
        own[key] = 0
    for place, column in enumerate(columns):
        best = np.argsort(-merits[:, place], kind="stable")[:_MOST_KEYS_EACH]
        yield from ((columns[keys[k]], column) for k in best if merits[k, place] > 0)


def _learn(cells: Cells, key: int, column: int) -> Dependency | None:
    stop_if_cancelled()
    keys, values = cells.levels(key), cells.levels(column)
    width = len(values.hashes)
    is_filled = (keys.codes >= 0) & (values.codes >= 0)
    pairs = keys.codes[is_filled].astype(np.int64) * width + values.codes[is_filled]
    pairs, counts = np.unique(pairs, return_counts=True)
    owners, found = np.divmod(pairs, width)
    order = np.lexsort([values.hashes[found], -counts, keys.hashes[owners]])
    owners, found, counts = owners[order], found[order], counts[order]
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    filled = np.add.reduceat(counts, starts)
    has_rival = np.diff(starts, append=len(owners)) > 1
    rivals = np.append(counts, 0)[starts + 1] * has_rival
    kept = (filled >= FEWEST_AVERAGED) & (counts[starts] >= FEWEST_AVERAGED - 1)
    firsts, starts, filled, rivals = starts, starts[kept], filled[kept], rivals[kept]
    if len(np.unique(found[starts])) < 2 or filled.sum() < _LEAST_COVERED_SHARE * len(cells):
        return None
    sizes = keys.counts[owners[starts]]
    mostly_filled = np.count_nonzero(filled >= _LEAST_FILLED_SHARE * sizes)
    is_always_filled = (
        mostly_filled >= _LEAST_KEYS_SHARE * (keys.counts >= 2 * FEWEST_AVERAGED).sum()
    )
    shares = values.counts / values.counts.sum()
    # Among a few values, a blank that is as common as they are is one of them.
    is_always_filled &= (
        shares @ shares < _MOST_CHANCE_FOR_BLANKS or (values.codes < 0).mean() < _RARE_BLANKS
    )
    # A value that occurs only against its key is a slip. One found elsewhere too may be meant.
    is_dissent = np.repeat(kept, np.diff(firsts, append=len(owners)))
    is_dissent[starts] = False
    dissent = np.bincount(found[is_dissent], counts[is_dissent], width)
    ordinary = int(dissent[values.counts > _OWN_LIFE * dissent].sum())
    firmness = _firmness(counts[starts], filled, rivals, shares, ordinary)
    if firmness is Firmness.LOOSE and not (is_always_filled and (sizes > filled).any()):
        return None
    hashes, examples, expected = np.unique(
        values.hashes[found[starts]], return_index=True, return_inverse=True
    )
    texts = cells.level_texts(column, found[starts][examples])
    levels, agreeing = keys.hashes[owners[starts]], counts[starts]
    return Dependency(
        key,
        column,
        firmness,
        bool(is_always_filled),
        levels,
        expected,
        agreeing,
        filled,
        rivals,
        hashes,
        texts,
    )


def _firmness(
    agreeing: Integers, filled: Integers, rivals: Integers, shares: Floats, ordinary: int
) -> Firmness:
    dissent = 1 - agreeing.sum() / filled.sum()
    if dissent > min(_MOST_DISSENT, _MOST_DISSENT_OF_CHANCE * (1 - shares.max())):
        return Firmness.LOOSE
    is_unmixed = filled[_are_mixed(rivals, filled)].sum() <= _MOST_MIXED_SHARE * filled.sum()
    if is_unmixed and ordinary <= max(_MOST_ORDINARY_DISSENT * filled.sum(), _FEW_ROWS):
        return Firmness.STRICT
    exceptions = (filled - agreeing)[filled >= _LARGE_KEY]
    is_rare = (exceptions == 1).sum() <= _MOST_LONE_SHARE * (exceptions <= 1).sum()
    return Firmness.USUAL if is_rare else Firmness.LOOSE


def _are_mixed(rivals: Integers, filled: Integers) -> np.ndarray:
    return np.asarray(rivals >= np.maximum(_FEWEST_RIVALS, _RIVAL_SHARE * filled))
