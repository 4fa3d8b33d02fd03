"""Random trees of which only the branch that holds one row is grown.

The other branches cannot affect the row, so the counts are those of whole trees, at any size.
"""

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import SILENT, Progress
from engine.exact.values import Line

FEWEST_TREES = 100
_ROWS_AT_ONCE = 250_000
# Rows looked at, over all trees and splits, before a simulation settles for the trees it has.
_WORK = 30_000_000


def branches_in_line(
    line: Line, place: int, height_limit: int, trees: int, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """For each tree, the splits that isolate a value, and the rows left at the limit."""
    through = line.copies.cumsum()
    first, last = np.zeros(trees, np.intp), np.full(trees, len(line.values) - 1)
    splits, left = np.zeros(trees, np.intp), np.full(trees, line.copies[place])
    depth = 0
    while len(growing := np.flatnonzero(first < last)):
        low, high = first[growing], last[growing]
        if depth == height_limit:
            left[growing] = through[high] - through[low] + line.copies[low]
        above = np.searchsorted(line.values, _cuts(line.values[low], line.values[high], rng))
        first[growing] = np.where(above <= place, above, low)
        last[growing] = np.where(above <= place, high, above - 1)
        splits[growing] = depth = depth + 1
    return splits, left


def branches_in_matrix(
    matrix: Floats,
    row: int,
    height_limit: int,
    most_trees: int,
    rng: np.random.Generator,
    progress: Progress = SILENT,
) -> tuple[Integers, Integers]:
    """As `branches_in_line`, for several columns. A large table gets fewer trees."""
    copies, matrix = copies_of(matrix, row), np.asfortranarray(matrix)
    batch = max(_ROWS_AT_ONCE // len(matrix), 1)
    outcomes, trees, work = [], 0, 0
    while trees < most_trees and (trees < FEWEST_TREES or work < _WORK):
        done = max(trees / most_trees, min(trees / FEWEST_TREES, work / _WORK))
        count = min(batch, most_trees - trees)
        *outcome, spent = _grow(
            matrix, row, copies, height_limit, count, rng, progress.part(done, done)
        )
        outcomes.append(outcome)
        trees, work = trees + count, work + spent
    splits, left = np.concatenate(outcomes, axis=1)
    return splits, left


def copies_of(matrix: Floats, row: int) -> int:
    return int(np.count_nonzero((matrix == matrix[row]).all(axis=1)))


def _grow(
    matrix: Floats,
    row: int,
    copies: int,
    height_limit: int,
    count: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Integers, Integers, int]:
    splits, left = np.zeros(count, np.intp), np.full(count, copies)
    # The growing trees, and one after another the rows in each one's node.
    trees, sizes = np.arange(count), np.full(count, len(matrix))
    rows, work = np.tile(np.arange(len(matrix)), count), 0
    while len(trees):
        progress(0)
        at_limit = splits[trees] == height_limit
        left[trees[at_limit]] = sizes[at_limit]
        starts = sizes.cumsum() - sizes
        columns = _draw_columns(matrix, row, rows, starts, rng)
        alone = len(trees) == 1  # Then nothing need be spread over the rows.
        spread = 1 if alone else sizes
        values = matrix[:, columns[0]][rows] if alone else matrix[rows, columns.repeat(sizes)]
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        cuts = _cuts(low, high, rng)
        # A column that does not vary keeps every row, and the tree draws again.
        splits[trees] += low < high
        stays = (values < cuts.repeat(spread)) == (matrix[row, columns] < cuts).repeat(spread)
        staying = np.diff(np.searchsorted(kept := np.flatnonzero(stays), starts), append=len(kept))
        growing = staying > copies
        work += len(rows)
        rows = rows.take(kept if growing.all() else kept[growing.repeat(staying)])
        trees, sizes = trees[growing], staying[growing]
    return splits, left, work


def _draw_columns(
    matrix: Floats, row: int, rows: Integers, starts: Integers, rng: np.random.Generator
) -> Integers:
    if len(rows) * matrix.shape[1] > _ROWS_AT_ONCE // 8:
        return rng.integers(matrix.shape[1], size=len(starts))
    # Small nodes of a sparse table vary in few columns, which blind draws would rarely find.
    varies = np.logical_or.reduceat(matrix[rows] != matrix[row], starts)
    return np.where(varies, rng.random(varies.shape), -1).argmax(axis=1)


def _cuts(low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    share = rng.random(len(low))
    with np.errstate(over="ignore"):
        return np.clip(low * (1 - share) + high * share, np.nextafter(low, high), high)
