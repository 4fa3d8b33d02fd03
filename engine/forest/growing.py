"""Grows many trees at once, one level at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats, Integers, read_only
from engine.core.errors import SettingsError
from engine.core.parallel import map_threads, row_blocks
from engine.core.progress import SILENT, Progress
from engine.forest.cells import Cells
from engine.forest.choosing import SEARCH_CELLS, Chosen, ColumnChooser, keep_nodes
from engine.forest.forest import Forest
from engine.forest.level_sets import LEVEL_BITS, LevelSets
from engine.forest.splitter import Splits, Splitter
from engine.forest.splitting import PLAIN, Splitting
from engine.forest.trees import Slants

MOST_NODES = 100_000_000  # 24 bytes each, and 12 more with oblique splits.
_GROUP_ROWS = 1 << 16  # Subsampled rows that are split together.
_CENTRE_ROWS = 500


class _Level(NamedTuple):
    """The nodes at one depth. Their children are the next level, in pairs and in this order."""

    size: Integers
    inner: Integers  # Those that are split,
    splits: Splits | None  # and how.


def grow_forest(
    X: Floats,
    trees: int = 100,
    subsample_size: int = 256,
    height_limit: int | str | None = "auto",
    seed: int = 0,
    progress: Progress = SILENT,
    threads: int | None = None,
    splitting: Splitting = PLAIN,
) -> Forest:
    """A forest on (rows, columns) float64 numbers, which are finite but for `splitting.blanks`.

    `height_limit` is a depth, or None or "none" for fully grown trees. For random cuts, "auto" is
    ceil(log2(subsample)). Fair cuts go on to leaves of one or two rows, which score as if fully
    grown.
    """
    subsample_size = min(subsample_size, len(X))
    limit, leaf_rows = _depth_limit(height_limit, subsample_size), 1
    if height_limit == "auto" and splitting.fair:
        limit, leaf_rows = subsample_size, 2  # c(2) is exactly the one split that is left out.
    most_nodes = trees * 2 * min(subsample_size, 2 ** min(limit, 40))
    if most_nodes > MOST_NODES:
        raise SettingsError(
            f"{trees:,} trees of {subsample_size:,} rows could have {most_nodes:,} nodes, and the "
            f"limit is {MOST_NODES:,}. Use fewer trees, a smaller subsample or a height limit."
        )
    cells = Cells(X)
    columns = _varying_columns(X, progress)
    if columns.size < 2:
        splitting = replace(splitting, oblique=False)
    groups = row_blocks(trees, max(_GROUP_ROWS // subsample_size, 1))
    done = 0.0

    def note_done(share: float) -> None:
        nonlocal done
        done = share
        progress(done)

    def pulse() -> None:
        progress(done)

    def grow_group(number: int) -> list[_Level]:
        rng = np.random.default_rng([seed, number])
        count = groups[number].stop - groups[number].start
        rows = _draw_subsamples(len(X), count, subsample_size, rng)
        chooser = ColumnChooser(cells, columns, splitting.blanks, rng, pulse)
        splitter = Splitter(splitting, chooser, rng)
        return _grow(
            cells.row_starts(rows),
            chooser,
            splitter,
            limit if columns.size else 0,
            leaf_rows,
            pulse,
        )

    counter = Progress(lambda step, share: note_done(0.9 * share))
    grown = map_threads(grow_group, range(len(groups)), counter, threads)
    return _join(grown, X, splitting, progress.part(0.9, 1))


def _depth_limit(height_limit: int | str | None, subsample_size: int) -> int:
    if height_limit == "auto":
        return (subsample_size - 1).bit_length()
    return subsample_size if height_limit is None or height_limit == "none" else int(height_limit)


def _varying_columns(X: Floats, progress: Progress) -> Integers:
    """A column with a blank counts as one, even if it has nothing else."""
    varies = (X[:: len(X) // 32 + 1] != X[0]).any(axis=0)
    for block in row_blocks(len(X), max(4 * SEARCH_CELLS // X.shape[1], 1)):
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


def _grow(
    subsamples: Integers,
    chooser: ColumnChooser,
    splitter: Splitter,
    limit: int,
    leaf_rows: int,
    pulse: Callable[[], None],
) -> list[_Level]:
    """One group of trees. `starts` and `nodes` say where each row is, and in which node."""
    trees, subsample_size = subsamples.shape
    starts = subsamples.ravel()
    nodes = np.repeat(np.arange(trees), subsample_size)
    size = np.full(trees, subsample_size)
    levels: list[_Level] = []
    while len(levels) < limit and (crowded := size > leaf_rows).any():
        pulse()
        nodes, starts = keep_nodes(crowded, nodes, starts)
        inner = np.flatnonzero(crowded)
        column, values, low, high = chosen = chooser.choose(nodes, starts, inner.size)
        if not (varies := low < high).all():
            if not varies.any():
                break
            nodes, starts, values = keep_nodes(varies, nodes, starts, values)
            inner, chosen = inner[varies], Chosen(column[varies], values, low[varies], high[varies])
        splits, goes_right = splitter.split(chosen, nodes, starts, size.take(inner))
        levels.append(_Level(size.astype(np.int32), inner.astype(np.int32), splits))
        nodes = 2 * nodes + goes_right
        size = np.bincount(nodes)
    return [*levels, _Level(size.astype(np.int32), size[:0], None)]


def _join(
    groups: list[list[_Level]], X: Floats, splitting: Splitting, progress: Progress
) -> Forest:
    total = sum(level.size.size for levels in groups for level in levels)
    column, depth, size = (np.zeros(total, np.int32) for _ in range(3))
    left, cut = np.arange(total, dtype=np.int32), np.full(total, np.inf)
    slanted = total * splitting.oblique
    partner, slope = np.zeros(slanted, np.int32), np.zeros(slanted)
    roots, level_keys, start = [], [np.empty(0, np.int64)], 0
    while groups:
        levels = groups.pop(0)  # Freed as soon as it is copied.
        roots.append(start + np.arange(levels[0].size.size))
        for number, (sizes, inner, splits) in enumerate(levels):
            stop, nodes = start + sizes.size, start + inner.astype(np.int64)
            size[start:stop], depth[start:stop] = sizes, number
            left[nodes] = stop + 2 * np.arange(nodes.size)
            start = stop
            if splits is None:
                continue
            column[nodes], cut[nodes] = splits.column, splits.cut
            if splits.partner is not None:
                partner[nodes], slope[nodes] = splits.partner, splits.slope
            owners, held = np.divmod(splits.level_keys, 1 << LEVEL_BITS)
            level_keys.append(nodes[owners] << LEVEL_BITS | held)
        progress(start / total)
    keys = read_only(np.concatenate(level_keys))
    return Forest(
        roots=read_only(np.concatenate(roots)),
        column=read_only(column),
        cut=read_only(cut),
        left=read_only(left),
        depth=read_only(depth),
        size=read_only(size),
        column_count=X.shape[1],
        splitting=splitting,
        slants=Slants(read_only(partner), read_only(slope), _centres(X)) if slanted else None,
        level_sets=LevelSets(keys) if keys.size else None,
    )


def _centres(X: Floats) -> Floats:
    """(columns,) a middle value of each, or NaN if there is none among the rows looked at."""
    some = np.sort(X[:: len(X) // _CENTRE_ROWS + 1], axis=0)
    return read_only(some[(~np.isnan(some)).sum(axis=0) // 2, np.arange(X.shape[1])])
