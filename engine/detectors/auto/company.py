"""Whether a row that looks unusual as a whole is alone, or one of a minority like it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.detectors.auto.grid import Singles, by_tiles, on_grid, product
from engine.norms import fences

_MOST_POINTS = 768
_NEIGHBOUR_SHARE = 0.7 * fences.GROUP_SHARE  # So that any group supplies them all.
_LEAST_GAP = 3.2  # Normal rows keep within this of their neighbours, in any number of columns.
_EMPTY_SPACE = 6  # A gap this many times the neighbours' own spacing is wide at any scale.
_MOST_SPREADS = 12
_FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Company:
    """Takes (rows, columns) standardised values, in which NaN cells are passed over.

    A row's gap is how much farther it is from its nearest rows than they are from theirs.
    """

    points: Singles
    radii: Floats  # Each point's mean distance to its nearest others.
    neighbour_count: int
    grain: float  # Counts and ratings lie on a grid, whose spacing is no gap.
    gap_limit: float
    leeway: float = 1.0

    @classmethod
    def fit(cls, sample: Floats, grains: Floats, rng: np.random.Generator) -> "Company | None":
        if len(sample) < _FEWEST_ROWS or sample.shape[1] < 2:
            return None
        most = _MOST_POINTS if sample.shape[1] <= 200 else _MOST_POINTS // 3
        sample = sample[rng.permutation(len(sample))[: 3 * most]]
        points = on_grid(sample[:most].T, _MOST_SPREADS).T.copy()
        count = max(round(_NEIGHBOUR_SHARE * len(points)), 3)
        grain = max(float(np.sqrt(np.square(np.minimum(grains, 2)).sum())), 0.1)
        fitted = cls(points, np.zeros(len(points)), count, grain, math.inf)
        distances, neighbours = fitted._nearest(sample)
        # A cluster too small to be a group must not excuse its own members.
        radii = distances[: len(points)]
        radii = np.minimum(radii, np.quantile(radii, 1 - fences.GROUP_SHARE))
        # Where columns move together, ordinary rows stretch further along that direction.
        by_chance = math.sqrt(points.shape[1] / len(points))
        stretch = max(_main_spread(np.nan_to_num(points)) - by_chance, 1)
        limit = _LEAST_GAP * stretch**0.6 * (1 + 4 / len(points))
        fitted = replace(fitted, radii=radii, gap_limit=limit)
        strengths = fitted._strengths(distances, neighbours)
        return replace(fitted, leeway=fences.thinned_out(strengths, len(sample)))

    def strengths(self, standard: Floats) -> Floats:
        """(rows,) above 1 for a row that is alone."""
        return self._strengths(*self._nearest(standard)) / self.leeway

    def offsets(self, standard: Floats) -> Floats:
        """(rows, columns) how far each cell is from those of the row's nearest rows."""
        total = np.zeros(standard.shape)
        for neighbours in self._nearest(standard)[1].T:
            total += np.nan_to_num(
                standard.clip(-_MOST_SPREADS, _MOST_SPREADS) - self.points[neighbours]
            )
        return np.abs(total) / self.neighbour_count

    def _strengths(self, distances: Floats, neighbours: Integers) -> Floats:
        spacing = self.radii[neighbours].mean(1)
        emptiness = distances / (_EMPTY_SPACE * np.maximum(spacing, self.grain))
        return np.maximum((distances - spacing) / self.gap_limit, emptiness)

    def _nearest(self, standard: Floats) -> tuple[Floats, Integers]:
        """The mean distance to the nearest points, less one exact match, and which they are."""
        values = on_grid(np.nan_to_num(standard.T), _MOST_SPREADS)
        extended = np.vstack([values, values**2, ~np.isnan(standard.T)])
        count = self.neighbour_count

        def nearest(tile: Singles) -> Floats:
            squares = np.ascontiguousarray(product(self._weights, tile).T)
            # With its number in its lowest bits, one partial sort finds a point and its distance.
            keys = squares.view(np.int32) & ~1023 | np.arange(len(self.points), dtype=np.int32)
            keys = np.sort(np.partition(keys, count, axis=1)[:, : count + 1], axis=1)
            closest = (keys & ~1023).view(np.float32)
            is_match = closest[:, :1] == 0
            closest = np.where(is_match, closest[:, 1:], closest[:, :-1])
            which = np.where(is_match, keys[:, 1:], keys[:, :-1]) & 1023
            return np.vstack([np.sqrt(closest).mean(1), which.T])

        found = by_tiles(extended, nearest, 256)
        return found[0], np.ascontiguousarray(found[1:].T, np.intp)

    @cached_property
    def _weights(self) -> Singles:
        """A point's empty cell counts as lying at the centre."""
        values = np.nan_to_num(self.points)
        return np.hstack([-2 * values, np.ones_like(values), values**2])


def _main_spread(points: Singles) -> float:
    """The standard deviation along the first principal axis, by power iteration."""
    held = np.clip(points, -3, 3).astype(np.float64)
    direction = held[np.square(held).sum(1).argmax()]
    for _ in range(8):
        direction = held.T @ (held @ direction)
        direction /= np.linalg.norm(direction) or 1
    return float((held @ direction).std())
