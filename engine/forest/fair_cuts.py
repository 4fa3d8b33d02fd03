"""Fair cuts (Cortes, 2021): where the two sides' variances, weighted by their rows, are least."""

import numpy as np

from engine.core.arrays import Floats, Integers


def fair_shares(shares: Floats, nodes: Integers, sizes: Integers) -> Floats:
    """(nodes,) where to cut, midway between two rows.

    Both the rows' `shares` and the result run from 0 at a node's least value to 1 at its greatest.
    """
    stops = sizes.cumsum()
    starts = stops - sizes
    # One sort of plain numbers orders the rows by node and then by value.
    ordered = np.sort(shares + 2 * nodes)
    nodes = (ordered * 0.5).astype(np.intp)
    shares = ordered - 2 * nodes

    # The variance within the sides is least where that between them is greatest. After the first
    # k of n rows, that goes as (their sum of distances from the mean)² / (k * (n - k)).
    gains = shares - (np.add.reduceat(shares, starts) / sizes).take(nodes)
    np.square(gains.cumsum(out=gains), out=gains)  # Each node's sum ends at 0, ready for the next.
    places = np.arange(len(shares))
    products = places - (starts - 1).take(nodes)
    products *= (stops - 1).take(nodes) - places
    products[stops - 1] = 1
    gains /= products

    # The bits of positive floats are ordered as they are, so the lowest can carry the place.
    low_bits = (1 << len(places).bit_length()) - 1
    best = np.maximum.reduceat(gains.view(np.int64) & ~low_bits | places, starts) & low_bits
    return (shares.take(best) + shares.take(best + 1)) / 2
