"""What every study starts from."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Floats, Integers, sample_rows
from engine.core.encoder import Encoder
from engine.core.errors import AnalysisError
from engine.core.parameters import resolve
from engine.core.progress import SILENT, Progress
from engine.detectors import find_method
from engine.forest import Forest, Splitting, grow_forest
from engine.forest.splitting import PLAIN


@dataclass(frozen=True, eq=False)
class StudiedForest:
    """A table, its rows from most to least unusual, and the settings of the forest to vary."""

    matrix: Floats
    order: Integers
    trees: int = 100
    subsample_size: int = 256
    height_limit: int | str | None = "auto"
    rule: str = "product"
    seed: int = 0
    splitting: Splitting = PLAIN

    def __post_init__(self) -> None:
        if len(self.matrix) < 3:
            raise AnalysisError("A study needs at least 3 rows.")

    @classmethod
    def of(cls, result: Result) -> "StudiedForest":
        """With the result's own settings if its method is the forest, or else the defaults."""
        settings = result.settings
        given = settings.parameters if settings.method == "forest" else {}
        values = resolve(find_method("forest").parameters, given)
        limit, rows = values["height_limit"], result.fitted.model_rows(result.features)
        splitting = Splitting.of(rows, values)
        return cls(
            splitting.matrix(Encoder.fit(rows), rows),
            result.ranking.order,
            int(values["trees"]),
            int(values["subsample_size"]),
            None if limit == "none" else "auto" if limit == "auto" else int(limit),
            str(values["rule"]),
            settings.seed,
            splitting,
        )

    @property
    def rows_per_tree(self) -> int:
        return min(self.subsample_size, len(self.matrix))

    def grow(self, progress: Progress = SILENT) -> Forest:
        return grow_forest(
            self.matrix,
            self.trees,
            self.subsample_size,
            self.height_limit,
            self.seed,
            progress,
            splitting=self.splitting,
        )

    def followed_rows(self, top: int, most: int) -> Integers:
        """At most `most` rows by rank: the `top` most unusual, and a sample of the others."""
        others = self.order[top:]
        return np.append(self.order[:top], others[sample_rows(len(others), most - top, self.seed)])
