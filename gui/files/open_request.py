"""What to open and with what, and the work of reading and analysing it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.analysis.result import Result, SavedModel
from engine.analysis.run import analyse, restore, settings_for
from engine.analysis.settings import Settings
from engine.cells.options import ImportOptions
from engine.core.errors import AnalysisError, IsoscopeError, SettingsError
from engine.core.outputs import Input, file_hash
from engine.core.progress import Progress
from engine.core.thresholds import Threshold
from engine.reading.files import read_table
from engine.review import Review
from engine.table.table import Table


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
    earlier_files: tuple[Input, ...] = ()
    project_path: Path | None = None
    base: Review = field(default_factory=Review)  # The verdicts that the project has on disk.
    continues: bool = False  # It goes on with the open work, and takes over its verdicts.
    is_saved: bool = True
    journal: Path | None = None  # Where the work was recovered from.
    caveat: str = ""  # To tell once it is open.

    def judged_by(self, model: SavedModel) -> "Request":
        return replace(
            self,
            settings=replace(model.settings, threshold=Threshold(), conclusion=""),
            model=model,
        )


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
