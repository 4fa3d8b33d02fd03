"""Grows many trees at once, one level at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers, read_only
from engine.core.errors import SettingsError
from engine.core.parallel import map_threads, row_blocks
from engine.core.progress import SILENT, Progress
from engine.forest.cells import Cells
from engine.forest.forest import Forest

MOST_NODES = 100_000_000  # 24 bytes each
_GROUP_ROWS = 1 << 16  # Subsampled rows that are split together.
_SEARCH_CELLS = 1 << 20


class _Level(NamedTuple):
    """The nodes at one depth. Their children are the next level, in pairs and in this order."""

    size: Integers
    column: Integers
    cut: Floats


def grow_forest(
    X: Floats,
    trees: int = 100,
    subsample_size: int = 256,
    height_limit: int | str | None = "auto",
    seed: int = 0,
    progress: Progress = SILENT,
    threads: int | None = None,
) -> Forest:
    """A forest on (rows, columns) finite float64 numbers.

    `height_limit` is a depth, "auto" for ceil(log2(subsample)), or None for fully grown trees.
    """
    subsample_size = min(subsample_size, len(X))
    limit = _depth_limit(height_limit, subsample_size)
    most_nodes = trees * 2 * min(subsample_size, 2 ** min(limit, 40))
    if most_nodes > MOST_NODES:
        raise SettingsError(
            f"{trees:,} trees of {subsample_size:,} rows could have {most_nodes:,} nodes, and the "
            f"limit is {MOST_NODES:,}. Use fewer trees, a smaller subsample or a height limit."
        )
    cells = Cells(X)
    columns = _varying_columns(X, progress)
    groups = row_blocks(trees, max(_GROUP_ROWS // subsample_size, 1))
    done = 0.0

    def note_done(share: float) -> None:
        nonlocal done
        done = share
        progress(done)

    def grow_group(number: int) -> list[_Level]:
        rng = np.random.default_rng([seed, number])
        count = groups[number].stop - groups[number].start
        rows = _draw_subsamples(len(X), count, subsample_size, rng)
        return _Grower(cells, columns, rng, lambda: progress(done)).grow(rows, limit)

    counter = Progress(lambda step, share: note_done(0.9 * share))
    grown = map_threads(grow_group, range(len(groups)), counter, threads)
    return _join(grown, X.shape[1], progress.part(0.9, 1))


def _depth_limit(height_limit: int | str | None, subsample_size: int) -> int:
    if height_limit == "auto":
        return (subsample_size - 1).bit_length()
    return subsample_size if height_limit is None else int(height_limit)


def _varying_columns(X: Floats, progress: Progress) -> Integers:
    varies = (X[:: len(X) // 32 + 1] != X[0]).any(axis=0)
    for block in row_blocks(len(X), max(4 * _SEARCH_CELLS // X.shape[1], 1)):
        unsure = np.flatnonzero(~varies)
        if not unsure.size:
            break
        progress(0.0)
        varies[unsure] = (X[block, unsure] != X[0, unsure]).any(axis=0)
    return np.flatnonzero(varies)


def _draw_subsamples(row_count: int, trees: int, size: int, rng: np.random.Generator) -> Integers:
    """(trees, size) row numbers, without repeats within a tree."""
    if size == row_count:
        return np.tile(np.arange(size), (trees, 1))
    if row_count <= 8 * size:
        return rng.random((trees, row_count)).argpartition(size, axis=1)[:, :size]
    rows = rng.integers(row_count, size=(trees, size))
    while True:
        rows.sort(axis=1)
        repeats = rows[:, 1:] == rows[:, :-1]
        if not repeats.any():
            return rows
        rows[:, 1:][repeats] = rng.integers(row_count, size=np.count_nonzero(repeats))


class _Grower:
    """Grows one group of trees. `starts` and `nodes` say where each row is, and in which node."""

    def __init__(
        self, cells: Cells, columns: Integers, rng: np.random.Generator, pulse: Callable[[], None]
    ) -> None:
        self._cells = cells
        self._columns = columns
        self._rng = rng
        self._pulse = pulse

    def grow(self, subsamples: Integers, limit: int) -> list[_Level]:
        trees, subsample_size = subsamples.shape
        starts = self._cells.row_starts(subsamples.ravel())
        nodes = np.repeat(np.arange(trees), subsample_size)
        size = np.full(trees, subsample_size)
        levels: list[_Level] = []
        while size.size:
            self._pulse()
            level = _Level(
                size.astype(np.int32), np.zeros(size.size, np.int32), np.full(size.size, np.inf)
            )
            levels.append(level)
            if len(levels) > limit or not self._columns.size:
                break
            crowded = size > 1
            nodes, starts = _keep_nodes(crowded, nodes, starts)
            splitting = np.flatnonzero(crowded)
            column = self._draw_columns(splitting.size)
            values = self._cells.read(starts, column.take(nodes))
            low, high = _ranges(values, nodes, splitting.size)
            if (stuck := low == high).any():
                inside = np.flatnonzero(stuck.take(nodes))
                column[stuck] = self._redraw(*_keep_nodes(stuck, nodes[inside], starts[inside]))
                values[inside] = self._cells.read(starts[inside], column.take(nodes[inside]))
                low, high = _ranges(values, nodes, splitting.size)
                varies = low < high
                nodes, starts, values = _keep_nodes(varies, nodes, starts, values)
                splitting, column = splitting[varies], column[varies]
                low, high = low[varies], high[varies]
            cut = self._draw_cuts(low, high)
            level.column[splitting], level.cut[splitting] = column, cut
            nodes = 2 * nodes + (values >= cut.take(nodes))
            size = np.bincount(nodes)
        return levels

    def _draw_columns(self, shape: int | tuple[int, int]) -> Integers:
        return self._columns.take(self._rng.integers(self._columns.size, size=shape))

    def _draw_cuts(self, low: Floats, high: Floats) -> Floats:
        """Uniform in (low, high]. `high - low` could overflow, and rounding could reach `low`."""
        share = self._rng.random(low.size)
        with np.errstate(over="ignore"):
            cut = np.minimum(low * (1 - share) + high * share, high)
        stuck = cut <= low
        cut[stuck] = np.nextafter(low[stuck], high[stuck])
        return cut

    def _redraw(self, nodes: Integers, starts: Integers) -> Integers:
        """For each node, a uniform choice among the columns that vary in it, if any does.

        Ever longer lists of random columns are tried first, so wide tables are seldom read whole.
        """
        waiting = np.arange(nodes.max() + 1)
        chosen = np.zeros(waiting.size, np.intp)
        width = 2
        while waiting.size:
            last_round = 2 * width >= self._columns.size
            if last_round:
                candidates = np.broadcast_to(self._columns, (waiting.size, self._columns.size))
            else:
                candidates = self._draw_columns((waiting.size, width))
            found = np.zeros(waiting.size, np.bool_)
            seen = np.zeros(waiting.size, np.intp)
            step = max(_SEARCH_CELLS // nodes.size, 1)
            for first in range(0, candidates.shape[1], step):
                self._pulse()
                part = candidates[:, first : first + step]
                counts = self._vary(part, nodes, starts).cumsum(axis=1)
                seen += counts[:, -1]
                # Reservoir sampling: every varying candidate so far is equally likely to be kept.
                pick = self._rng.integers(np.maximum(seen, 1))
                new = np.flatnonzero(pick < counts[:, -1])
                chosen[waiting[new]] = part[new, (counts[new] > pick[new, None]).argmax(axis=1)]
                found[new] = True
            if last_round:
                break
            waiting = waiting[~found]
            nodes, starts = _keep_nodes(~found, nodes, starts)
            width *= 4
        return chosen

    def _vary(self, candidates: Integers, nodes: Integers, starts: Integers) -> Flags:
        """(nodes, candidates) whether some row differs from one chosen row of its node."""
        example = np.empty(len(candidates), np.intp)
        example[nodes] = starts
        expected = self._cells.read(example[:, None], candidates).take(nodes, axis=0)
        values = self._cells.read(starts[:, None], candidates[nodes])
        row, candidate = np.divmod(np.flatnonzero(values != expected), candidates.shape[1])
        varies = np.zeros(candidates.shape, np.bool_)
        varies[nodes[row], candidate] = True
        return varies


def _keep_nodes(kept: Flags, nodes: Integers, *of_rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Drop the rows of the other nodes, and number the kept nodes from zero."""
    if kept.all():
        return nodes, *of_rows
    rows = np.flatnonzero(kept.take(nodes))
    return (kept.cumsum() - 1).take(nodes.take(rows)), *(array.take(rows) for array in of_rows)


