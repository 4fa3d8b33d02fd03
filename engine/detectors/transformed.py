"""The thesis's Transformed Isolation Forest: each row becomes one number, isolated in that line."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.core.arrays import Floats, read_only
from engine.core.features import Features
from engine.core.parallel import map_threads, row_blocks
from engine.core.parts import part
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import robust_fence
from engine.detectors.base import Fit, Method, Model
from engine.detectors.curve import read_off
from engine.detectors.far_side import rising_scores
from engine.detectors.transformed_settings import PARAMETERS
from engine.detectors.transforms import SingleColumn, Transform, fit_transform, without_rounding
from engine.exact import scores as exact_scores
from engine.exact.values import Line
from engine.forest import grow_forest

_ROWS_AT_ONCE = 100_000
_COMMON_SHARE = 0.02
_FEW_ROWS = 10


@part("method.transformed")
@dataclass(frozen=True, eq=False)
class TransformedModel(Model):
    transform: Transform
    values: Floats  # What each fitted row was reduced to.
    scores: Floats  # And its score.
    far_side_only: bool
    ceiling: float  # What scores rise towards beyond the fitted values.
    cut: float

    def score(self, rows: Features, progress: Progress = SILENT) -> Floats:
        values = self.transform.values(rows, progress.part(0, 0.8))
        knots, scores = self._curve
        parts = map_threads(
            lambda block: read_off(
                values[block], knots, scores, self.ceiling, not self.far_side_only
            ),
            row_blocks(len(rows), _ROWS_AT_ONCE),
            progress.part(0.8, 1),
        )
        return np.concatenate([np.empty(0), *parts])

    def contributions(self, rows: Features) -> Floats:
        return self.transform.shares(rows)

    def automatic_cut(self, scores: Floats) -> float:
        return self.cut

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        knots, examples = np.unique(self.values, return_index=True)
        return knots, self.scores[examples]


def _fit(rows: Features, values: Mapping[str, Any], seed: int, progress: Progress) -> Fit:
    measured = 0.9 if values["transform"] == "neighbours" else 0.4
    transform, notes = fit_transform(rows, values, seed, progress.part(0, measured / 10))
    reduced = transform.values(rows, progress.part(measured / 10, measured, "Measuring"))
    is_distance = not isinstance(transform, SingleColumn)
    column = without_rounding(reduced) if is_distance else reduced
    progress(measured)
    line = Line.of(column)
    scores = _isolate(column, line, values, seed, progress.part(measured, 1, "Isolating"))

    is_usual_score = values["isolation"] == "forest" or values["score"] in ("rising", "mean")
    ceiling = 1.0 if is_usual_score and scores.max() < 1 else float(scores.max()) + 1
    far_side_only = is_distance and values["sides"] == "far"
    if far_side_only and values["isolation"] == "exact" and values["score"] == "rising":
        scores, cut = rising_scores(column, line, scores, ceiling)
    else:
        cut = _automatic_cut(scores, line, is_usual_score)
        if far_side_only:
            # Just under every other score, so that no far row ties with the central ones.
            scores[column <= np.median(column)] = scores.min() * (1 - 1e-6)
    model = TransformedModel(
        transform, read_only(reduced.copy()), read_only(scores), far_side_only, ceiling, cut
    )
    return Fit(model, scores, notes)


def _isolate(
    column: Floats, line: Line, values: Mapping[str, Any], seed: int, progress: Progress
) -> Floats:
    progress(0.0)
    if values["isolation"] == "forest":
        matrix = column[:, None]
        forest = grow_forest(
            matrix,
            values["trees"],
            values["subsample_size"],
            values["height_limit"],
            seed,
            progress.part(0, 0.3),
        )
        return forest.score(matrix, progress=progress.part(0.3, 1))
    if values["score"] == "early":
        return exact_scores.early_scores(line, values["early_splits"], progress)[line.places]
    if values["score"] == "variance":
        return exact_scores.variance_scores(line, progress)[line.places]
    return exact_scores.mean_scores(line, progress)[line.places]


def _automatic_cut(scores: Floats, line: Line, is_usual_score: bool) -> float:
    """The usual fence, on the scores of both sides, with care for repeated values."""
    copies, many = line.copies[line.places], max(_COMMON_SHARE * len(scores), _FEW_ROWS)
    # A value that many rows share is ordinary, unless it is as far out as a placeholder.
    through = line.copies.cumsum() / len(scores)
    low, high = line.values[np.searchsorted(through, [0.1, 0.9])] / 2
    ordinary = (line.copies > many) & (np.abs(line.values - (low + high)) / 4 <= high - low)
    floor = scores.max(where=ordinary[line.places], initial=0)
    # In a column of mostly zeros, the spread of the scores lies in the other rows.
    others = scores[copies <= len(scores) / 2]
    if len(others) > many:
        scores = others
    # The thesis's other two scores lean much further to the right.
    fence = robust_fence(scores) if is_usual_score else robust_fence(np.cbrt(scores)) ** 3
    return float(max(fence * (1 + 1e-12), floor))


METHOD = Method(
    name="transformed",
    label="Transformed Forest",
    help="The Transformed Isolation Forest reduces each row to one distance, then works out "
    "exactly how easily random splits isolate it.",
    when="For a few far rows, with no chance in the scores.",
    parameters=PARAMETERS,
    fit=_fit,
    keeps_rows=True,
    weight_parameters=("mass",),
)
