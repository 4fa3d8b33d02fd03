"""The mean and variance of the splits that isolate every value of a column, in linear time.

Both follow from the sums of p and p² over all gaps, where p = gap / distance to the gap's far end.
That is a potential, so a fast multipole method applies: the sorted values are halved into boxes,
and a box that is narrow for its distance from another acts on it through a few Chebyshev nodes.
Only bounded ratios of lengths are squared, so no scale of the data can overflow.
"""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.progress import SILENT, Progress
from engine.exact.chebyshev import NODES, ORDER, gather, interpolate, ratio
from engine.exact.one_column import both_sides

_MOST_IN_A_LEAF = 48
_AT_ONCE = 512
# A box this many of its widths away is far. With 14 nodes, the sums are good to about 1e-9.
_SEPARATION = 0.8


def sorted_moments(values: Floats, progress: Progress = SILENT) -> tuple[Floats, Floats]:
    """Mean and variance for each of the distinct, ascending, rescaled `values`."""
    right, left = both_sides(_sums_to_the_right, values, progress)
    right += left
    mean, squares = right
    return mean, np.maximum(mean - squares, 0)


def _sums_to_the_right(values: Floats, progress: Progress) -> Floats:
    """(2, values): the sums of p and of p² over the gaps to the right of each value."""
    boxes = _Boxes(values)
    sums = boxes.sums_within_leaves(progress.part(0, 0.15))
    weights = boxes.weights(progress.part(0.15, 0.3))
    field = np.zeros_like(weights)
    pairs = boxes.pairs(progress.part(0.3, 0.3))
    for kind, (targets, sources) in enumerate(pairs):
        target_is_far, source_is_far = divmod(kind, 2)
        for block in _blocks(
            0, len(targets), progress.part(0.3, 0.85).part(kind / 4, (kind + 1) / 4)
        ):
            target, source = targets[block], sources[block]
            added = boxes.sums_between(
                target, source, bool(target_is_far), weights if source_is_far else None
            )
            if target_is_far:
                _add_to_boxes(field, target, added)
            else:
                _add_to_boxes(sums, target - boxes.leaf_count, added)
    del weights
    boxes.hand_down(field, sums, progress.part(0.85, 1))
    del field, boxes
    return sums.transpose(0, 2, 1).reshape(2, -1)[:, : len(values)]


