"""The exact forest: infinitely many trees in each column alone, with their depths added up."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.arrays import Floats
from engine.core.encoder import Encoder
from engine.core.errors import AnalysisError
from engine.core.features import Features
from engine.core.parallel import map_row_blocks, map_threads
from engine.core.parts import part
from engine.core.progress import SILENT, Progress
from engine.detectors.base import Fit, Method, Model
from engine.detectors.curve import read_off
from engine.exact.scores import mean_path_lengths
from engine.exact.values import Line

MOST_CELLS = 100_000_000  # Past this, its model could be too large for a project.


@part("exact.column")
@dataclass(frozen=True, eq=False)
class ColumnDepths:
    """A value saves the splits by which its path is shorter than the column's longest."""

    values: Floats  # Distinct and ascending.
    savings: Floats
    longest: float

    @classmethod
    def fit(cls, column: Floats) -> tuple["ColumnDepths", Floats]:
        """With each row's saving."""
        line = Line.of(column)
        lengths = mean_path_lengths(line)
        values, savings = np.empty(len(lengths)), lengths.max() - lengths
        values[line.places] = column  # The line's own are rescaled.
        return cls(values, savings, float(lengths.max())), savings[line.places]

    def saved_by(self, column: Floats) -> Floats:
        return read_off(column, self.values, self.savings, self.longest)


@part("method.exact")
@dataclass(frozen=True, eq=False)
class ExactModel(Model):
    encoder: Encoder
    columns: tuple[ColumnDepths, ...]

    def score(self, rows: Features, progress: Progress = SILENT) -> Floats:
        def score(block: slice) -> Floats:
            return _total(list(self.contributions(rows.take(block)).T), rows)

        parts = map_row_blocks(score, len(rows), len(rows.fields), progress)
        return np.concatenate([np.empty(0), *parts])

    def contributions(self, rows: Features) -> Floats:
        cells = zip(self.columns, self.encoder.filled(rows).T, strict=True)
        return np.array([depths.saved_by(column) for depths, column in cells]).T


def _total(savings: list[Floats], rows: Features) -> Floats:
    """In the order of the columns' names, so that the file's order does not move the last digit."""
    return np.asarray(sum(savings[k] for k in rows.by_name))


def _fit(rows: Features, values: Mapping[str, Any], seed: int, progress: Progress) -> Fit:
    if rows.values.size > MOST_CELLS:
        raise AnalysisError(
            f"The exact forest takes at most {MOST_CELLS:,} cells, and this table has "
            f"{rows.values.size:,}. Use Auto, or leave out some columns."
        )
    encoder = Encoder.fit(rows)
    fits = map_threads(ColumnDepths.fit, list(encoder.filled(rows).T), progress.part(0.1, 1))
    columns, savings = zip(*fits, strict=True)
    return Fit(ExactModel(encoder, columns), _total(list(savings), rows))


METHOD = Method(
    name="exact",
    label="Exact Forest",
    help="Works out exactly how soon random splits isolate each cell in its column, and adds up "
    "the splits that the row saves. Nothing is left to chance.",
    when="For scores that need no seed, and divide by column.",
    parameters=(),
    fit=_fit,
    keeps_rows=True,  # Every column's values, though not which belong together.
)
