"""One point's way down one tree."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.forest import Forest
from engine.forest.cells import Cells


@dataclass(frozen=True, eq=False)
class Path:
    forest: Forest
    tree: int
    point: Floats  # (columns,) as the forest sees them
    nodes: Integers  # From the root to the leaf.

    @classmethod
    def of(cls, forest: Forest, tree: int, point: Floats) -> "Path":
        nodes, cells = [forest.roots[tree : tree + 1]], Cells(point[None])
        while not forest.is_leaf(nodes[-1])[0]:
            nodes.append(forest.step(nodes[-1], cells, np.zeros(1, np.intp)))
        return cls(forest, tree, point, np.concatenate(nodes))

    @property
    def root(self) -> int:
        return int(self.nodes[0])

    @property
    def splits(self) -> Integers:
        return self.nodes[:-1]

    def tree_height(self) -> int:
        level, height = self.nodes[:1], 0
        while (inner := level[~self.forest.is_leaf(level)]).size:
            left = self.forest.left[inner]
            level, height = np.concatenate([left, left + 1]), height + 1
        return height

    def goes_right(self, node: int) -> bool:
        """Which way the point would go at any split."""
        nodes, start = np.array([node]), np.zeros(1, np.intp)
        return bool(self.forest.goes_right(nodes, Cells(self.point[None]), start)[0])

    def leading_columns(self) -> list[int]:
        """Every column, starting with those whose splits shed the most rows from this path.

        Those in which the point is blank come last, as it has no place on their axes.
        """
        totals, shed = np.zeros(len(self.point)), -np.diff(np.log(self.forest.size[self.nodes]))
        for node, rows in zip(self.splits.tolist(), shed, strict=True):
            totals[list(self.forest.weights(node))] += rows
        return np.lexsort([-totals, np.isnan(self.point)]).tolist()