class _Boxes:
    """Box 1 holds all values, and box b has the halves 2b and 2b + 1.

    A box owns the gap to the left of each of its values. The last value is repeated, with gaps of
    zero, to fill the leaves equally.
    """

    def __init__(self, values: Floats) -> None:
        self.depth = ((len(values) - 1) // _MOST_IN_A_LEAF).bit_length()
        self.leaf_count = 2**self.depth
        padded = np.pad(values, (0, -len(values) % self.leaf_count), mode="edge")
        self.points = padded.reshape(self.leaf_count, -1).T.copy()  # (leaf size, leaves)
        self.gaps = np.diff(
            self.points, axis=0, prepend=[np.append(values[0], self.points[-1, :-1])]
        )
        self.low, self.high, self.owned = np.zeros((3, 2 * self.leaf_count))
        for level in range(self.depth + 1):
            boxes, rows = slice(2**level, 2 << level), padded.reshape(2**level, -1)
            self.low[boxes], self.high[boxes] = rows[:, 0], rows[:, -1]
            self.owned[boxes] = np.diff(rows[:, -1], prepend=values[0])  # Its gaps together.
        self.width = self.high - self.low

    def sums_within_leaves(self, progress: Progress) -> Floats:
        """(2, leaf size, leaves) from each value's own leaf."""
        sums = np.zeros((2, *self.points.shape))
        for block in _blocks(0, self.leaf_count, progress):
            here, gaps = self.points[:, block].copy(), self.gaps[:, block]
            there = np.where(gaps > 0, here, np.inf)  # Padding, out of the way of 0 / 0.
            added = np.zeros((2, *here.shape))
            for k in range(1, len(here)):
                _add_powers(added[:, :k], gaps[k], there[k] - here[:k])
            sums[:, :, block] = added
        return sums

    def weights(self, progress: Progress) -> Floats:
        """(2, ORDER, boxes): gaps and squared gaps, as shares of `owned`, moved to the nodes."""
        weights = np.zeros((2, ORDER, 2 * self.leaf_count))
        for leaves, boxes, places in self._leaf_blocks(progress.part(0, 0.5)):
            shares = _with_square(ratio(self.gaps[:, leaves], self.owned[boxes]))
            weights[:, :, boxes] = gather(shares, places)
        for boxes, places in self._parent_blocks(
            range(self.depth - 1, 0, -1), progress.part(0.5, 1)
        ):
            shares = _with_square(ratio(_halves(self.owned, boxes), self.owned[boxes]))
            scaled = _halves(weights, boxes).swapaxes(0, 1) * shares[:, :, None]
            weights[:, :, boxes] = gather(scaled.reshape(2, 2 * ORDER, -1), places)
        return weights

    def hand_down(self, field: Floats, sums: Floats, progress: Progress) -> None:
        """Passes the sums at each box's nodes on to its halves, and at last to the values."""
        for boxes, places in self._parent_blocks(range(1, self.depth), progress.part(0, 0.5)):
            below = interpolate(field[:, :, boxes], places).reshape(2, 2, ORDER, -1)
            _halves(field, boxes)[:] += below.swapaxes(0, 1)
        for leaves, boxes, places in self._leaf_blocks(progress.part(0.5, 1)):
            sums[:, :, leaves] += interpolate(field[:, :, boxes], places)

    def pairs(self, progress: Progress) -> list[Integers]:
        """(2, pairs) targets and sources to their right, which cover all pairs of leaves once.

        There are four kinds, numbered 2 * target is far + source is far. Only leaves are near.
        """
        found: list[list[Integers]] = [[np.zeros((2, 0), np.intp)] for _ in range(4)]
        pairs = np.arange(2, 2 * self.leaf_count).reshape(-1, 2).T
        while pairs.size:
            progress(0)
            pairs = pairs.compress(self.owned[pairs[1]] > 0, axis=1)
            widths = self.width[pairs]
            far = self.low[pairs[1]] - self.high[pairs[0]] > _SEPARATION * widths
            too_wide = ~far & (pairs < self.leaf_count)
            settled = ~(too_wide[0] | too_wide[1])
            kinds = np.where(settled, 2 * far[0] + far[1], -1)
            for kind, chosen in enumerate(found):
                chosen.append(pairs.compress(kinds == kind, axis=1))
            # The wider box is halved, so one stray value is not compared with every leaf.
            widths[~too_wide] = -1
            halved = np.stack([widths[0] > widths[1], widths[0] <= widths[1]])
            halved, pairs = halved.compress(~settled, axis=1), pairs.compress(~settled, axis=1)
            pairs = np.stack([pairs << halved, (pairs << halved) + halved], axis=2).reshape(2, -1)
        return [np.concatenate(chosen, axis=1) for chosen in found]

    def sums_between(
        self, targets: Integers, sources: Integers, at_nodes: bool, weights: Floats | None
    ) -> Floats:
        """(2, nodes or values, pairs) from the sources' `weights`, or else from their own gaps."""
        # Both distances start at the target's right end, so their sum loses no digits.
        edge = self.high[targets]
        if at_nodes:
            here = self.width[targets] * (1 - NODES)
        else:
            here = edge - self.points.take(targets - self.leaf_count, axis=1)
        if weights is None:
            leaves = sources - self.leaf_count
            there, gaps = self.points.take(leaves, axis=1) - edge, self.gaps.take(leaves, axis=1)
            sums = np.zeros((2, *here.shape))
            for distance, gap in zip(there, gaps, strict=True):
                _add_powers(sums, gap, distance + here)
            return sums
        there = self.low[sources] - edge + self.width[sources] * NODES
        kernel = there[:, None] + here
        np.divide(self.owned[sources], kernel, out=kernel)
        weights = weights.take(sources, axis=2)
        first = np.einsum("sb,stb->tb", weights[0], kernel)
        kernel *= kernel
        return np.stack([first, np.einsum("sb,stb->tb", weights[1], kernel)])

    def _leaf_blocks(self, progress: Progress) -> Iterator[tuple[slice, slice, Floats]]:
        """Leaves, their numbers as boxes, and the places of their values."""
        for leaves in _blocks(0, self.leaf_count, progress):
            boxes = slice(leaves.start + self.leaf_count, leaves.stop + self.leaf_count)
            yield leaves, boxes, ratio(self.points[:, leaves] - self.low[boxes], self.width[boxes])

    def _parent_blocks(self, levels: range, progress: Progress) -> Iterator[tuple[slice, Floats]]:
        """Boxes level by level, and the (2 * ORDER, boxes) places of their halves' nodes."""
        for done, level in enumerate(levels):
            step = progress.part(done / len(levels), (done + 1) / len(levels))
            for boxes in _blocks(2**level, 2 << level, step):
                start = ratio(_halves(self.low, boxes) - self.low[boxes], self.width[boxes])
                share = ratio(_halves(self.width, boxes), self.width[boxes])
                yield boxes, (start[:, None] + share[:, None] * NODES).reshape(2 * ORDER, -1)


def _blocks(start: int, stop: int, progress: Progress) -> Iterator[slice]:
    for first in range(start, stop, _AT_ONCE):
        progress((first - start) / (stop - start))
        yield slice(first, min(first + _AT_ONCE, stop))


def _halves(array: Floats, boxes: slice) -> Floats:
    """A view (2, ..., boxes) of what an array (..., all boxes) holds for their halves."""
    return np.moveaxis(array.reshape(*array.shape[:-1], -1, 2)[..., boxes, :], -1, 0)


def _with_square(values: Floats) -> Floats:
    return np.stack([values, values * values])


def _add_powers(sums: Floats, gaps: Floats, distances: Floats) -> None:
    """Adds p and p², using up `distances`."""
    chances = np.divide(gaps, distances, out=distances)
    sums[0] += chances
    chances *= chances
    sums[1] += chances


def _add_to_boxes(totals: Floats, boxes: Integers, added: Floats) -> None:
    # A box can occur twice, and `add.at` is fast on flat arrays only.
    starts = np.arange(0, totals.size, totals.shape[-1])
    np.add.at(totals.reshape(-1), (starts[:, None] + boxes).ravel(), added.ravel())
