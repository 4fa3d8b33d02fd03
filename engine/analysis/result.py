"""What an analysis found, and the model that it leaves for other files."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.analysis.fitted import FittedModel
from engine.analysis.settings import Settings
from engine.cells.options import ImportOptions
from engine.core.arrays import Flags, Floats, Integers, read_only
from engine.core.features import Features, Field, Role
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Cut, Ranking, Threshold
from engine.core.wording import counted, percent
from engine.table.table import Table

_KEPT_SCORES = 5_000


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A fitted model and its cut, ready to judge the rows of other files one by one."""

    source_name: str
    options: ImportOptions  # As they were resolved for the fitted file.
    settings: Settings
    roles: Mapping[str, Role]
    fitted: FittedModel
    cut: float
    score_sample: Floats  # Evenly spaced in rank, to draw beside another file's scores.

    @property
    def fields(self) -> list[Field]:
        """The columns that a file must have."""
        return [*self.fitted.fields, *filter(None, [self.fitted.group_field])]


@dataclass(frozen=True, eq=False)
class Result:
    table: Table
    settings: Settings
    roles: Mapping[str, Role]
    features: Features
    fitted: FittedModel
    scores: Floats
    ranking: Ranking
    scoring_notes: tuple[str, ...]
    judged_by: SavedModel | None = None  # Set when the model was fitted on another file.

    @cached_property
    def cut(self) -> Cut:
        automatic = self.judged_by.cut if self.judged_by else self.fitted.automatic_cut
        return self.ranking.cut(self.settings.threshold, automatic)

    @property
    def flagged_rows(self) -> Integers:
        """From most to least unusual."""
        return self.ranking.order[: self.cut.flagged_count]

    @cached_property
    def flags(self) -> Flags:
        return read_only(self.scores > self.cut.score)

    @property
    def summary(self) -> str:
        return summarise(self.cut.flagged_count, len(self.scores), self.cut.asked_count)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the file was read, then how it was scored."""
        return (*self.table.notes, *self.scoring_notes)

    def by_rank(self, rows: Integers) -> Integers:
        return rows[np.lexsort((rows, self.ranking.ranks[rows]))]

    def reasons(self, rows: Integers, progress: Progress = SILENT) -> list[str]:
        features = self.features.take(rows)
        return self.fitted.reasons(features, progress, self.scores[rows], self.cut.score)

    def with_threshold(self, threshold: Threshold) -> "Result":
        return replace(self, settings=replace(self.settings, threshold=threshold))

    def saved_model(self) -> SavedModel:
        if self.judged_by:
            return replace(self.judged_by, cut=self.cut.score)
        count = len(self.scores)
        places = np.linspace(0, count - 1, min(count, _KEPT_SCORES)).round().astype(int)
        return SavedModel(
            source_name=self.table.path.name,
            options=self.table.options,
            settings=self.settings,
            roles=self.roles,
            fitted=self.fitted,
            cut=self.cut.score,
            score_sample=self.ranking.ascending[places],
        )


def summarise(flagged: int, row_count: int, asked: int | None = None) -> str:
    if flagged == 0 and asked is None:
        return f"No row stands out among {counted(row_count, 'row')}"
    text = f"{flagged:,} of {counted(row_count, 'row')} flagged ({percent(flagged / row_count)})"
    if asked is None or asked == flagged:
        return text
    cause = "rows that tie go together" if flagged > asked else "the lowest score is never flagged"
    return f"{text}: asked {asked:,}, flagged {flagged:,}, as {cause}"
