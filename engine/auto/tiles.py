"""Matrix products whose result for one row does not depend on the rows beside it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats

Singles = NDArray[np.float32]


def by_tiles(matrix: Singles, work: Callable[[Singles], np.ndarray], width: int) -> Floats:
    """`work` of (columns, rows) values, `width` rows at a time, joined along the last axis.

    BLAS rounds differently for different shapes, so the last tile is padded to the full width.
    """
    tile = np.zeros((len(matrix), width), np.float32)
    parts = []
    for start in range(0, max(matrix.shape[1], 1), width):
        count = min(width, matrix.shape[1] - start)
        tile[:, :count] = matrix[:, start : start + count]
        parts.append(work(tile)[..., :count])
    return np.concatenate(parts, axis=-1, dtype=np.float64)


def product(left: Singles, tile: Singles) -> Singles:
    """`left @ tile`. A thin product goes in strips, for which BLAS has faster kernels."""
    strip = next((rows for rows in (24, 16, 8) if len(left) % rows == 0), 0)
    if not strip or strip * tile.size > 500_000:
        return left @ tile
    return (left.reshape(-1, strip, left.shape[1]) @ tile).reshape(len(left), -1)
