"""The product's methods with the thesis's settings, and the rankings that it holds them against.

Every setting is named, so that no change of a default alters what is reproduced.
"""

from collections.abc import Callable

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import Features
from engine.core.parameters import Value, resolve
from engine.core.progress import SILENT
from engine.detectors import find_method
from engine.neighbours.nearest import Neighbours

Scorer = Callable[[Floats, int], Floats]  # From the points and a seed.


def method(name: str, **given: Value) -> Scorer:
    def score(points: Floats, seed: int) -> Floats:
        found, rows = find_method(name), Features.of_numbers(points)
        fit = found.fit(rows, resolve(found.parameters, given), seed, SILENT)
        return fit.model.score(rows) if fit.scores is None else fit.scores

    return score


def forest(trees: int, subsample_size: int = 256, rule: str = "product") -> Scorer:
    return method(
        "forest", trees=trees, subsample_size=subsample_size, height_limit="auto", rule=rule
    )


def transformed(transform: str, **given: Value) -> Scorer:
    thesis = {"scaling": "none", "norm": "l2", "sides": "both", "score": "mean"}
    return method("transformed", transform=transform, isolation="exact", **thesis | given)


def distance_to_origin(points: Floats, seed: int) -> Floats:
    return np.linalg.norm(points, axis=1)


def neighbour_distance(count: int) -> Scorer:
    """Rounded, since two points can have the same mean distance but for the order of its sum."""
    return lambda points, seed: (
        Neighbours.fit(points).nearest(points, count)[0].mean(axis=1).round(10)
    )


def ranked(scorer: Scorer, points: Floats, seed: int = 0) -> Integers:
    """Rows from most to least unusual. The thesis's figures put the later of tied rows first."""
    return np.argsort(scorer(points, seed), kind="stable")[::-1]
