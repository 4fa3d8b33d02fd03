"""What to open and with what, and the work of reading and analysing it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.analysis.result import Result, SavedModel
from engine.analysis.run import (
    analyse,
    restore,
    settings_for,
)
from engine.analysis.settings import Settings
from engine.cells.options import ImportOptions
from engine.core.errors import AnalysisError, IsoscopeError, SettingsError
from engine.core.progress import Progress
from engine.core.thresholds import Threshold
from engine.project.file import file_hash
from engine.reading.files import read_table
from engine.review import Review
from engine.table.table import Table
from gui.files.recovery import abandoned_journals


@dataclass(frozen=True)
class Request:
    """A file to open, and what to open it with."""

    path: Path
    options: ImportOptions = field(default_factory=ImportOptions)
    earlier: ImportOptions = field(default_factory=ImportOptions)  # Of a file like this one.
    settings: Settings = field(default_factory=Settings)
    model: SavedModel | None = None
    is_own_model: bool = False  # The model was fitted on this very file.
    review: Review = field(default_factory=Review)
    project_path: Path | None = None
    continues: bool = False  # It goes on with the open work, and takes over its verdicts.
    is_saved: bool = True
    journal: Path | None = None  # Where the verdicts were recovered from.

    def judged_by(self, model: SavedModel) -> "Request":
        return replace(self, settings=replace(model.settings, threshold=Threshold()), model=model)

    def with_recovered(self) -> "Request":
        """With the verdicts that a crash left unsaved, if there are any."""
        subject = (self.project_path or self.path).resolve()
        for journal, recovered in abandoned_journals():
            if recovered.subject != subject:
                continue
            review = recovered.review
            if len(self.review) and subject.stat().st_mtime > journal.stat().st_mtime:
                # The project was saved since, from another window, and those verdicts count too.
                if review.identity != self.review.identity:
                    continue
                review = self.review.joined(review)
            return replace(self, review=review, is_saved=False, journal=journal)
        return self


@dataclass(frozen=True)
class Opened:
    table: Table
    source_hash: str
    outcome: Result | IsoscopeError
    review: Review


def read_and_analyse(request: Request, progress: Progress) -> Opened:
    reading = progress.part(0, 0.45, "Reading")
    table = read_table(request.path, request.options, reading, request.earlier)
    source_hash = file_hash(request.path, progress.part(0.45, 0.5, "Reading"))
    settings, analysing = settings_for(table, request.settings), progress.part(0.5, 0.98)
    outcome: Result | IsoscopeError
    try:
        if request.model and request.is_own_model:
            outcome = restore(table, settings, request.model, analysing)
        else:
            outcome = analyse(table, settings, analysing, model=request.model)
    except (AnalysisError, SettingsError) as error:
        if request.model:
            raise
        outcome = error
    review = request.review.on(table, progress.part(0.98, 1, "Finding reviewed rows"))
    return Opened(table, source_hash, outcome, review)
