"""A model of a handful of rows would give them away, so it is fitted again in place of stored."""

from pathlib import Path

from engine.analysis.result import SavedModel
from engine.analysis.run import analyse
from engine.core.outputs import file_hash
from engine.core.progress import Progress
from engine.preparing.prepare import prepare
from engine.project.work import Work, source_places
from engine.reading.several import Part, read_parts

FEWEST_TO_HIDE_AMONG = 20


def has_few_rows(model: SavedModel) -> bool:
    return model.fitted.norms.numbers.row_count < FEWEST_TO_HIDE_AMONG


def fit_again(work: Work, project_path: Path, progress: Progress) -> SavedModel | None:
    """The very model that was left out, or None if a source has gone or changed."""
    parts = []
    for source in work.sources:
        places = source_places(source, project_path)
        if not (same := [path for path in places if file_hash(path) == source.sha256]):
            return None
        parts.append(Part(same[0], source.options))
    table = prepare(read_parts(parts), work.recipe, work.settings.roles)
    return analyse(table, work.settings, progress).saved_model()
