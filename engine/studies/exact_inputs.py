"""The numbers of a table that a row can be isolated in: a column, a distance, or all columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Floats
from engine.core.encoder import Encoder
from engine.core.features import Features, Field, Role
from engine.core.parameters import Value, resolve
from engine.core.progress import SILENT, Progress
from engine.core.wording import counted
from engine.detectors.transformed import TransformedModel
from engine.detectors.transformed_settings import PARAMETERS
from engine.detectors.transforms import fit_transform, without_rounding

BLANK_NOTE = "A blank counts as its column's median."


@dataclass(frozen=True, eq=False)
class ExactInput:
    title: str
    matrix: Floats  # (rows, columns)
    note: str = ""  # How cells that are not plain numbers were read.
    field: Field | None = None  # The column, if it is one of the table's own.
    is_distance: bool = False

    def is_near(self, row: int) -> bool:
        """Whether the row is among the nearest tenth by a distance."""
        nearer = np.count_nonzero(self.matrix[:, 0] <= self.matrix[row, 0])
        return self.is_distance and bool(nearer <= max(len(self.matrix) / 10, 1))


def column_input(rows: Features, name: str) -> ExactInput:
    return _filled(name, rows.select([rows.position(name)]))


def table_input(rows: Features) -> ExactInput:
    count = len(rows.fields)
    return _filled(rows.names[0] if count == 1 else f"All {count:,} columns", rows)


def distance_input(
    rows: Features, parameters: Mapping[str, Value], seed: int = 0, progress: Progress = SILENT
) -> ExactInput:
    """What the transformed method, with these settings, reduces each row to."""
    values = resolve(PARAMETERS, parameters)
    if values["transform"] == "column":
        return column_input(rows, str(values["column"]) or rows.names[0])
    transform, notes = fit_transform(rows, values, seed, progress.part(0, 0.2))
    return _distances(values, transform.values(rows, progress.part(0.2, 1)), " ".join(notes))


def result_distance_subject(result: Result, progress: Progress = SILENT) -> ExactInput:
    """The transformed method's own distances or, under any other method, the usual ones."""
    model, values = result.fitted.model, _distance_settings(result)
    if values["transform"] == "column":
        return distance_input(result.features, values)
    if isinstance(model, TransformedModel) and not result.judged_by:
        return _distances(values, model.values)
    rows = result.fitted.model_rows(result.features)
    if isinstance(model, TransformedModel):
        return _distances(values, model.transform.values(rows, progress))
    return distance_input(rows, values, result.settings.seed, progress)


def result_distance_title(result: Result) -> str:
    """Empty if the transformed method takes a single column, and so has no distance."""
    values = _distance_settings(result)
    return "" if values["transform"] == "column" else _distance_title(values)


def _distance_settings(result: Result) -> dict[str, Any]:
    settings = result.judged_by.settings if result.judged_by else result.settings
    return resolve(PARAMETERS, settings.parameters if settings.method == "transformed" else {})


def _distances(values: Mapping[str, Any], distances: Floats, note: str = "") -> ExactInput:
    return ExactInput(
        _distance_title(values), without_rounding(distances)[:, None], note, is_distance=True
    )


def _distance_title(values: Mapping[str, Any]) -> str:
    norm = f"L{values['power']:g}" if values["norm"] == "lp" else values["norm"].capitalize()
    near = values["transform"] == "neighbours"
    target = counted(values["neighbours"], "neighbour") if near else "centre"
    return f"Distance to {target}" + ("" if norm == "L2" else f" ({norm})")


def _filled(title: str, rows: Features) -> ExactInput:
    is_category = np.array([field.role is Role.CATEGORY for field in rows.fields])
    notes = []
    if is_category.any():
        notes.append("A category counts as how rare it is.")
    if (np.isnan(rows.values).any(axis=0) & ~is_category).any():
        notes.append(BLANK_NOTE)
    field = rows.fields[0] if len(rows.fields) == 1 else None
    return ExactInput(title, Encoder.fit(rows).filled(rows), " ".join(notes), field)
