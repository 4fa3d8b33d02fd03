"""Judges a file of any length against a saved project, one batch in memory at a time.

Ranks need every score, so a first pass keeps only the scores, and later passes write the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.analysis.result import summarise
from engine.analysis.run import blank_counts, blank_notes, roles_in
from engine.cells.options import ImportOptions
from engine.core.arrays import Floats, Integers
from engine.core.errors import ReadError
from engine.core.features import Features
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Cut, Ranking, Threshold
from engine.export.rows import Export, open_export
from engine.project.file import Project
from engine.reading.files import read_batches
from engine.review import Review
from engine.table.extract import match_features
from engine.table.table import Table, concatenate

# To write rows by rank they are gathered first, in as many passes as this limit takes.
_GATHERED_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class ScoredFile:
    source: "_Source"
    form: Table  # One row, with the file's columns and the notes on all of it.
    scores: Floats
    ranking: Ranking
    cut: Cut
    review: Review
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        return summarise(self.cut.flagged_count, len(self.scores), self.cut.asked_count)

    def export(
        self, path: Path, all_rows: bool, protected: list[Path], progress: Progress = SILENT
    ) -> int:
        """Write every row in file order, or the flagged ones by rank. Returns how many."""
        count = len(self.scores) if all_rows else self.cut.flagged_count
        roles = roles_in(self.form, self.source.project.model.roles)
        extra = list(self.review.export_columns())
        with open_export(path, self.form, roles, extra, protected, count) as export:
            parts = self.source.batches(progress) if all_rows else self._flagged(progress)
            for table, places, rows in parts:
                self._write(export, table, places, rows)
        return count

    def _flagged(self, progress: Progress) -> Iterator[tuple[Table, Integers, Integers]]:
        count = self.cut.flagged_count
        for block in row_blocks(count, _GATHERED_CELLS // len(self.form.columns) + 1):
            rows = self.ranking.order[block]
            ascending, subsets = np.sort(rows), []
            for table, _, there in self.source.batches(
                progress.part(block.start / count, block.stop / count)
            ):
                start, end = np.searchsorted(ascending, [there[0], there[-1] + 1])
                if start < end:
                    subsets.append(table.subset(ascending[start:end] - there[0]))
            yield concatenate(subsets), np.searchsorted(ascending, rows), rows

    def _write(self, export: Export, table: Table, places: Integers, rows: Integers) -> None:
        scores, cut = self.scores[rows], self.cut.score
        flags = scores > cut
        reasons: list[str] = []
        if flags.any():
            features = self.source.features(table.subset(places[flags]))
            reasons = self.source.project.model.fitted.reasons(features, SILENT, scores[flags], cut)
        by_place = dict(zip(np.flatnonzero(flags).tolist(), reasons, strict=True))
        extra = [cells(rows) for cells in self.review.export_columns().values()]
        export.write(table, places, scores, self.ranking.ranks[rows], flags, by_place, extra)


class _Source:
    def __init__(self, project: Project, path: Path, options: ImportOptions) -> None:
        self.project, self._path, self._options = project, path, options
        self._fitted = project.model.fitted
        self._fields = project.model.fields
        self._stamp: tuple[int, int] | None = None

    def batches(self, progress: Progress) -> Iterator[tuple[Table, Integers, Integers]]:
        """Each batch, with its rows' places in it and in the file."""
        start, earlier = 0, self.project.model.options
        for table in read_batches(self._path, self._options, self._fields, progress, earlier):
            self._check_unchanged()
            places = np.arange(len(table))
            yield table, places, places + start
            start += len(table)

    def features(self, table: Table) -> Features:
        return match_features(table, self._fitted.fields, self._fitted.group_field)

    def _check_unchanged(self) -> None:
        try:
            status = self._path.stat()
            stamp = status.st_size, status.st_mtime_ns
        except OSError:
            stamp = 0, 0
        if self._stamp not in (None, stamp):
            raise ReadError(f"{self._path.name} changed while it was being scored.")
        self._stamp = stamp


def score_file(
    project: Project,
    path: Path,
    threshold: Threshold,
    options: ImportOptions,
    progress: Progress = SILENT,
) -> ScoredFile:
    source, fitted, review = _Source(project, path, options), project.model.fitted, project.review
    parts, reviewed, reviewed_rows = [], [], []
    blanks = np.zeros(len(fitted.fields), int)
    notes: dict[str, None] = {}
    for table, places, rows in source.batches(progress):
        features = source.features(table)
        parts.append(fitted.score(features))
        blanks += blank_counts(features)
        if not rows[0]:
            first_count, novelty_notes = len(rows), fitted.notes_on(features)
        notes |= dict.fromkeys(features.notes)
        if len(candidates := review.candidates(table)):
            reviewed.append(table.subset(candidates))
            reviewed_rows.append(rows[candidates])
        form = table.subset(places[:1])
    scores = np.concatenate(parts)
    parts.clear()
    if len(scores) > first_count:
        novelty_notes = tuple(f"In the first {first_count:,} rows: {n}" for n in novelty_notes)
    review = Review(review.identity, elsewhere=review.all_marks)
    if reviewed:
        review = review.on(concatenate(reviewed), positions=np.concatenate(reviewed_rows))
    ranking = Ranking.of(scores)
    cut = ranking.cut(threshold, project.model.cut)
    all_notes = (*form.notes, *notes, *blank_notes(fitted.fields, blanks), *novelty_notes)
    return ScoredFile(source, form, scores, ranking, cut, review, all_notes)
