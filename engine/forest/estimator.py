"""The forest for use from Python, with its input checked."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats
from engine.core.errors import AnalysisError, SettingsError
from engine.core.parallel import map_threads, row_blocks
from engine.forest.forest import Forest
from engine.forest.growing import grow_forest
from engine.forest.settings import HEIGHT_LIMIT, RULE, SUBSAMPLE_SIZE, TREES

_CHECKED_AT_ONCE = 1 << 20


@dataclass(eq=False)
class IsolationForest:
    """`IsolationForest().fit(X).score(X)` gives scores from 0 to 1, higher for more unusual rows.

    `X` holds finite numbers, as (rows, columns) or as one column of (rows,). `height_limit` is a
    depth, "auto" for ceil(log2(subsample)), or None for fully grown trees. `rule` is "product" or
    "sum". `threads` defaults to every core, and never changes a score.
    """

    trees: int = 100
    subsample_size: int = 256
    seed: int = 0
    height_limit: int | str | None = "auto"
    rule: str = "product"
    threads: int | None = None
    forest: Forest | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.trees = int(TREES.check(self.trees))
        self.subsample_size = int(SUBSAMPLE_SIZE.check(self.subsample_size))
        limit = HEIGHT_LIMIT.check("none" if self.height_limit is None else self.height_limit)
        self.height_limit = None if limit == "none" else limit if limit == "auto" else int(limit)
        RULE.check(self.rule)
        _check_whole("seed", self.seed, 0)
        if self.threads is not None:
            _check_whole("threads", self.threads, 1)

    def fit(self, X: ArrayLike) -> Self:
        matrix = _finite_matrix(X, self.threads)
        if not matrix.size:
            raise AnalysisError(f"X needs at least one row and one column; got {matrix.shape}.")
        self.forest = grow_forest(
            matrix,
            self.trees,
            self.subsample_size,
            self.height_limit,
            self.seed,
            threads=self.threads,
        )
        return self

    def score(self, X: ArrayLike) -> Floats:
        if self.forest is None:
            raise AnalysisError("The forest has not been fitted. Call fit before score.")
        matrix = _finite_matrix(X, self.threads)
        if matrix.shape[1] != self.forest.column_count:
            raise AnalysisError(
                f"X has {matrix.shape[1]} column(s), but the forest was fitted on "
                f"{self.forest.column_count}. A single row has the shape (1, columns)."
            )
        return self.forest.score(matrix, self.rule, threads=self.threads)


def _check_whole(name: str, value: object, minimum: int) -> None:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise SettingsError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")


def _finite_matrix(X: ArrayLike, threads: int | None) -> Floats:
    try:
        if np.iscomplexobj(X) or (isinstance(X, np.ndarray) and np.any(getattr(X, "mask", False))):
            raise TypeError("it has complex or masked values")
        matrix = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise AnalysisError(f"X must be a table of real numbers: {error}.") from None
    if matrix.ndim not in (1, 2):
        raise AnalysisError(
            f"X must have the shape (rows,) or (rows, columns); got {matrix.shape}."
        )
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    cells = matrix.ravel("K")
    blocks = row_blocks(cells.size, _CHECKED_AT_ONCE)
    if not all(map_threads(lambda block: np.isfinite(cells[block]).all(), blocks, threads=threads)):
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise AnalysisError(
            f"X[{row}, {column}] is {matrix[row, column]}. Fill in or remove such values first."
        )
    return matrix
