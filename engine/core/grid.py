"""Matrix products that are exact, so that no row's score depends on the rows beside it.

BLAS adds in an order that varies with the shape, the position and the machine. On a grid coarse
enough for single precision to hold every partial sum, the order does not matter.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Floats

Singles = NDArray[np.float32]


def on_grid(matrix: np.ndarray, most: float) -> Singles:
    """(columns, rows) values within ±`most`, rounded so that squared distances are exact."""
    steps = 2.0 ** math.floor(math.log2(2**12 / (2 * most * math.sqrt(len(matrix)))))
    held = np.clip(matrix, -most, most).astype(np.float32, order="C")
    held *= steps
    np.rint(held, out=held)
    held /= steps
    return held


def by_tiles(matrix: Singles, work: Callable[[Singles], np.ndarray], width: int) -> Floats:
    """`work` of (columns, rows) values, in pieces that fit the cache, joined on the last axis."""
    starts = range(0, max(matrix.shape[1], 1), width)
    parts = [work(np.ascontiguousarray(matrix[:, start : start + width])) for start in starts]
    return np.concatenate(parts, axis=-1, dtype=np.float64)


def product(left: Singles, tile: Singles) -> Singles:
    """`left @ tile`. A thin product goes in strips, for which BLAS has faster kernels."""
    strip = next((rows for rows in (24, 16, 8) if len(left) % rows == 0), 0)
    if not strip or len(tile) > 40:
        return left @ tile
    return (left.reshape(-1, strip, len(tile)) @ tile).reshape(len(left), tile.shape[1])
