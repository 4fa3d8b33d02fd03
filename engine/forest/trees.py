"""Trees as flat arrays of nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats, Integers

# Gives the whole number that each of some leaves adds to the sum of a row that reaches it.
LeafValues = Callable[[Integers], Integers]

_HARMONIC = np.concatenate([[1.0], np.cumsum(1 / np.arange(1, 257))])


def average_path_length(row_count: ArrayLike) -> Floats:
    """c(n) = 2(H_n - 1): the mean number of splits that isolate one of n rows. c(0) is 0."""
    counts = np.asarray(row_count).astype(np.intp)
    listed = _HARMONIC.take(counts, mode="clip")
    if counts.max(initial=0) < len(_HARMONIC):
        return 2 * (listed - 1)
    # Past the table, the terms left out of this series are below a float's precision.
    n = np.maximum(counts, 1.0)
    series = np.log(n) + np.euler_gamma + 1 / (2 * n) - 1 / (12 * n**2) + 1 / (120 * n**4)
    return 2 * (np.where(counts < len(_HARMONIC), listed, series) - 1)


@dataclass(frozen=True, eq=False)
class Trees:
    """A row at a node moves to `left[node]`, plus one if its value is at least the cut.

    A leaf has an infinite cut and is its own `left`, so rows that reach it stay there.
    """

    roots: Integers  # (trees,)
    column: Integers  # (nodes,) like those below
    cut: Floats
    left: Integers
    depth: Integers
    size: Integers  # How many rows of the tree's subsample reached the node.
    column_count: int

    @property
    def tree_count(self) -> int:
        return len(self.roots)

    @property
    def subsample_size(self) -> int:
        return int(self.size[self.roots[0]])

    @cached_property
    def height(self) -> int:
        return int(self.depth.max())

    def is_leaf(self, nodes: Integers | int) -> np.ndarray:
        return self.left[nodes] == nodes

    def children(self, node: int) -> tuple[int, int]:
        return int(self.left[node]), int(self.left[node]) + 1

    def path_length_at(self, nodes: Integers) -> Floats:
        """The path length of a row that stops at each node: its depth plus c(size)."""
        return self._splits_to_come.take(self.size.take(nodes)) + self.depth.take(nodes)

    @cached_property
    def _splits_to_come(self) -> Floats:
        return average_path_length(np.arange(self.subsample_size + 1))
