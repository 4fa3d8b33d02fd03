"""The plain descent: rows step down many trees together, one level at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.parallel import core_count, map_threads, row_blocks
from engine.core.progress import Progress
from engine.forest.cells import Cells
from engine.forest.trees import LeafValues, Trees

_PAIRS = 1 << 15  # Rows times trees that descend together: few enough to stay in the cache.
_FEWEST_BLOCK_ROWS, _BLOCK_ROWS = 1 << 9, 1 << 11
_LEVELS_PER_SWEEP = 4

# Told of each step: the rows' positions in their block, the nodes left and the nodes reached.
Visitor = Callable[[Integers, Integers, Integers], None]


def descend(trees: Trees, roots: Integers, cells: Cells, visit: Visitor | None = None) -> Integers:
    """(roots, rows) the leaves reached."""
    nodes: Integers = np.repeat(roots, cells.row_count)
    rows: Integers = np.tile(np.arange(cells.row_count), len(roots))
    starts = cells.row_starts(rows)
    places: Integers = np.arange(nodes.size)
    leaves = np.empty_like(nodes)
    for depth in range(trees.height):
        if depth > _LEVELS_PER_SWEEP and depth % _LEVELS_PER_SWEEP == 0:
            leaves[places] = nodes
            moving = np.flatnonzero(trees.left.take(nodes) != nodes)
            nodes, rows, starts, places = (a.take(moving) for a in (nodes, rows, starts, places))
            if not moving.size:
                break
        reached = trees.step(nodes, cells, starts)
        if visit:
            visit(rows, nodes, reached)
        nodes = reached
    leaves[places] = nodes
    return leaves.reshape(len(roots), cells.row_count)


def for_each_block(
    trees: Trees,
    X: Floats,
    work: Callable[[slice, Cells, Iterator[slice]], None],
    progress: Progress,
    threads: int | None = None,
) -> None:
    """Call `work` on threads with a block of rows, its cells, and the runs of trees to descend."""
    each_thread = max(-(-len(X) // (threads or core_count())), _FEWEST_BLOCK_ROWS)
    blocks = row_blocks(len(X), min(each_thread, _BLOCK_ROWS))
    done = [0.0] * len(blocks)

    def runs(number: int, row_count: int) -> Iterator[slice]:
        for run in row_blocks(trees.tree_count, max(_PAIRS // row_count, 1)):
            yield run
            done[number] = run.stop / trees.tree_count
            progress(sum(done) / len(done))

    def work_on(number: int) -> None:
        cells = Cells(X[blocks[number]])
        work(blocks[number], cells, runs(number, cells.row_count))

    map_threads(work_on, range(len(blocks)), threads=threads)


def leaf_sums(
    trees: Trees, X: Floats, values: LeafValues, progress: Progress, threads: int | None = None
) -> Integers:
    """(rows,) the sum over the trees of the leaves' values."""
    sums = np.zeros(len(X), np.int64)

    def add(block: slice, cells: Cells, runs: Iterator[slice]) -> None:
        for run in runs:
            sums[block] += values(descend(trees, trees.roots[run], cells)).sum(axis=0)

    for_each_block(trees, X, add, progress, threads)
    return sums
