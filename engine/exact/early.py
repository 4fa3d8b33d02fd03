"""The chances of the first few split counts, for every value of a column at once.

Each value needs the product of (1 - p + pz) over all gaps, cut off after a few terms. The gaps far
from a box of values give a product that is smooth across the box, so it is found at the box's nodes
only. Halves inherit it by interpolation, and multiply in the gaps that have become far from them.
That takes O(n log n).
"""

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.exact.chebyshev import NODES, ORDER, interpolate, ratio
from engine.exact.one_column import both_sides
from engine.exact.polynomials import multiply

_LEAF_SIZE = 16
_RUN = 16
_AT_ONCE = 1024


def early_probabilities(values: Floats, most_splits: int, progress: Progress = SILENT) -> Floats:
    """(most_splits + 1, values): P(s splits) for the distinct, ascending, rescaled `values`."""
    terms = most_splits + 1
    right, left = both_sides(
        lambda side, step: _products_to_the_right(side, terms, step), values, progress
    )
    for block in row_blocks(len(values), 16 * _AT_ONCE):
        progress(1.0)
        right[:, block] = multiply(right[:, block], left[:, block], terms)
    return np.maximum(right, 0, out=right)


def _products_to_the_right(values: Floats, terms: int, progress: Progress) -> Floats:
    count = len(values)
    depth = ((count - 1) // _LEAF_SIZE).bit_length()
    products = np.zeros((terms, ORDER, 1))
    products[0] = 1
    # Gaps are numbered by their right ends. Those from `far_from` on are in a box's product.
    low, width, far_from = values[:1], values[-1:] - values[0], np.array([count])
    for level, size in enumerate([*(_LEAF_SIZE << k for k in reversed(range(depth))), 1]):
        step = progress.part(level / (depth + 1), (level + 1) / (depth + 1))
        first = np.arange(0, count, size if size > 1 else _LEAF_SIZE)
        if size > 1:
            parent = np.arange(len(first)) // 2
            anchors, high = values[None, first], values[np.minimum(first + size, count) - 1]
            offsets = NODES * (high - anchors)
            start = np.searchsorted(values, high + (high - anchors[0]), "right")
        else:  # The leaves' own values take the place of nodes.
            parent = np.arange(len(first))
            anchors = values[np.minimum(first + np.arange(_LEAF_SIZE)[:, None], count - 1)]
            offsets, start = np.zeros((1, len(first))), first + 1
        stop = far_from[parent]
        start = np.minimum(start, stop)
        places = ratio(anchors - low[parent] + offsets, width[parent])

        inherited, products = products, np.empty((terms, *places.shape))
        for block in row_blocks(len(first), _AT_ONCE):
            part = step.part(block.start / len(first), block.stop / len(first))
            added = _gap_products(
                values, anchors[:, block], offsets[:, block], start[block], stop[block], terms, part
            )
            known = interpolate(inherited.take(parent[block], axis=2), places[:, block])
            products[:, :, block] = multiply(known, added, terms)
        if size > 1:
            low, width, far_from = anchors[0], high - anchors[0], start
    return products.transpose(0, 2, 1).reshape(terms, -1)[:, :count]


def _gap_products(
    values: Floats,
    anchors: Floats,
    offsets: Floats,
    start: Integers,
    stop: Integers,
    terms: int,
    progress: Progress,
) -> Floats:
    """(terms, points, boxes): the product over each box's gaps, seen from anchors + offsets."""
    # Ranges differ greatly in length, so they are cut into equal runs that numpy takes together.
    run_counts = np.maximum(-(-(stop - start) // _RUN), 1)
    box = np.arange(len(start)).repeat(run_counts)
    run_starts = start[box] + _RUN * _numbered(run_counts)
    products = np.zeros((terms, max(len(anchors), len(offsets)), len(box)))
    for block in row_blocks(len(box), _AT_ONCE):
        progress(block.start / len(box))
        anchor, offset = anchors.take(box[block], axis=1), offsets.take(box[block], axis=1)
        ends = run_starts[block] + np.arange(_RUN)[:, None]
        inside = ends < stop[box[block]]
        ends = np.minimum(ends, len(values) - 1)
        gaps = (values[ends] - values[ends - 1]) * inside
        product = np.zeros(products[:, :, block].shape)
        product[0] = 1
        for end, gap in zip(values[ends], gaps, strict=True):
            distances = end - anchor - offset
            moved = product * (gap / np.where(distances > 0, distances, np.inf))
            product -= moved
            product[1:] += moved[:-1]
        products[:, :, block] = product
    return _join_runs(products, run_counts)


def _numbered(counts: Integers) -> Integers:
    """0, 1, 2, ... afresh within each of these consecutive groups."""
    return np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)


def _join_runs(products: Floats, counts: Integers) -> Floats:
    """Multiplies each group's runs together, two at a time."""
    while counts.max() > 1:
        number = _numbered(counts)
        even, odd = np.flatnonzero(number % 2 == 0), np.flatnonzero(number % 2)
        products[:, :, odd - 1] = multiply(
            products.take(odd - 1, axis=2), products.take(odd, axis=2), len(products)
        )
        products, counts = products.take(even, axis=2), (counts + 1) // 2
    return products
