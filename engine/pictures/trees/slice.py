"""A tree's splits in the plane of two columns, where every other column has one point's value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.forest.trees import BLANK_CUT
from engine.pictures.trees.path import Path

NO_COLUMN = -1
_MOST_CUTS = 3_000

Corner = tuple[float, float]
Piece = list[Corner]  # A convex polygon.
_Parted = tuple[list[Piece], list[Piece], list[Piece]]  # Left, right, and the lines between them.


class Axis(NamedTuple):
    column: int
    low: float  # The plane's edges.
    high: float
    # For a category, what the forest sees of the levels at the places 0, 1, 2...
    levels: Floats | None = None


@dataclass(frozen=True, eq=False)
class Slice:
    ends: Floats  # (cuts, from or to, x or y), shallowest first. A split on levels has several.
    nodes: Integers  # (cuts,)
    regions: list[list[Piece]]  # What is left around the point at each depth of its path.
    is_complete: bool

    @classmethod
    def of(cls, path: Path, axes: tuple[Axis, Axis]) -> "Slice":
        """Past `_MOST_CUTS`, only the path goes on."""
        (_, left, right, _), (_, bottom, top, _) = axes
        level = {path.root: [[(left, bottom), (right, bottom), (right, top), (left, top)]]}
        lines: list[Piece] = []
        owners: list[int] = []
        regions: list[list[Piece]] = []
        is_complete = True
        while level or len(regions) < len(path.nodes):
            own = int(path.nodes[min(len(regions), len(path.splits))])
            if len(regions) < len(path.nodes):
                regions.append(level.get(own, []))
            above, level = level, {}
            for node, pieces in above.items():
                if path.forest.is_leaf(node):
                    continue
                if len(lines) > _MOST_CUTS and node != own:
                    is_complete = False
                    continue
                *sides, between = _split(path, axes, node, pieces)
                children = zip(path.forest.children(node), sides, strict=True)
                level |= {child: side for child, side in children if side}
                lines += between
                owners += [node] * len(between)
        return cls(np.reshape(lines, (-1, 2, 2)), np.array(owners, np.intp), regions, is_complete)


def _split(path: Path, axes: tuple[Axis, Axis], node: int, pieces: list[Piece]) -> _Parted:
    forest, point = path.forest, path.point
    weights, cut = forest.weights(node), float(forest.cut[node])
    across, up = (weights.pop(axis.column, 0.0) for axis in axes)
    rest = cut - sum(weight * float(point[column]) for column, weight in weights.items())
    if not (across or up) or np.isnan(rest):
        return ([], pieces, []) if path.goes_right(node) else (pieces, [], [])
    if cut == BLANK_CUT:  # No blank lies in the plane.
        return [], pieces, []
    direction = int(not across)
    if (levels := axes[direction].levels) is not None:
        goes_right = forest.ways(node, levels)
        return _joined(_by_level(piece, direction, goes_right) for piece in pieces)
    size = max(abs(across), abs(up))
    return _joined(_halved(piece, across / size, up / size, rest / size) for piece in pieces)


def _joined(parts: Iterator[_Parted]) -> _Parted:
    left, right, lines = (
        [piece for some in kind for piece in some] for kind in zip(*parts, strict=True)
    )
    return left, right, lines


def _by_level(piece: Piece, direction: int, goes_right: Flags) -> _Parted:
    """Cuts a piece into strips, wherever neighbouring levels go different ways."""
    places = [corner[direction] for corner in piece]
    first, last = max(round(min(places) + 0.5), 0), round(max(places) - 0.5)
    ways = goes_right[first : last + 1]
    parted: _Parted = [], [], []
    for place in np.flatnonzero(ways[1:] != ways[:-1]).tolist():
        (strip,), (piece,), line = _halved(piece, 1 - direction, direction, first + place + 0.5)
        parted[int(ways[place])].append(strip)
        parted[2].extend(line)
    parted[int(ways[-1])].append(piece)
    return parted


def _halved(piece: Piece, across: float, up: float, cut: float) -> _Parted:
    """Parts a piece at the line `across * x + up * y == cut`."""
    beyond = [across * x + up * y - cut for x, y in piece]
    if min(beyond) >= 0 or max(beyond) <= 0:
        return ([], [piece], []) if min(beyond) >= 0 else ([piece], [], [])
    left: Piece = []
    right: Piece = []
    line: Piece = []
    for k, (x, y) in enumerate(piece):
        if (beyond[k - 1] < 0) != (beyond[k] < 0):
            share = beyond[k] / (beyond[k] - beyond[k - 1])
            at_x, at_y = x + share * (piece[k - 1][0] - x), y + share * (piece[k - 1][1] - y)
            # A cut on one column lies exactly there, however far away the piece's corners are.
            crossing = at_x if up else cut / across, at_y if across else cut / up
            for each in left, right, line:
                each.append(crossing)
        (left if beyond[k] < 0 else right).append((x, y))
    return [left], [right], [line[:2]]
