"""Fair cuts (Cortes, 2021): where the sides' standard deviations, weighted by rows, are least."""

import numpy as np

from engine.core.arrays import Floats, Integers


def fair_shares(shares: Floats, nodes: Integers, sizes: Integers) -> Floats:
    """(nodes,) where to cut, midway between two rows.

    Both the rows' `shares` and the result run from 0 at a node's least value to 1 at its greatest.
    """
    stops = sizes.cumsum()
    starts = stops - sizes
    # One sort of plain numbers orders the rows by node and then by value.
    shares = np.sort(shares + 2.0 * nodes)
    nodes = (shares * 0.5).astype(np.intp)
    shares -= 2.0 * nodes
    places = np.arange(len(shares))

    counts = _sides(places + 1.0, stops, nodes)
    sums = _sides(shares.cumsum(), stops, nodes)
    costs = _sides(np.square(shares).cumsum(), stops, nodes)
    costs *= counts
    costs -= np.square(sums, out=sums)
    np.sqrt(np.abs(costs, out=costs), out=costs)  # rows x deviation, for a cut after each row
    cost = np.add(*costs)
    cost[:-1][shares[:-1] >= shares[1:]] = np.inf  # Between equal values, or past a node's end.
    cost[-1] = np.inf

    # The bits of positive floats are ordered as they are, so the lowest can carry the place.
    low_bits = (1 << len(places).bit_length()) - 1
    best = np.minimum.reduceat(cost.view(np.int64) & ~low_bits | places, starts) & low_bits
    return (shares.take(best) + shares.take(best + 1)) / 2


def _sides(running: Floats, stops: Integers, nodes: Integers) -> Floats:
    """(2, rows) a running total's part up to each row of a node, and after it."""
    ends = running.take(stops - 1)
    sides = np.empty((2, len(running)))
    np.subtract(running, np.append(0.0, ends[:-1]).take(nodes), out=sides[0])
    np.subtract(ends.take(nodes), running, out=sides[1])
    return sides
