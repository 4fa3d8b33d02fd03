"""What the Exact tab computes away from the window."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Floats
from engine.core.features import Field, Role
from engine.core.progress import Progress
from engine.exact import phrasing
from engine.exact.comparison import CleanExtreme, Comparer, Comparison
from engine.pictures.scale import Scale
from engine.studies import exact_inputs
from engine.studies.clean_data import clean_extreme

_JITTER_SEED = 8_675_011


class Whole(Enum):
    DISTANCE = auto()
    ALL_COLUMNS = auto()


Choice = Whole | str  # Text is a column's name.


@dataclass(frozen=True, eq=False)
class Strip:
    title: str
    scale: Scale
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that stays the same from row to row."""

    subject: exact_inputs.ExactInput
    clean: CleanExtreme | None
    comparer: Comparer
    strip: Strip


@dataclass(frozen=True, eq=False)
class RowOutcome:
    place: str
    comparison: Comparison
    sentence: str
    tables: dict[str, phrasing.Cells]
    footnotes: dict[str, str]  # For each table.
    leading_column: str | None  # The one that the row's reason names first.


def blamed_column(result: Result, row: int) -> str | None:
    """The first that the row's reason names, of those that can be split."""
    names, blamed = result.features.names, result.explain(np.array([row])).reasons[0].columns
    return next((names[column] for column in blamed if 0 <= column < len(names)), None)


def prepare(result: Result, choice: Choice, progress: Progress) -> Prepared:
    features = result.features
    if isinstance(choice, str):
        subject = in_strip = exact_inputs.column_input(features, choice)
    else:
        subject = in_strip = exact_inputs.result_distance_subject(result, progress.part(0, 0.4))
        if choice is Whole.ALL_COLUMNS:
            subject = exact_inputs.table_input(features)
    clean = clean_extreme(subject, result.settings.seed, progress.part(0.4, 0.9))
    progress(0.9)
    values, field = in_strip.matrix[:, 0], in_strip.field or Field(in_strip.title)
    if field.role is Role.CATEGORY:
        field = Field(f"Rarity of {field.name}")
    scale = Scale.of(field, values, log=None)
    # Not seed 0: generated data that drew the same numbers would show a pattern that is not there.
    heights = np.random.default_rng(_JITTER_SEED).uniform(-1, 1, len(values))
    heights *= min(len(values) / 100, 1)
    has_blanks = isinstance(choice, str) and exact_inputs.BLANK_NOTE in subject.note
    remarks = ["log"] * bool(scale.log_unit) + ["blanks at the median"] * has_blanks
    title = field.name + (f" ({', '.join(remarks)})" if remarks else "")
    strip = Strip(title, scale, scale.position(values), heights)
    return Prepared(subject, clean, Comparer(subject.matrix, result.settings.seed), strip)


def examine(
    result: Result, prepared: Prepared, row: int, height_limit: int | None, progress: Progress
) -> RowOutcome:
    comparison, clean = prepared.comparer.compare(row, height_limit, progress), prepared.clean
    tables = {
        "splits": phrasing.splits_table(comparison),
        "left": phrasing.rows_left_table(comparison),
    }
    notes = {"splits": phrasing.provenance(comparison), "left": phrasing.limit_sentence(comparison)}
    sentence = phrasing.sentence(comparison, clean, prepared.subject.is_near(row))
    is_found = result.flags[row] and result.fitted.model.heeds_checks
    if is_found and not (clean and phrasing.stands_out(comparison, clean)):
        sentence += " The Evidence tab shows why it is flagged."
    place, blamed = result.table.places.title(row), blamed_column(result, row)
    return RowOutcome(place, comparison, sentence, tables, notes, blamed)
