"""Answers "is the value at least the cut?" for every cut and row, as one bit each.

A column with few cuts is compared with each. A column with many is ranked among its cuts, and
all its answers then follow from the few bits of that rank, 64 rows to an operation.
"""

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Floats, Integers
from engine.core.parallel import row_blocks
from engine.forest.scratch import Scratch, Words

_MOST_COMPARED = 32  # Cuts in one column, above which ranking is faster.
_BATCH_COLUMNS = 16
_COMPARED_AT_ONCE = 128
_TILE_ROWS = 2_048
_BIT_MASKS = (1 << np.arange(8, dtype=np.uint8))[:, None, None]


class Comparisons:
    """A table with one line of bits for each given cut: line `lines[k]` is for `cuts[k]`."""

    def __init__(self, columns: Integers, cuts: Floats) -> None:
        order = np.argsort(cuts)
        order = order[np.argsort(columns[order], kind="stable")]
        used, firsts, counts = np.unique(columns[order], return_index=True, return_counts=True)
        self.lines = np.empty(len(cuts), np.intp)
        self.line_count = 0
        self._batches: list[tuple[Integers | slice, slice, _Compared | _Ranked]] = []
        for batch in _batches(counts):
            places = np.arange(counts[batch].max())[:, None]
            exists = places < counts[batch]
            members = order[(firsts[batch] + places)[exists]]
            padded = np.full(exists.shape, np.inf)
            padded[exists] = cuts[members]
            self.lines[members] = self.line_count + np.flatnonzero(exists)
            lines = slice(self.line_count, self.line_count + exists.size)
            kind = _Ranked if len(padded) > _MOST_COMPARED else _Compared
            self._batches.append((_as_slice(used[batch]), lines, kind(padded)))
            self.line_count = lines.stop

    def answer(self, block: Floats, scratch: Scratch) -> Words:
        """(lines, rows / 64) for (rows, columns) values. The rows are a multiple of 64."""
        table = scratch.array("table", (self.line_count, len(block) // 64))
        for columns, lines, batch in self._batches:
            values = _by_column(block, columns, scratch)
            batch.fill(table[lines].reshape(-1, len(values), table.shape[1]), values, scratch)
        return table


def _batches(counts: Integers) -> list[Integers]:
    """Runs of columns with about as many cuts as each other, since a batch is padded."""
    kinds = np.log2(counts / counts.max()).astype(np.intp)
    batches: list[Integers] = []
    for kind in range(kinds.min(), 1):
        alike = np.flatnonzero(kinds == kind)
        most = counts[alike].max(initial=1)
        size = _BATCH_COLUMNS if most > _MOST_COMPARED else _COMPARED_AT_ONCE // most
        batches += [alike[part] for part in row_blocks(len(alike), size)]
    return batches


def _as_slice(columns: Integers) -> Integers | slice:
    """Neighbouring columns can be read without a copy."""
    unbroken = columns[-1] - columns[0] + 1 == len(columns)
    return slice(columns[0], columns[-1] + 1) if unbroken else columns


def _by_column(block: Floats, columns: Integers | slice, scratch: Scratch) -> Floats:
    """(columns, rows), each column in one piece."""
    if block.strides[0] == block.itemsize:
        return block.T[columns]
    values = scratch.array("values", (len(block[0, columns]), len(block)), np.float64)
    for tile in row_blocks(len(block), _TILE_ROWS):  # So that each cache line is fetched once.
        values[:, tile] = block[tile, columns].T
    return values


def _pack(flags: NDArray[np.bool_ | np.uint8]) -> Words:
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)


class _Compared:
    def __init__(self, cuts: Floats) -> None:
        self._cuts = cuts[:, :, None]

    def fill(self, table: Words, values: Floats, scratch: Scratch) -> None:
        flags = scratch.array("flags", (len(self._cuts), *values.shape), np.bool_)
        table[:] = _pack(np.greater_equal(values, self._cuts, out=flags))


class _Ranked:
    """A value's rank is the number of its column's cuts that it reaches.

    The leading bits of its float32 distance from the middle cut name a bucket. Rounding keeps
    order, so a bucket that holds no cut has one rank, and only values in the others are searched.
    """

    def __init__(self, cuts: Floats) -> None:
        cut_count, column_count = cuts.shape
        self._rank_bits = cut_count.bit_length()
        self._key_bits = 9 + min(self._rank_bits + 1, 10)
        middles = cuts[np.isfinite(cuts).sum(axis=0) // 2, np.arange(column_count)]
        self._shifts = 0.0 - middles[:, None]  # Never -0.0, which would set -0.0 below 0.0.
        self._offsets = np.arange(column_count)[:, None] << self._key_bits
        # Padded, so that a search may step past the last cut.
        self._cuts = np.full((column_count, 2 << self._rank_bits), np.inf)
        self._cuts[:, :cut_count] = cuts.T
        rank_type = np.min_scalar_type(2 * cut_count + 1)
        self._buckets = np.empty((column_count, 1 << self._key_bits), rank_type)
        keys = self._keys(cuts.T, Scratch()) - self._offsets
        fullest = max(
            _fill_buckets(buckets, key[cut < np.inf])
            for buckets, key, cut in zip(self._buckets, keys, cuts.T, strict=True)
        )
        self._steps = [1 << power for power in reversed(range(fullest.bit_length()))]

    def fill(self, table: Words, values: Floats, scratch: Scratch) -> None:
        """Line t says rank > t. Each bit of the rank doubles the lines that are known."""
        planes = self._bit_planes(self._doubled_ranks(values, scratch), scratch)
        table[0] = planes[0]
        table[1] = 0
        for bit in range(1, self._rank_bits):
            known = 1 << bit
            upper = table[known : 2 * known]
            np.bitwise_and(table[: len(upper)], planes[bit], out=upper)
            table[:known] |= planes[bit]

    def _keys(self, values: Floats, scratch: Scratch) -> Integers:
        distances = scratch.array("distances", values.shape, np.float32)
        with np.errstate(over="ignore"):
            np.add(values, self._shifts, out=distances)
        keys = distances.view(np.uint32)
        keys >>= 32 - self._key_bits
        keys |= self._offsets.astype(np.uint32)
        indices = scratch.array("indices", values.shape, np.intp)
        indices[:] = keys
        return indices

    def _doubled_ranks(self, values: Floats, scratch: Scratch) -> Integers:
        ranks = scratch.array("ranks", values.shape, self._buckets.dtype)
        self._buckets.take(self._keys(values, scratch), out=ranks, mode="wrap")
        flags = scratch.array("flags", values.shape, np.bool_)
        np.bitwise_and(ranks, 1, out=flags.view(np.uint8), casting="unsafe")
        unsure = np.flatnonzero(flags)
        column = unsure // values.shape[1]
        exact = values[column, unsure - column * values.shape[1]]
        first = column * self._cuts.shape[1]
        place = first + (ranks.take(unsure) >> 1)
        cuts = self._cuts.ravel()
        for step in self._steps:
            place += step * (exact >= cuts[step - 1 :].take(place))
        ranks.ravel()[unsure] = 2 * (place - first)
        return ranks

    def _bit_planes(self, doubled: Integers, scratch: Scratch) -> list[Words]:
        planes: list[Words] = []
        for low in range(0, self._rank_bits, 8):
            byte = (doubled >> (low + 1)).astype(np.uint8, copy=False)
            masks = _BIT_MASKS[: self._rank_bits - low]
            flags = scratch.array("flags", (len(masks), *byte.shape), np.uint8)
            planes.extend(_pack(np.bitwise_and(byte, masks, out=flags)))
        return planes


def _fill_buckets(buckets: Integers, keys: Integers) -> int:
    """Give each bucket twice the number of cuts below it, plus one if it holds any itself.

    `keys` are the buckets of the ascending cuts. Returns the most cuts that any bucket holds.
    """
    half = len(buckets) // 2
    negative = keys[keys >= half][::-1]  # Negative floats ascend as their bits descend.
    gaps = np.diff(np.concatenate([[0], keys[len(negative) :], [half], negative, [2 * half]]))
    below = np.concatenate(
        [np.arange(len(negative), len(keys) + 1), np.arange(len(negative), -1, -1)]
    )
    buckets[:] = np.repeat(2 * below.astype(buckets.dtype), gaps)
    held, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    buckets[held] = 2 * firsts + 1
    return int(counts.max())
