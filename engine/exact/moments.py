"""The mean and variance of the splits that isolate every value of a column, in linear time.

Both follow from the sums of p and p² over all gaps, where p = gap / distance to the gap's far end.
That is a potential, so a fast multipole method applies: the sorted values are halved into boxes,
and two boxes far apart for their widths interact through a few Chebyshev nodes only. Every quantity
is a ratio of lengths near each other, so no scale of the data can overflow.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.exact.chebyshev import NODES, ORDER, gather, interpolate, ratio
from engine.exact.one_column import both_sides
from engine.parallel import row_blocks
from engine.progress import SILENT, Progress

_MOST_IN_A_LEAF = 32
_BOXES_AT_ONCE = 512
# Boxes this many widths apart are far. With 14 nodes, the sums are good to about 1e-9.
_SEPARATION = 0.8


def sorted_moments(values: Floats, progress: Progress = SILENT) -> tuple[Floats, Floats]:
    """Mean and variance for each of the distinct, ascending, rescaled `values`."""
    right, left = both_sides(_sums_to_the_right, values, progress)
    right += left
    mean, squares = right
    return mean, np.maximum(mean - squares, 0)


@dataclass(frozen=True, eq=False)
class _Boxes:
    """One level of the halving. A box owns the gap to the left of each of its values."""

    low: Floats
    high: Floats
    width: Floats
    owned: Floats  # The length of its gaps together: the unit of its weights.

    @classmethod
    def of(cls, padded: Floats, count: int) -> "_Boxes":
        low, high = padded.reshape(count, -1)[:, [0, -1]].T
        return cls(low, high, high - low, np.diff(high, prepend=low[0]))

    def blocks(self, progress: Progress) -> Iterator[slice]:
        for start in range(0, len(self.low), _BOXES_AT_ONCE):
            progress(start / len(self.low))
            yield slice(start, start + _BOXES_AT_ONCE)

    def places(self, points: Floats, block: slice) -> Floats:
        return ratio(points[:, block] - self.low[block], self.width[block])

    def child_places(self, children: "_Boxes", block: slice) -> Floats:
        """(2 * ORDER, boxes): where the nodes of both children lie in each box."""
        low, width = _by_parent(children.low, block), _by_parent(children.width, block)
        start = ratio(low - self.low[block], self.width[block])
        places = start[:, None] + ratio(width, self.width[block])[:, None] * NODES
        return places.reshape(2 * ORDER, -1)


def _by_parent(array: Floats, block: slice) -> Floats:
    """A view (2, ..., parents) of an array (..., children)."""
    return np.moveaxis(array.reshape(*array.shape[:-1], -1, 2)[..., block, :], -1, 0)


def _with_square(values: Floats) -> Floats:
    return np.stack([values, values * values])


def _sums_to_the_right(values: Floats, progress: Progress) -> Floats:
    """(2, values): the sums of p and of p² over the gaps to the right of each value."""
    depth = ((len(values) - 1) // _MOST_IN_A_LEAF).bit_length()
    leaf_size = -(-len(values) // 2**depth)
    padded = np.pad(values, (0, (leaf_size << depth) - len(values)), mode="edge")
    levels = [_Boxes.of(padded, 2**level) for level in range(depth + 1)]
    points = padded.reshape(-1, leaf_size).T.copy()
    gaps = np.diff(padded, prepend=padded[0]).reshape(-1, leaf_size).T.copy()
    del padded

    weights = _weights(levels, points, gaps, progress.part(0, 0.2))
    field = np.zeros((2, ORDER, 1))
    targets = sources = np.zeros(1, np.intp)
    for level in range(1, depth + 1):
        boxes, share = levels[level], 2.0 ** (level - depth)
        step = progress.part(0.2, 0.55).part(share / 2, share)
        field = _inherit(field, levels[level - 1], boxes, step.part(0, 0.4))
        filled = -(-len(values) // (leaf_size << (depth - level)))
        targets, sources = _child_pairs(targets, sources, filled)
        widest = np.maximum(boxes.width[sources], boxes.width[targets])
        far = boxes.low[sources] - boxes.high[targets] > _SEPARATION * widest
        _add_far(field, boxes, weights.pop(), targets[far], sources[far], step.part(0.4, 1))
        targets, sources = targets[~far], sources[~far]

    sums = np.empty((2, *points.shape))
    for block in levels[-1].blocks(progress.part(0.55, 0.65)):
        sums[:, :, block] = interpolate(field[:, :, block], levels[-1].places(points, block))
    _add_near(sums, points, gaps, targets, sources, progress.part(0.65, 1))
    return sums.transpose(0, 2, 1).reshape(2, -1)[:, : len(values)]


def _weights(
    levels: list[_Boxes], points: Floats, gaps: Floats, progress: Progress
) -> list[Floats]:
    """Each box's gaps and squared gaps, moved to its nodes: (2, ORDER, boxes), leaves first."""
    leaves = levels[-1]
    weights = [np.empty((2, ORDER, len(boxes.low))) for boxes in reversed(levels)]
    for block in leaves.blocks(progress.part(0, 0.5)):
        shares = _with_square(ratio(gaps[:, block], leaves.owned[block]))
        weights[0][:, :, block] = gather(shares, leaves.places(points, block))
    for height in range(1, len(levels) - 1):
        boxes, children = levels[-1 - height], levels[-height]
        for block in boxes.blocks(progress.part(1 - 0.5**height, 1 - 0.5 ** (height + 1))):
            shares = ratio(_by_parent(children.owned, block), boxes.owned[block])
            below = _by_parent(weights[height - 1], block).swapaxes(0, 1)
            scaled = (below * _with_square(shares)[:, :, None]).reshape(2, 2 * ORDER, -1)
            weights[height][:, :, block] = gather(scaled, boxes.child_places(children, block))
    return weights[:-1]  # Nothing is far from the root.


