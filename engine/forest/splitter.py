"""Splits all the nodes of one depth."""

from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.forest.choosing import Chosen, ColumnChooser, ranges
from engine.forest.fair_cuts import fair_shares
from engine.forest.level_sets import LEVEL_BITS
from engine.forest.splitting import Splitting
from engine.forest.trees import BLANK_CUT, LEVELS_CUT

_LARGEST = float(np.finfo(np.float64).max)


class Splits(NamedTuple):
    """As in `Trees`, for nodes that are numbered from zero."""

    column: Integers
    cut: Floats
    partner: Integers | None
    slope: Floats | None
    level_keys: Integers


class Splitter:
    def __init__(
        self, splitting: Splitting, chooser: ColumnChooser, rng: np.random.Generator
    ) -> None:
        self._splitting = splitting
        self._chooser = chooser
        self._rng = rng

    def split(
        self, chosen: Chosen, nodes: Integers, starts: Integers, sizes: Integers
    ) -> tuple[Splits, Flags]:
        """The splits and whether each row goes right, given a column that varies in each node."""
        column, values, low, high = chosen
        partner = slope = None
        level_keys = np.empty(0, np.int64)
        of_blanks = low == -np.inf
        if of_blanks.any():
            values = np.where(of_blanks.take(nodes), values > -np.inf, values)
            low, high = np.where(of_blanks, 0.0, low), np.where(of_blanks, 1.0, high)
        if self._splitting.oblique:
            first = Chosen(column, values, low, high)
            slope, (partner, values, low, high) = self._project(
                first, of_blanks, nodes, starts, sizes
            )
        if self._splitting.by_level:
            # The levels are put at random places on a line, which is cut as a number's would be.
            of_levels = np.isin(column, self._splitting.categories)
            rows = np.flatnonzero(of_levels.take(nodes))
            keys = nodes[rows].astype(np.int64) << LEVEL_BITS | values[rows].astype(np.int64)
            level_keys, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
            values[rows] = self._rng.random(len(level_keys)).take(kinds)
            low, high = ranges(values, nodes, len(sizes))

        cut = self._cuts(values, low, high, nodes, sizes)
        goes_right = values >= cut.take(nodes)
        cut[of_blanks] = BLANK_CUT
        if level_keys.size:
            is_larger = 2 * np.bincount(nodes[rows], goes_right[rows], len(sizes)) > sizes
            goes_right ^= is_larger.take(nodes)
            level_keys = level_keys[~goes_right[rows[examples]]]
            cut[of_levels] = LEVELS_CUT
        return Splits(column, cut, partner, slope, level_keys), goes_right

    def _project(
        self, first: Chosen, of_blanks: Flags, nodes: Integers, starts: Integers, sizes: Integers
    ) -> tuple[Floats, Chosen]:
        """Each node's slope, and its partner with the values of `column + slope * partner`."""
        second = self._chooser.choose(nodes, starts, len(sizes), first.column)
        with np.errstate(all="ignore"):
            # The ratio of two normal numbers: every direction is as likely as another.
            slope = self._rng.standard_cauchy(len(sizes))
            slope *= _spreads(first, nodes, sizes) / _spreads(second, nodes, sizes)
            is_pair = np.isfinite(slope) & ~of_blanks
            if self._splitting.categories:
                both = [first.column, second.column]
                is_pair &= ~np.isin(both, self._splitting.categories).any(axis=0)
            values = first.values + slope.take(nodes) * second.values
            low, high = ranges(values, nodes, len(sizes))
            # Rounding can leave the sums all equal, and an overflow infinite.
            is_pair &= (low < high) & (low >= -_LARGEST) & (high <= _LARGEST) & (slope != 0)
        if not is_pair.all():
            values = np.where(is_pair.take(nodes), values, first.values)
            low, high = np.where(is_pair, low, first.low), np.where(is_pair, high, first.high)
        partner = np.where(is_pair, second.column, first.column)
        return np.where(is_pair, slope, 0), Chosen(partner, values, low, high)

    def _cuts(
        self, values: Floats, low: Floats, high: Floats, nodes: Integers, sizes: Integers
    ) -> Floats:
        """In (low, high]. `high - low` could overflow, and rounding could reach `low`."""
        with np.errstate(over="ignore"):
            if self._splitting.fair:
                share = fair_shares(_shares(values, low, high, nodes), nodes, sizes)
            else:
                share = self._rng.random(low.size)
            cut = np.minimum(low * (1 - share) + high * share, high)
        stuck = cut <= low
        cut[stuck] = np.nextafter(low[stuck], high[stuck])
        return cut


def _shares(values: Floats, low: Floats, high: Floats, nodes: Integers) -> Floats:
    """(rows,) from 0 at a node's least value to 1 at its greatest."""
    span = high - low
    if np.isinf(span).any():
        scale = np.where(np.isinf(span), 0.5, 1)
        values, low, span = values * scale.take(nodes), low * scale, high * scale - low * scale
    return (values - low.take(nodes)) / span.take(nodes)


def _spreads(chosen: Chosen, nodes: Integers, sizes: Integers) -> Floats:
    """(nodes,) standard deviations, found from shares so that no square overflows."""
    shares = _shares(chosen.values, chosen.low, chosen.high, nodes)
    mean = np.bincount(nodes, shares) / sizes
    return np.sqrt(np.bincount(nodes, shares * shares) / sizes - mean**2) * (
        chosen.high - chosen.low
    )
