"""One point's way down one tree, and the tree's cuts in a plane through that point."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.forest import Forest

_MOST_CUTS = 3_000
_EVERYWHERE = np.array([[-np.inf, np.inf], [-np.inf, np.inf]])


@dataclass(frozen=True, eq=False)
class Cuts:
    """Line segments, shallowest first. Ends can be infinite."""

    ends: Floats  # (cuts, x or y, from or to)
    nodes: Integers
    is_complete: bool


@dataclass(frozen=True, eq=False)
class Path:
    forest: Forest
    tree: int
    point: Floats  # (columns,) as the forest sees them
    nodes: Integers  # From the root to the leaf.

    @classmethod
    def of(cls, forest: Forest, tree: int, point: Floats) -> "Path":
        nodes = [int(forest.roots[tree])]
        while not forest.is_leaf(node := nodes[-1]):
            nodes.append(forest.children(node)[int(point[forest.column[node]] >= forest.cut[node])])
        return cls(forest, tree, point, np.array(nodes))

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

    def leading_columns(self) -> list[int]:
        """Every column, starting with those whose splits shed the most rows from this path."""
        shed = -np.diff(np.log(self.forest.size[self.nodes]))
        totals = np.bincount(self.forest.column[self.splits], shed, len(self.point))
        return np.argsort(-totals, kind="stable").tolist()

    def box(self, columns: tuple[int, int], depth: int) -> Floats:
        """(x or y, from or to) the part of the plane that is left after `depth` splits."""
        box, splits = _EVERYWHERE.copy(), self.splits[:depth]
        for axis, column in enumerate(columns):
            cuts = self.forest.cut[splits[self.forest.column[splits] == column]]
            passed = cuts <= self.point[column]
            box[axis] = cuts[passed].max(initial=-np.inf), cuts[~passed].min(initial=np.inf)
        return box

    def cuts(self, columns: tuple[int, int]) -> Cuts:
        """The cuts on two columns, where each split on another column goes the point's way.

        A second column of -1 gives the cuts along a line. Past `_MOST_CUTS`, only the path goes on.
        """
        forest, nodes, boxes = self.forest, self.nodes[:1], _EVERYWHERE[None]
        ends, owners = [boxes[:0]], [nodes[:0]]
        is_complete = True
        while (kept := ~forest.is_leaf(nodes)).any():
            if sum(map(len, owners)) > _MOST_CUTS:
                kept &= np.isin(nodes, self.nodes)
                is_complete = False
            nodes, boxes = nodes[kept], boxes[kept]
            column, cut, left = forest.column[nodes], forest.cut[nodes], forest.left[nodes]
            seen = np.isin(column, columns)
            places = np.arange(np.count_nonzero(seen)), (column[seen] != columns[0]).astype(int)
            below, above, lines = boxes[seen], boxes[seen], boxes[seen]
            below[*places, 1] = above[*places, 0] = cut[seen]
            lines[places] = cut[seen, None]
            ends.append(lines)
            owners.append(nodes[seen])
            onward = left + (self.point[column] >= cut)
            nodes = np.concatenate([left[seen], left[seen] + 1, onward[~seen]])
            boxes = np.concatenate([below, above, boxes[~seen]])
        return Cuts(np.concatenate(ends), np.concatenate(owners), is_complete)
