"""The histogram of scores, for the window and the report."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Floats, Integers
from engine.core.features import Field
from engine.pictures.scale import Scale, padded_range

COUNT_SCALE = Scale(Field("Rows"), log_unit=1)  # Logarithmic, so that a single far row shows.
_BINS = 44
_SKETCH_SCORES = 2_000
_BAR_GAP = 0.06


@dataclass(frozen=True, eq=False)
class ScoreBins:
    """Edges and heights are positions on `scale` and `COUNT_SCALE`."""

    scale: Scale
    edges: Floats
    rows_below: Integers  # For each edge.
    heights: Floats
    fitted_heights: Floats | None  # Of the file that a saved model was fitted on, to this size.

    @classmethod
    def of(cls, result: Result) -> "ScoreBins":
        ascending = result.ranking.ascending
        fitted = result.judged_by.score_sample if result.judged_by else ascending[:0]
        some = ascending[:: len(ascending) // _SKETCH_SCORES + 1]
        sketch = np.concatenate([some, ascending[-1:], fitted])
        scale = Scale(Field("Score"), Scale.of(Field("Score"), sketch, log=None).log_unit)
        edges = np.linspace(*padded_range(scale.position(sketch), 0.005), _BINS + 1)

        def count_below(scores: Floats) -> Integers:
            return np.array([0, *np.searchsorted(scores, scale.value(edges[1:-1])), len(scores)])

        below, fitted_heights = count_below(ascending), None
        if len(fitted):
            counts = np.diff(count_below(fitted)) * len(ascending) / len(fitted)
            fitted_heights = COUNT_SCALE.position(counts)
        return cls(scale, edges, below, COUNT_SCALE.position(np.diff(below)), fitted_heights)

    @property
    def tallest(self) -> float:
        others = 0.0 if self.fitted_heights is None else self.fitted_heights.max()
        return float(max(self.heights.max(), others))

    def position(self, score: float) -> float:
        return float(self.scale.position(np.array(score)))

    def bars(self, result: Result) -> tuple[Floats, Floats, Floats]:
        """Each bar's left side, where it changes from normal to flagged, and its right side."""
        gap = _BAR_GAP * (self.edges[1] - self.edges[0])
        left, right = self.edges[:-1] + gap, self.edges[1:] - gap
        normal_count = len(result.scores) - result.cut.flagged_count
        change = np.clip(self.position(result.cut.score), left, right)
        change = np.where(self.rows_below[1:] <= normal_count, right, change)
        return left, np.where(self.rows_below[:-1] >= normal_count, left, change), right
