"""Table and settings in, result out: the one door for the window and the command."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.analysis.fitted import fit_model
from engine.analysis.result import Result, SavedModel
from engine.analysis.settings import Settings
from engine.core.arrays import Integers, read_only
from engine.core.features import Features, Field, Role
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Ranking
from engine.core.wording import counted, listed
from engine.table.extract import column_roles, extract_features, find_columns, match_features
from engine.table.names import names_in
from engine.table.table import Table


def analyse(
    table: Table,
    settings: Settings,
    progress: Progress = SILENT,
    previous: Result | None = None,
    model: SavedModel | None = None,
) -> Result:
    """Fit on the table and score it or, given a saved `model`, only score it.

    Stages of a `previous` result that the settings leave unchanged are not run again.
    """
    roles = roles_for(table, settings, model)
    if previous and (previous.table is not table or previous.judged_by is not model):
        previous = None
    if previous and model_roles(previous.roles) != model_roles(roles):
        previous = None
    if previous and previous.settings.fits_like(settings):
        return replace(previous, settings=settings, roles=roles)

    preparing, scoring = progress.part(0, 0.15, "Preparing"), progress.part(0.15, 0.95, "Scoring")
    if model:
        fitted = model.fitted
        features = match_features(table, fitted.fields, fitted.group_field, preparing)
        scores = fitted.score(features, scoring)
    else:
        features = previous.features if previous else extract_features(table, roles, preparing)
        fitted, scores = fit_model(
            features, settings.method, settings.parameters, settings.seed, scoring
        )
    progress.part(0.95, 1, "Ranking")(0)
    notes = _scoring_notes(features, fitted.notes_on(features) if model else fitted.notes)
    return Result(
        table,
        settings,
        roles,
        features,
        fitted,
        read_only(scores),
        Ranking.of(scores),
        notes,
        model,
    )


def restore(
    table: Table, settings: Settings, model: SavedModel, progress: Progress = SILENT
) -> Result:
    """The result that a project saved, from the very file that its model was fitted on."""
    judged = analyse(table, settings, progress, model=model)
    notes = _scoring_notes(judged.features, model.fitted.notes)
    return replace(judged, scoring_notes=notes, judged_by=None)


def roles_for(table: Table, settings: Settings, model: SavedModel | None = None) -> dict[str, Role]:
    """Each column's role. A saved model keeps its own, and columns new to it only pass through."""
    roles = column_roles(table, settings.roles)
    if model is None:
        return roles
    passing = dict.fromkeys(model_roles(roles), Role.IGNORED)
    fields = model.fields
    matched = {c.name: f.role for c, f in zip(find_columns(table, fields), fields, strict=True)}
    return roles | passing | roles_in(table, model.roles) | matched


def settings_for(table: Table, settings: Settings) -> Settings:
    """Settings made for another file, without the roles of columns that this one lacks."""
    return replace(settings, roles=roles_in(table, settings.roles))


def roles_in(table: Table, roles: Mapping[str, Role]) -> dict[str, Role]:
    """Roles from another file, under the names that this table has for those columns."""
    return {own: roles[name] for name, own in names_in(table, roles).items()}


def model_roles(roles: Mapping[str, Role]) -> dict[str, Role]:
    """The roles that decide the scores."""
    return {name: role for name, role in roles.items() if role.is_analysed or role is Role.GROUP}


def blank_counts(features: Features) -> Integers:
    return np.array([np.count_nonzero(np.isnan(column)) for column in features.values.T])


def blank_notes(fields: Sequence[Field], counts: Integers) -> list[str]:
    """A blank category is a level like any other, so only numbers and dates are counted."""
    found = {
        f.name: int(n)
        for f, n in zip(fields, counts, strict=True)
        if n and f.role is not Role.CATEGORY
    }
    if not found:
        return []
    blanks = counted(sum(found.values()), "blank cell")
    columns = listed([f"{name} ({count:,})" for name, count in found.items()])
    return [f"{blanks} filled in with a typical value for scoring: {columns}."]


def _scoring_notes(features: Features, model_notes: Sequence[str]) -> tuple[str, ...]:
    return (*features.notes, *blank_notes(features.fields, blank_counts(features)), *model_notes)
