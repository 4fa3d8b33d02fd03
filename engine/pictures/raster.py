"""Reduces any number of points to what one view of them can show."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress

_MOST_DOTS, _PIXELS_PER_DOT = 4_000, 14
_CELL_PIXELS = 2
_MARKER_CELLS = 4  # Markers closer than this many cells would only hide each other.
_BLOCK_ROWS = 131_072
_EMPTY = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Frame:
    """A visible range, and its size on screen in pixels."""

    left: float
    right: float
    bottom: float
    top: float
    width: float
    height: float

    @property
    def most_dots(self) -> int:
        """More rows than this in view are drawn as density."""
        return int(min(_MOST_DOTS, max(self.width * self.height / _PIXELS_PER_DOT, 400)))

    def cells(self, x: Floats, y: Floats, columns: int, rows: int) -> tuple[Integers, Integers]:
        """Which points are visible, and the cell of each in a grid counted from the bottom left."""
        with np.errstate(over="ignore", invalid="ignore"):
            across = (x - self.left) * (columns / (self.right - self.left))
            up = (y - self.bottom) * (rows / (self.top - self.bottom))
        visible = np.flatnonzero((across >= 0) & (across < columns) & (up >= 0) & (up < rows))
        return visible, up[visible].astype(np.intp) * columns + across[visible].astype(np.intp)


@dataclass(frozen=True, eq=False)
class Raster:
    frame: Frame
    # Points by rank. With few in view these are all of them, and `shade` is None. Otherwise they
    # are the most unusual of each small cell, and of each marker-sized patch.
    pickable: Integers
    markable: Integers
    shade: Floats | None  # (rows, columns) from 0 for no point to 1 for the densest cell.


def rasterise(
    x: Floats, y: Floats, ranks: Integers, frame: Frame, progress: Progress = SILENT
) -> Raster:
    patch_pixels = _CELL_PIXELS * _MARKER_CELLS
    patches_up, patches_across = (
        max(int(n // patch_pixels), 1) for n in (frame.height, frame.width)
    )
    rows, columns = patches_up * _MARKER_CELLS, patches_across * _MARKER_CELLS
    counts = np.zeros(rows * columns, np.int64)
    best = np.full(rows * columns, _EMPTY)
    few: list[Integers] = []
    for block in row_blocks(len(x), _BLOCK_ROWS):
        progress(block.start / len(x))
        visible, cells = frame.cells(x[block], y[block], columns, rows)
        # Rank and point in one number, so that the least in a cell names its most unusual point.
        keys = ranks[block][visible].astype(np.int64) * len(x) + (visible + block.start)
        counts += np.bincount(cells, minlength=counts.size)
        np.minimum.at(best, cells, keys)
        few.append(keys[: frame.most_dots + 1])

    def points(keys: Integers) -> Integers:
        return np.sort(keys[keys != _EMPTY]) % max(len(x), 1)

    if counts.sum() <= frame.most_dots:
        everything = points(np.concatenate([np.empty(0, np.int64), *few]))
        return Raster(frame, everything, everything, None)
    patches = best.reshape(patches_up, _MARKER_CELLS, patches_across, _MARKER_CELLS).min((1, 3))
    shade = np.log1p(counts.reshape(rows, columns)) / np.log1p(counts.max())
    return Raster(frame, points(best), points(patches), shade)
