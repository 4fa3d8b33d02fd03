"""Reads scattered cells of a matrix, whichever way it lies in memory."""

import numpy as np

from engine.core.arrays import Floats, Integers


class Cells:
    """One flat `take` is several times faster than indexing by row and column."""

    def __init__(self, matrix: Floats) -> None:
        self.row_count, self.column_count = matrix.shape
        by_column = abs(matrix.strides[0]) < abs(matrix.strides[1])
        self._flat = matrix.ravel("F" if by_column else "C")
        self._row_step = np.intp(1 if by_column else self.column_count)
        self._column_step = np.intp(self.row_count if by_column else 1)

    def row_starts(self, rows: Integers) -> Integers:
        return rows * self._row_step

    def read(self, row_starts: Integers, columns: Integers) -> Floats:
        offsets = columns if self._column_step == 1 else columns * self._column_step
        return self._flat.take(offsets + row_starts, mode="wrap")  # It is faster than checking.
