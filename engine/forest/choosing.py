"""Chooses for each node, uniformly, one of the columns that vary in it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.parallel import row_blocks
from engine.forest.cells import Cells

SEARCH_CELLS = 1 << 20
_CACHED_CELLS = 1 << 14


class Chosen(NamedTuple):
    """Where no column was to be had, `low` equals `high`."""

    column: Integers  # (nodes,)
    values: Floats  # (rows,) with a blank as -inf
    low: Floats  # (nodes,)
    high: Floats


class ColumnChooser:
    """`starts` and `nodes` say where each row is, and in which node."""

    def __init__(
        self,
        cells: Cells,
        columns: Integers,
        has_blanks: bool,
        rng: np.random.Generator,
        pulse: Callable[[], None],
    ) -> None:
        self._cells = cells
        self._columns = columns
        self._has_blanks = has_blanks
        self._rng = rng
        self._pulse = pulse

    def choose(
        self, nodes: Integers, starts: Integers, node_count: int, taken: Integers | None = None
    ) -> Chosen:
        """`taken` is a column that each node must not have again."""
        column = self._draw(node_count, taken)
        values = self._read(starts, column.take(nodes))
        low, high = ranges(values, nodes, node_count)
        if (stuck := low == high).any():
            inside = np.flatnonzero(stuck.take(nodes))
            renumbered, starts = keep_nodes(stuck, nodes[inside], starts[inside])
            others = None if taken is None else taken[stuck]
            column[stuck] = found = self._redraw(column[stuck], renumbered, starts, others)
            values[inside] = again = self._read(starts, found.take(renumbered))
            low[stuck], high[stuck] = ranges(again, renumbered, found.size)
        return Chosen(column, values, low, high)

    def _read(self, starts: Integers, columns: Integers) -> Floats:
        values = self._cells.read(starts, columns)
        return np.fmax(values, -np.inf, out=values) if self._has_blanks else values

    def _draw(self, shape: int | tuple[int, int], taken: Integers | None) -> Integers:
        if taken is None:
            return self._columns.take(self._rng.integers(self._columns.size, size=shape))
        drawn = self._columns.take(self._rng.integers(self._columns.size - 1, size=shape))
        return np.where(drawn == taken, self._columns[-1], drawn)

    def _redraw(
        self, chosen: Integers, nodes: Integers, starts: Integers, taken: Integers | None
    ) -> Integers:
        """Replaces each node's `chosen` column with one that varies in it, if any does.

        Ever longer lists of random columns are tried first, so wide tables are seldom read whole.
        """
        waiting = np.arange(chosen.size)
        width = 2
        while waiting.size:
            barred = None if taken is None else taken[waiting, None]
            last_round = 2 * width >= self._columns.size
            if last_round:
                candidates = np.broadcast_to(self._columns, (waiting.size, self._columns.size))
            else:
                candidates = self._draw((waiting.size, width), barred)
            found = np.zeros(waiting.size, np.bool_)
            seen = np.zeros(waiting.size, np.intp)
            step = max(SEARCH_CELLS // nodes.size, 1)
            for first in range(0, candidates.shape[1], step):
                self._pulse()
                part = candidates[:, first : first + step]
                varies = self._vary(part, nodes, starts)
                counts = (varies if barred is None else varies & (part != barred)).cumsum(axis=1)
                seen += counts[:, -1]
                # Reservoir sampling: every varying candidate so far is equally likely to be kept.
                pick = self._rng.integers(np.maximum(seen, 1))
                new = np.flatnonzero(pick < counts[:, -1])
                chosen[waiting[new]] = part[new, (counts[new] > pick[new, None]).argmax(axis=1)]
                found[new] = True
            if last_round:
                break
            waiting = waiting[~found]
            nodes, starts = keep_nodes(~found, nodes, starts)
            width *= 4
        return chosen

    def _vary(self, candidates: Integers, nodes: Integers, starts: Integers) -> Flags:
        """(nodes, candidates) whether some row differs from one chosen row of its node."""
        example = np.empty(len(candidates), np.intp)
        example[nodes] = starts
        width = candidates.shape[1]
        expected = self._read(example[:, None], candidates)
        varies = np.zeros(candidates.shape, np.bool_)
        for rows in row_blocks(len(nodes), max(_CACHED_CELLS // width, 1)):
            own = nodes[rows]
            values = self._read(starts[rows, None], candidates.take(own, axis=0))
            places = np.flatnonzero(values != expected.take(own, axis=0))
            row = places // width
            varies.ravel()[places + (own.take(row) - row) * width] = True
        return varies


def keep_nodes(kept: Flags, nodes: Integers, *of_rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Drop the rows of the other nodes, and number the kept nodes from zero."""
    if kept.all():
        return nodes, *of_rows
    rows = np.flatnonzero(kept.take(nodes))
    return (kept.cumsum() - 1).take(nodes.take(rows)), *(array.take(rows) for array in of_rows)


def ranges(values: Floats, nodes: Integers, node_count: int) -> tuple[Floats, Floats]:
    low, high = np.full(node_count, np.inf), np.full(node_count, -np.inf)
    np.minimum.at(low, nodes, values)
    np.maximum.at(high, nodes, values)
    return low, high
