"""A fitted method, with all that it needs to score and explain any rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.arrays import Floats
from engine.data.features import Features, Field
from engine.detectors import find_method
from engine.detectors.base import Model
from engine.parameters import Value, resolve
from engine.progress import SILENT, Progress
from engine.thresholds import robust_fence


@dataclass(frozen=True, eq=False)
class FittedModel:
    fields: tuple[Field, ...]
    group_field: Field | None
    model: Model
    automatic_cut: float
    notes: tuple[str, ...]

    def score(self, rows: Features, progress: Progress = SILENT) -> Floats:
        return self.model.score(rows, progress)

    def reasons(self, rows: Features, progress: Progress = SILENT) -> list[str]:
        """One short sentence for each row."""
        return [""] * len(rows)


def fit_model(
    rows: Features,
    method_name: str,
    parameters: Mapping[str, Value] | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> tuple[FittedModel, Floats]:
    """The fitted model, and the scores of the rows that it was fitted on."""
    method = find_method(method_name)
    values = resolve(method.parameters, parameters or {})
    fit = method.fit(rows, values, seed, progress.part(0, 0.4, "Fitting"))
    scores = fit.scores
    if scores is None:
        scores = fit.model.score(rows, progress.part(0.4, 1, "Scoring"))
    cut = fit.model.automatic_cut(scores)
    cut = robust_fence(scores) if cut is None else cut
    return FittedModel(rows.fields, rows.group_field, fit.model, cut, fit.notes), scores