def _inherit(field: Floats, parents: _Boxes, children: _Boxes, progress: Progress) -> Floats:
    inherited = np.empty((2, ORDER, len(children.low)))
    for block in parents.blocks(progress):
        values = interpolate(field[:, :, block], parents.child_places(children, block))
        _by_parent(inherited, block)[:] = values.reshape(2, 2, ORDER, -1).swapaxes(0, 1)
    return inherited


def _child_pairs(targets: Integers, sources: Integers, filled: int) -> tuple[Integers, Integers]:
    """The children's pairs with the source not to the left, and not mere padding."""
    targets = (2 * targets[:, None] + [0, 0, 1, 1]).ravel()
    sources = (2 * sources[:, None] + [0, 1, 0, 1]).ravel()
    kept = (targets <= sources) & (sources < filled)
    return targets[kept], sources[kept]


def _add_far(
    field: Floats,
    boxes: _Boxes,
    weights: Floats,
    targets: Integers,
    sources: Integers,
    progress: Progress,
) -> None:
    for block in row_blocks(len(targets), _BOXES_AT_ONCE):
        progress(block.start / len(targets))
        target, source = targets[block], sources[block]
        span = boxes.high[source] - boxes.low[target]
        there = 1 - boxes.width[source] / span * (1 - NODES)
        kernel = there[:, None] - boxes.width[target] / span * NODES
        np.reciprocal(kernel, out=kernel)
        weight = weights.take(source, axis=2) * _with_square(boxes.owned[source] / span)[:, None]
        first = np.einsum("sb,stb->tb", weight[0], kernel)
        kernel *= kernel
        _add_to_boxes(field, target, np.stack([first, np.einsum("sb,stb->tb", weight[1], kernel)]))


def _add_near(
    sums: Floats,
    points: Floats,
    gaps: Floats,
    targets: Integers,
    sources: Integers,
    progress: Progress,
) -> None:
    """Adds the gaps of each leaf itself, and of the leaves near it, one by one."""
    own = targets == sources
    for chosen, step in (own, progress.part(0, 0.3)), (~own, progress.part(0.3, 1)):
        target, source = targets[chosen], sources[chosen]
        for block in row_blocks(len(target), 2 * _BOXES_AT_ONCE):
            step(block.start / len(target))
            here, gap = points.take(target[block], axis=1), gaps.take(source[block], axis=1)
            # Padding has no gap, and is moved out of the way of 0 / 0.
            there = np.where(gap > 0, points.take(source[block], axis=1), np.inf)
            added = np.zeros((2, *here.shape))
            for k in range(len(points)):
                left = k if chosen is own else len(points)
                chances = there[k] - here[:left]
                np.divide(gap[k], chances, out=chances)
                added[0, :left] += chances
                chances *= chances
                added[1, :left] += chances
            _add_to_boxes(sums, target[block], added)


def _add_to_boxes(totals: Floats, boxes: Integers, added: Floats) -> None:
    # A box can occur twice, and `add.at` is fast on flat arrays only.
    starts = np.arange(0, totals.size, totals.shape[-1])
    np.add.at(totals.reshape(-1), (starts[:, None] + boxes).ravel(), added.ravel())
