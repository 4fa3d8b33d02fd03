"""Which nodes of a tree are on show, and where they go in a tidy diagram."""

import heapq
from collections.abc import Callable, Set
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.forest import Forest

# The room that a node needs, given whether it is open. It is asked of parents first.
WidthOf = Callable[[int, bool], float]

_MOST_FITTED = 60
_MOST_MISSES = 4


@dataclass(frozen=True, eq=False)
class TreeLayout:
    """Parents come before their children. No two nodes overlap."""

    nodes: Integers
    parents: Integers  # Positions in these arrays. The root is its own parent.
    x: Floats
    depth: Integers
    is_open: Flags
    is_folded: Flags  # A split whose children are not on show.
    widths: Floats

    def extent(self, depth: float = np.inf) -> tuple[float, float]:
        """The left and right edge of the nodes down to a depth."""
        x, half = self.x[self.depth <= depth], self.widths[self.depth <= depth] / 2
        return float((x - half).min()), float((x + half).max())


def largest_splits(forest: Forest, root: int, most: int) -> list[int]:
    """The `most` splits that hold the most rows, largest first."""
    splits: list[int] = []
    waiting = [(0, root)]
    while waiting and len(splits) < most:
        _, node = heapq.heappop(waiting)
        if not forest.is_leaf(node):
            splits.append(node)
            for child in forest.children(node):
                heapq.heappush(waiting, (-int(forest.size[child]), child))
    return splits


def fitting_splits(
    forest: Forest, root: int, always: Set[int], width_of: WidthOf, width: float, levels: int
) -> set[int]:
    """Splits to open: those given, and as many large ones as fit in a `width` and `levels`."""
    opened, misses = {root, *always}, 0
    layout = lay_out(forest, root, opened, width_of)
    width, levels = max(width, np.ptp(layout.extent())), max(levels, layout.depth.max())
    for node in largest_splits(forest, root, _MOST_FITTED - len(always)):
        if node in opened or node not in layout.nodes or forest.depth[node] >= levels:
            continue
        wider = lay_out(forest, root, opened | {node}, width_of)
        if np.ptp(wider.extent()) <= width:
            opened, layout = opened | {node}, wider
        elif (misses := misses + 1) == _MOST_MISSES:
            break
    return opened


def lay_out(forest: Forest, root: int, opened: Set[int], width_of: WidthOf) -> TreeLayout:
    """Reingold and Tilford's rule: siblings as close as their outlines allow, parents centred.

    It reads only the nodes on show, so the size of the whole tree does not matter.
    """
    nodes, parents = [root], [0]
    first_children: dict[int, int] = {}
    for place, node in enumerate(nodes):
        if node in opened and not forest.is_leaf(node):
            first_children[place] = len(nodes)
            nodes += forest.children(node)
            parents += [place, place]

    x = np.zeros(len(nodes))  # At first, each node's offset from its parent.
    widths = np.array([width_of(node, place in first_children) for place, node in enumerate(nodes)])
    # For each node, the leftmost and rightmost offset at its own depth and at each one below.
    outlines = list(widths[:, None, None] * [-0.5, 0.5])
    for place, first in reversed(first_children.items()):
        left, right = outlines[first], outlines[first + 1]
        shared = min(len(left), len(right))
        half = (left[:shared, 1] - right[:shared, 0]).max() / 2
        # Centred on the pair's outer edges, a long path of wide labels does not drift sideways.
        lean = (widths[first] - widths[first + 1]) / 4
        x[first], x[first + 1] = lean - half, lean + half
        left, right = left + x[first], right + x[first + 1]
        left[:shared, 1] = right[:shared, 1]
        outlines[place] = np.concatenate([outlines[place], left, right[shared:]])
    for place in range(1, len(nodes)):
        x[place] += x[parents[place]]

    shown = np.array(nodes)
    is_open = np.array([place in first_children for place in range(len(nodes))])
    is_folded = ~is_open & ~forest.is_leaf(shown)
    return TreeLayout(shown, np.array(parents), x, forest.depth[shown], is_open, is_folded, widths)
