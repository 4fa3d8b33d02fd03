"""Ranks values among their column's cuts, mostly by one table look-up each."""

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.parallel import row_blocks
from engine.forest.scratch import FIRST, SECOND, Scratch

_TURNED_CELLS, _TILE_CELLS = 1 << 16, 1 << 17
_SIGN_AND_EXPONENT_BITS, _MOST_FRACTION_BITS = 9, 10
_SPARE_BITS = 2  # Past those that count a column's cuts. Each halves the values to be searched.
_RUN = 8  # Buckets that are filled as one, unless they hold a cut.


class Ranker:
    """A value's rank is the number of its column's cuts that it reaches.

    The leading bits of its float32 distance from the middle cut name a bucket. Rounding keeps
    order, so a bucket that holds no cut has one rank, and only values in the others are searched.
    """

    def __init__(self, columns: Integers, counts: Integers, cuts: Floats) -> None:
        """`cuts` has so many `counts` for each of the `columns` in turn, ascending."""
        self._columns = columns
        firsts, owners = counts.cumsum() - counts, np.repeat(np.arange(len(counts)), counts)
        fraction_bits = min(int(counts.mean()).bit_length() + _SPARE_BITS, _MOST_FRACTION_BITS)
        self._key_bits = _SIGN_AND_EXPONENT_BITS + fraction_bits
        with np.errstate(over="ignore"):
            singles = cuts.astype(np.float32)
        # Never -0.0, which would set -0.0 below 0.0.
        self._shifts = 0 - np.nan_to_num(singles[firsts + counts // 2])
        self._offsets = np.arange(len(counts), dtype=np.uint32) << self._key_bits
        held = np.sort(self._keys(singles, owners)).astype(np.intp)
        self._buckets = _buckets(held, counts, 1 << self._key_bits)
        fullest = int(np.unique_counts(held).counts.max())
        self._steps = [1 << power for power in reversed(range(fullest.bit_length()))]
        # Padded, so that a search may step past the last cut.
        self._cuts = np.full((len(counts), counts.max() + 2 * fullest), np.inf)
        self._cuts[owners, np.arange(len(cuts)) - firsts[owners]] = cuts

    def doubled_ranks(self, block: Floats, scratch: Scratch) -> Integers:
        """(columns, rows) twice the ranks, for (rows, all columns) values."""
        ranks = scratch.array("ranks", (len(self._columns), len(block)), self._buckets.dtype)
        singles = self._singles(block, scratch)
        for some in row_blocks(len(ranks), max(_TILE_CELLS // len(block), 1)):
            indices = scratch.array(SECOND, ranks[some].shape, np.intp)
            indices[:] = self._keys(singles[some], (some, None))
            self._buckets.take(indices, out=ranks[some], mode="wrap")
        flags = scratch.array(SECOND, ranks.shape, np.bool_)
        np.bitwise_and(ranks, 1, out=flags.view(np.uint8), casting="unsafe")
        unsure = np.flatnonzero(flags)
        column = unsure // len(block)
        exact = block[unsure - column * len(block), self._columns.take(column)]
        first = column * self._cuts.shape[1]
        place = first + (ranks.take(unsure) >> 1)
        cuts = self._cuts.ravel()
        for step in self._steps:
            place += step * (exact >= cuts[step - 1 :].take(place))
        ranks.ravel()[unsure] = 2 * (place - first)
        return ranks

    def _singles(self, block: Floats, scratch: Scratch) -> np.ndarray:
        """(columns, rows) as float32."""
        singles = scratch.array(FIRST, (len(self._columns), len(block)), np.float32)
        columns = as_slice(self._columns)
        with np.errstate(over="ignore"):
            if block.strides[0] == block.itemsize:
                singles[:] = block[:, columns].T
                return singles
            # A table that lies by row is read in that order, and turned while it is in the cache.
            for rows in row_blocks(len(block), max(_TURNED_CELLS // len(singles), 1)):
                singles[:, rows] = block[rows, columns].astype(np.float32).T
        return singles

    def _keys(self, singles: np.ndarray, columns: Integers | tuple[slice, None]) -> Integers:
        """In place."""
        with np.errstate(over="ignore"):
            singles += self._shifts[columns]
        keys = singles.view(np.uint32)
        keys >>= 32 - self._key_bits
        keys |= self._offsets[columns]
        return keys


def as_slice(columns: Integers) -> Integers | slice:
    """Neighbouring columns, in ascending order, can be read without a copy."""
    unbroken = columns[-1] - columns[0] + 1 == len(columns)
    return slice(columns[0], columns[-1] + 1) if unbroken else columns


def _buckets(held: Integers, counts: Integers, each_column: int) -> Integers:
    """For each bucket, twice the number of cuts below it, plus one if it holds any itself.

    `held` are the cuts' buckets, ascending. A column has its positive distances first, and then
    the negative ones, which descend as their bits ascend.
    """
    half, total = each_column // 2, each_column * len(counts)
    edges = np.arange(0, total + 1, half)
    before = held.searchsorted(edges)
    bases = np.repeat(before[2::2], 2)
    bases[::2] -= before[1::2] + before[:-1:2]

    def entries(starts: Integers, count: int) -> Integers:
        """(starts, count) for runs of buckets."""
        passed = held.searchsorted(starts[:, None] + np.arange(count + 1))
        first, last, side = passed[:, :-1], passed[:, 1:], starts[:, None] // half
        below = bases.take(side, mode="clip") + np.where(side & 1, -last, first)
        return (2 * below + (last > first)).astype(np.min_scalar_type(2 * counts.max() + 1))

    mixed = held // _RUN
    starts = np.sort(np.concatenate([mixed + 1, edges // _RUN]))
    alike = entries(starts[:-1] * _RUN, 1)
    runs = np.repeat(np.repeat(alike, _RUN, axis=1), np.diff(starts), axis=0)
    runs[mixed] = entries(mixed * _RUN, _RUN)
    return runs.ravel()
