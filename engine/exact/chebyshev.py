"""Smooth functions on many boxes at once, each held as its values at the box's nodes.

A place in a box runs from 0 at its left end to 1 at its right. Boxes run along the last axis,
which keeps numpy's inner loops long.
"""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from engine.core.arrays import Floats

ORDER = 14
NODES = (chebpts1(ORDER)[:, None] + 1) / 2
_TO_COEFFICIENTS = np.linalg.inv(chebvander(chebpts1(ORDER), ORDER - 1))


def ratio(part: Floats, whole: Floats) -> Floats:
    """part / whole, where an empty whole has only empty parts."""
    return part / np.where(whole > 0, whole, 1)


def interpolate(at_nodes: Floats, places: Floats) -> Floats:
    """(functions, places, boxes) values, from (functions, ORDER, boxes) and (places, boxes)."""
    return np.einsum("fkb,kpb->fpb", _TO_COEFFICIENTS @ at_nodes, _polynomials(places))


def gather(weights: Floats, places: Floats) -> Floats:
    """Weights on the nodes that sum any smooth function as (sets, places, boxes) `weights` do."""
    return _TO_COEFFICIENTS.T @ np.einsum("fpb,kpb->fkb", weights, _polynomials(places))


def _polynomials(places: Floats) -> Floats:
    """(ORDER, places, boxes) values of the Chebyshev polynomials."""
    values = np.empty((ORDER, *places.shape))
    values[0], values[1] = 1, 2 * places - 1
    doubled = 2 * values[1]
    for k in range(2, ORDER):
        np.multiply(doubled, values[k - 1], out=values[k])
        values[k] -= values[k - 2]
    return values
