"""Answers "is the value at least the cut?" for every cut and row, as one bit each.

Columns with few cuts are compared with each. With many, they are ranked among their cuts, and all
the answers then follow from the few bits of that rank, 64 rows to an operation.
"""

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Floats, Integers
from engine.core.parallel import row_blocks
from engine.forest.ranks import Ranker, as_slice
from engine.forest.scratch import FIRST, SECOND, Scratch, Words

_MOST_COMPARED = 20  # Cuts to a column, above which ranking is faster.
_RANKED_AT_ONCE, _COMPARED_AT_ONCE = 3_072, 128  # Cuts
_TILE_ROWS = 2_048
_BIT_MASKS = (1 << np.arange(8, dtype=np.uint8))[:, None, None]


class Comparisons:
    """A table with one line of bits for each given cut: line `lines[k]` is for `cuts[k]`."""

    def __init__(self, columns: Integers, cuts: Floats) -> None:
        order = np.argsort(cuts)
        order = order[np.argsort(columns[order], kind="stable")]
        used, firsts, counts = np.unique(columns[order], return_index=True, return_counts=True)
        is_ranked = len(cuts) > _MOST_COMPARED * len(used)
        self._ranker = Ranker(used, counts, cuts[order]) if is_ranked else None
        self.lines = np.empty(len(cuts), np.intp)
        self.line_count = 0
        self._batches: list[tuple[Integers | slice, slice, Floats]] = []
        for batch in _batches(counts, _RANKED_AT_ONCE if is_ranked else _COMPARED_AT_ONCE):
            places = np.arange(counts[batch].max())[:, None]
            exists = places < counts[batch]
            members = order[(firsts[batch] + places)[exists]]
            padded = np.full(exists.shape, np.inf)
            padded[exists] = cuts[members]
            self.lines[members] = self.line_count + np.flatnonzero(exists)
            lines = slice(self.line_count, self.line_count + exists.size)
            self._batches.append((as_slice(batch if is_ranked else used[batch]), lines, padded))
            self.line_count = lines.stop

    def answer(self, block: Floats, scratch: Scratch) -> Words:
        """(lines, rows / 64) for (rows, columns) values. The rows are a multiple of 64."""
        table = scratch.array("table", (self.line_count, len(block) // 64))
        ranks = self._ranker.doubled_ranks(block, scratch) if self._ranker else None
        for columns, lines, cuts in self._batches:
            part = table[lines].reshape(*cuts.shape, -1)
            if ranks is None:
                flags = scratch.array(FIRST, (*cuts.shape, len(block)), np.bool_)
                values = _by_column(block, columns, scratch)
                part[:] = _pack(np.greater_equal(values, cuts[:, :, None], out=flags))
            else:
                _fill_from_ranks(part, ranks[columns], scratch)
        return table


def _batches(counts: Integers, most_cuts: int) -> list[Integers]:
    """Runs of columns with about as many cuts as each other, since a batch is padded."""
    kinds = np.frexp(counts)[1]  # The bits that a rank needs.
    batches: list[Integers] = []
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        size = max(most_cuts // counts[alike].max(), 1)
        batches += [alike[part] for part in row_blocks(len(alike), size)]
    return batches


def _by_column(block: Floats, columns: Integers | slice, scratch: Scratch) -> Floats:
    """(columns, rows), each column in one piece."""
    if block.strides[0] == block.itemsize:
        return block.T[columns]
    values = scratch.array(SECOND, (len(block[0, columns]), len(block)), np.float64)
    for tile in row_blocks(len(block), _TILE_ROWS):  # So that each cache line is fetched once.
        values[:, tile] = block[tile, columns].T
    return values


def _pack(flags: NDArray[np.bool_ | np.uint8]) -> Words:
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)


def _fill_from_ranks(table: Words, doubled: Integers, scratch: Scratch) -> None:
    """Line t says rank > t. Each bit of the rank doubles the lines that are known."""
    planes: list[Words] = []
    bits = len(table).bit_length() + 1
    for low in range(0, bits, 8):
        byte = (doubled >> low if low else doubled).astype(np.uint8, copy=False)
        masks = _BIT_MASKS[not low : bits - low]
        flags = scratch.array(FIRST, (len(masks), *byte.shape), np.uint8)
        planes.extend(_pack(np.bitwise_and(byte, masks, out=flags)))
    table[0] = planes[0]
    table[1:2] = 0
    for bit in range(1, len(planes)):
        known = 1 << bit
        upper = table[known : 2 * known]
        np.bitwise_and(table[: len(upper)], planes[bit], out=upper)
        table[:known] |= planes[bit]
