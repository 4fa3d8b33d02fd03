"""Two ways to find the nearest of a set of distinct rows, and the lengths that they compare."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.libraries import load_library
from engine.core.parallel import row_blocks

_GROUP = 32
_CELLS_AT_ONCE = 200_000
_LARGEST = float(np.finfo(np.float64).max)

Pulse = Callable[[], None]  # Called often, so that a cancel is noticed.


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


class TreeSearch:
    def __init__(self, rows: Floats, norm: float) -> None:
        load_library("scipy.spatial")
        from scipy.spatial import KDTree

        self.rows, self.norm = rows, norm
        # The tree compares powers of distances, which would vanish in a table of tiny numbers.
        self.unit = 2.0 ** min(int(np.frexp(np.abs(rows).max())[1]), 0)
        self.tree = KDTree(rows / self.unit, leafsize=24, balanced_tree=False)

    def block_rows(self, count: int) -> int:
        return max(min(2048 if self.rows.shape[1] <= 4 else 256, 50_000 // count), 16)

    def nearest(self, points: Floats, count: int, pulse: Pulse) -> tuple[Floats, Integers]:
        reach = 1e101 * self.unit
        scaled = np.clip(points, -reach, reach) / self.unit
        distances, indices = self.tree.query(scaled, count, p=self.norm)
        return distances.reshape(-1, count) * self.unit, indices.reshape(-1, count)


class FullSearch:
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
            # The bounds should stay in the cache, unless many columns make the product the cost.
            columns = self.rows.shape[1]
            suited = min(max(3_200_000 // len(self.rows), columns), 256)
            return max(min(suited, 2_000_000 // (count * columns)), 8)
        cells = 20_000_000 if self.norm in (1, np.inf) else 5_000_000
        return min(max(cells // self.rows.size, 1), 256)

    def nearest(self, points: Floats, count: int, pulse: Pulse) -> tuple[Floats, Integers]:
        # The share of all pairs that costs less to measure than a tighter bound would.
        affordable = 0.01 if self.norm == 2 else 0.3
        for bounds, as_bound in self._lower_bounds(points):
            point, row = self._candidates(points, count, bounds, as_bound)
            if len(row) <= len(points) * (4 * count + len(self.rows) * affordable):
                break
            pulse()
        distances = self._measure(points, point, row, pulse)
        order = np.lexsort((row, distances, point))
        best = order[np.searchsorted(point, np.arange(len(points)))[:, None] + np.arange(count)]
        return distances[best], row[best]

    def _lower_bounds(self, points: Floats) -> Iterator[tuple[Any, Callable[[Floats], Floats]]]:
        """Ever tighter and slower (points, rows) bounds, each with a distance's value in them."""
        if 1 < self.norm < np.inf:
            yield self._squared_bounds(points, np.float32), self._squared
        if self.norm == 2:
            yield self._squared_bounds(points, np.float64), self._squared
        load_library("scipy.spatial.distance")
        from scipy.spatial.distance import cdist

        named = {1: "cityblock", np.inf: "chebyshev"}.get(self.norm)
        if named:
            bounds = cdist(points, self.rows, named)
        else:
            bounds = cdist(points, self.rows, "minkowski", p=self.norm)
            np.minimum(bounds, _LARGEST ** (1 / self.norm), out=bounds)
        vanishing = 0 if named else 1e-300 ** (1 / self.norm)  # Powers below this lose digits.
        yield bounds, lambda distances: distances * (1 + 1e-9) + vanishing

    def _squared(self, distances: Floats) -> Floats:
        """The most that the squared Euclidean length can be, for these Lp lengths."""
        stretch = self.rows.shape[1] ** max(0.5 - 1 / self.norm, 0)
        with np.errstate(over="ignore"):
            return np.minimum(distances * stretch / self.unit, 1e18) ** 2 + 1e-30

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

    def _measure(
        self, points: Floats, point: Integers, row: Integers, pulse: Pulse = lambda: None
    ) -> Floats:
        distances = np.empty(len(row))
        for part in row_blocks(len(row), max(_CELLS_AT_ONCE // points.shape[1], 1)):
            pulse()
            distances[part] = lengths(self.rows[row[part]] - points[point[part]], self.norm)
        return distances