def _ranges(values: Floats, nodes: Integers, node_count: int) -> tuple[Floats, Floats]:
    low, high = np.full(node_count, np.inf), np.full(node_count, -np.inf)
    np.minimum.at(low, nodes, values)
    np.maximum.at(high, nodes, values)
    return low, high


def _join(groups: list[list[_Level]], column_count: int, progress: Progress) -> Forest:
    total = sum(level.size.size for levels in groups for level in levels)
    column, left, depth, size = (np.empty(total, np.int32) for _ in range(4))
    cut = np.empty(total)
    roots, start = [], 0
    while groups:
        levels = groups.pop(0)  # Freed as soon as it is copied.
        roots.append(start + np.arange(levels[0].size.size))
        for number, level in enumerate(levels):
            stop = start + level.size.size
            size[start:stop], column[start:stop], cut[start:stop] = level
            depth[start:stop] = number
            splits = np.flatnonzero(level.cut < np.inf)
            left[start:stop] = np.arange(start, stop)
            left[start + splits] = stop + 2 * np.arange(splits.size)
            start = stop
        progress(start / total)
    return Forest(
        roots=read_only(np.concatenate(roots)),
        column=read_only(column),
        cut=read_only(cut),
        left=read_only(left),
        depth=read_only(depth),
        size=read_only(size),
        column_count=column_count,
    )
