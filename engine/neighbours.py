"""The nearest reference rows of any rows, in any Lp norm."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers, read_only, sample_rows
from engine.parallel import map_threads, row_blocks
from engine.progress import SILENT, Progress

MOST_REFERENCE_ROWS = 50_000
_MOST_REFERENCE_CELLS = 10_000_000
# Only the Euclidean norm is a matrix product. The others cost many times as much for each pair.
_SAMPLE_IN_OTHER_NORMS = 5_000
_GROUP = 32
_CELLS_AT_ONCE = 200_000
_LARGEST = float(np.finfo(np.float64).max)


def lengths(offsets: Floats, norm: float) -> Floats:
    """The Lp length of each row, without overflow or underflow on the way."""
    # Row-major, because numpy's order of summation follows the layout.
    sizes = np.abs(offsets, order="C")
    if norm == 1:
        return sizes.sum(axis=1)
    if norm == np.inf:
        return sizes.max(axis=1)
    with np.errstate(over="ignore"):
        powers = np.einsum("ij,ij->i", sizes, sizes) if norm == 2 else (sizes**norm).sum(axis=1)
    result = powers ** (1 / norm)
    unsafe = (powers < 1e-280) | (powers > 1e280)
    if unsafe.any():
        largest = sizes[unsafe].max(axis=1)
        ratios = sizes[unsafe] / np.where(largest > 0, largest, 1)[:, None]
        result[unsafe] = largest * (ratios**norm).sum(axis=1) ** (1 / norm)
    return result


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Reference rows to measure other rows against. Values are finite and within ±1e100."""

    rows: Floats  # (references, columns)
    positions: Integers  # Where each stood in the fitted matrix.
    fitted_count: int
    norm: float = 2.0  # p of the Lp norm; infinity for Lmax.

    @classmethod
    def fit(
        cls, matrix: Floats, norm: float = 2.0, seed: int = 0, most_rows: int = MOST_REFERENCE_ROWS
    ) -> "Neighbours":
        """All the rows, or a seeded sample of a large table."""
        most_rows = min(most_rows, max(_MOST_REFERENCE_CELLS // matrix.shape[1], 1000))
        if len(matrix) > most_rows and norm != 2:
            most_rows = min(most_rows, _SAMPLE_IN_OTHER_NORMS)
        positions = sample_rows(len(matrix), most_rows, seed)
        rows = np.ascontiguousarray(matrix[positions], dtype=np.float64)
        return cls(read_only(rows), read_only(positions), len(matrix), float(norm))

    @property
    def notes(self) -> tuple[str, ...]:
        if len(self.rows) == self.fitted_count:
            return ()
        return (
            f"Neighbours come from a random sample of {len(self.rows):,} "
            f"of the {self.fitted_count:,} rows.",
        )

    def nearest(
        self, points: Floats, count: int, progress: Progress = SILENT
    ) -> tuple[Floats, Integers]:
        """(points, count) distances, ascending, and the positions in `rows` that they lead to.

        One exact match is left out, so a fitted row is not its own neighbour and scores the same
        when it comes back as a new row. `count` shrinks to the number of other reference rows.
        """
        count = self._usable(count)
        distances = np.empty((len(points), count))
        indices = np.empty((len(points), count), np.intp)

        def keep(block: slice, found: Floats, at: Integers) -> None:
            distances[block], indices[block] = found, at

        self._visit(points, count, keep, progress)
        return distances, indices

    def summarise(
        self,
        points: Floats,
        count: int,
        summary: Callable[[Floats, Integers], Floats],
        progress: Progress = SILENT,
    ) -> Floats:
        """(points,) `summary` of what `nearest` returns, a block at a time to save memory."""
        values = np.empty(len(points))

        def keep(block: slice, found: Floats, at: Integers) -> None:
            values[block] = summary(found, at)

        self._visit(points, self._usable(count), keep, progress)
        return values

    def _usable(self, count: int) -> int:
        return max(min(count, len(self.rows) - 1), 1)

    def _visit(
        self,
        points: Floats,
        count: int,
        keep: Callable[[slice, Floats, Integers], None],
        progress: Progress,
    ) -> None:
        from threadpoolctl import threadpool_limits

        search, copies = self._search, self._copies
        wanted = min(count + 1, len(search.rows))

        def work(block: slice) -> None:
            found, at = search.nearest(np.ascontiguousarray(points[block]), wanted)
            keep(block, *copies.expand(found, at, count))

        blocks = row_blocks(len(points), search.block_rows(wanted))
        with threadpool_limits(1, "blas"):  # The blocks already use every core.
            map_threads(work, blocks, progress)

    @cached_property
    def _copies(self) -> "_Copies":
        return _Copies(self.rows)

    @cached_property
    def _search(self) -> "_TreeSearch | _FullSearch":
        distinct = self.rows[self._copies.first]
        # A tree prunes well in few columns only, and its powers would overflow in higher norms.
        tree_suits = self.norm <= 3 or self.norm == np.inf
        if tree_suits and distinct.shape[1] <= (6 if self.norm == 2 else 12):
            return _TreeSearch(distinct, self.norm)
        return _FullSearch(distinct, self.norm)


class _Copies:
    """Identical rows are searched once: thousands of them would defeat any pruning."""

    def __init__(self, rows: Floats) -> None:
        as_bytes = np.add(rows, 0.0, order="C").view(f"V{rows.shape[1] * 8}").ravel()  # No -0.0.
        self.order = np.argsort(as_bytes, kind="stable")
        ordered = as_bytes[self.order]
        self.starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        self.counts = np.diff(self.starts, append=len(rows))
        self.first = self.order[self.starts]

    def expand(self, distances: Floats, distinct: Integers, count: int) -> tuple[Floats, Integers]:
        """From the nearest distinct rows to the `count` nearest rows, less one exact match."""
        skipped = (distances[:, 0] == 0) & (len(self.order) > 1)
        available = self.counts[distinct]
        available[:, 0] -= skipped
        taken = np.diff(np.minimum(available.cumsum(axis=1), count), prepend=0).ravel()
        copy = np.arange(taken.sum()) - (taken.cumsum() - taken).repeat(taken)
        indices = self.order[self.starts[distinct].repeat(taken) + copy]
        return distances.repeat(taken).reshape(-1, count), indices.reshape(-1, count)


class _TreeSearch:
    def __init__(self, rows: Floats, norm: float) -> None:
        from scipy.spatial import KDTree

        self.rows, self.norm = rows, norm
        # The tree compares powers of distances, which would vanish in a table of tiny numbers.
        self.unit = 2.0 ** min(int(np.frexp(np.abs(rows).max())[1]), 0)
        self.tree = KDTree(rows / self.unit, leafsize=24, balanced_tree=False)

    def block_rows(self, count: int) -> int:
        return max(min(2048 if self.rows.shape[1] <= 6 else 128, 50_000 // count), 16)

    def nearest(self, points: Floats, count: int) -> tuple[Floats, Integers]:
        reach = 1e101 * self.unit
        scaled = np.clip(points, -reach, reach) / self.unit
        distances, indices = self.tree.query(scaled, count, p=self.norm)
        return distances.reshape(-1, count) * self.unit, indices.reshape(-1, count)


class _FullSearch:
    """Compares every pair by a fast lower bound, then measures the few that can be nearest.

    Rounding in the bounds changes only which pairs are measured, never the answer.
    """

    def __init__(self, rows: Floats, norm: float) -> None:
        self.rows, self.norm = rows, norm
        self.centre = np.median(rows[:: max(len(rows) // 500, 1)], axis=0)
        self.unit = float(np.median(np.abs(rows - self.centre).max(axis=1))) or 1.0
        self._factors: dict[type, Any] = {}

    def block_rows(self, count: int) -> int:
        if self.norm == 2:
            return max(min(256, 2_000_000 // (count * self.rows.shape[1])), 8)
        cells = 100_000_000 if self.norm in (1, np.inf) else 5_000_000
        return min(max(cells // self.rows.size, 1), 256)

    def nearest(self, points: Floats, count: int) -> tuple[Floats, Integers]:
        for bounds, as_bound in self._lower_bounds(points):
            point, row = self._candidates(points, count, bounds, as_bound)
            if len(row) <= len(points) * (4 * count + len(self.rows) // 100):
                break
        distances = self._measure(points, point, row)
        order = np.lexsort((row, distances, point))
        best = order[np.searchsorted(point, np.arange(len(points)))[:, None] + np.arange(count)]
        return distances[best], row[best]

    def _lower_bounds(self, points: Floats) -> Iterator[tuple[Any, Callable[[Floats], Floats]]]:
        """Ever tighter and slower (points, rows) bounds, each with a distance's value in them."""
        if self.norm == 2:
            for precision in np.float32, np.float64:
                yield self._squared_bounds(points, precision), self._squared
        from scipy.spatial.distance import cdist

        named = {1: "cityblock", np.inf: "chebyshev"}.get(self.norm)
        if named:
            bounds = cdist(points, self.rows, named)
        else:
            bounds = cdist(points, self.rows, "minkowski", p=self.norm)
            np.minimum(bounds, _LARGEST ** (1 / self.norm), out=bounds)
        yield (
            bounds,
            lambda distances: distances * (1 + 1e-9) + 1e-300 ** (1 / self.norm) * (not named),
        )

    def _squared(self, distances: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.minimum(distances / self.unit, 1e18) ** 2 + 1e-30

    def _squared_bounds(self, points: Floats, precision: type) -> Any:
        """|a|² + |b|² - 2ab as one matrix product, less the most that rounding can add."""
        if precision not in self._factors:
            values, squares = self._rounded(self.rows, precision)
            factor = np.vstack([-2 * values.T, np.ones_like(squares), squares])
            self._factors[precision] = np.ascontiguousarray(factor)
        values, squares = self._rounded(points, precision)
        return np.column_stack([values, squares, np.ones_like(squares)]) @ self._factors[precision]

    def _rounded(self, rows: Floats, precision: type) -> tuple[Any, Any]:
        with np.errstate(over="ignore"):  # Clipping only brings rows closer: still a lower bound.
            values = np.clip((rows - self.centre) / self.unit, -1e15, 1e15)
        slack = (2 * rows.shape[1] + 16) * float(np.finfo(precision).eps)
        squares = np.einsum("ij,ij->i", values, values) * (1 - slack)
        return values.astype(precision), squares.astype(precision)

    def _candidates(
        self, points: Floats, count: int, bounds: Any, as_bound: Callable[[Floats], Floats]
    ) -> tuple[Integers, Integers]:
        """Pairs (point, row), by point, that include each point's `count` nearest rows."""
        # One pass finds the least bound in each group of rows; after it few groups matter.
        size = max(min(_GROUP, len(self.rows) // (8 * count)), 1)
        group_count = len(self.rows) // size
        grouped = bounds[:, : size * group_count].reshape(len(points), size, group_count)
        least = grouped.min(axis=1)
        each = np.arange(len(points)).repeat(count)
        groups = np.argpartition(least, count - 1, axis=1)[:, :count].ravel()
        likely = grouped[each, :, groups].argmin(axis=1) * group_count + groups
        reach = as_bound(self._measure(points, each, likely).reshape(-1, count).max(axis=1))

        point, group = np.nonzero(least <= reach[:, None])
        pair, member = np.nonzero(grouped[point, :, group] <= reach[point, None])
        rest_point, rest = np.nonzero(bounds[:, size * group_count :] <= reach[:, None])
        point, row = point[pair], member * group_count + group[pair]
        point, row = np.append(point, rest_point), np.append(row, rest + size * group_count)
        order = np.argsort(point, kind="stable")
        return point[order], row[order]

    def _measure(self, points: Floats, point: Integers, row: Integers) -> Floats:
        parts = row_blocks(len(row), max(_CELLS_AT_ONCE // points.shape[1], 1))
        return np.concatenate(
            [lengths(self.rows[row[part]] - points[point[part]], self.norm) for part in parts]
        )
