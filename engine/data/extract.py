"""From a table and its roles to the matrix that a method sees."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.features import Features, Field, Role
from engine.data.table import Column, Table
from engine.errors import AnalysisError
from engine.progress import SILENT, Progress


def column_roles(table: Table, overrides: Mapping[str, Role]) -> dict[str, Role]:
    for name in overrides:
        table.column(name)
    return {column.name: overrides.get(column.name, column.role) for column in table.columns}


def extract_features(
    table: Table, roles: Mapping[str, Role], progress: Progress = SILENT
) -> Features:
    fields = [Field(name, role) for name, role in roles.items() if role.is_analysed]
    groups = [Field(name, role) for name, role in roles.items() if role is Role.GROUP]
    if not fields:
        raise AnalysisError("No column holds numbers, dates or categories.")
    return match_features(table, fields, groups[0] if groups else None, progress)


def match_features(
    table: Table, fields: Sequence[Field], group_field: Field | None, progress: Progress = SILENT
) -> Features:
    matched, values = zip(*(_read(table.column(f.name), f) for f in fields), strict=True)
    group = _read(table.column(group_field.name), group_field) if group_field else (None, None)
    return Features(matched, np.array(values).T, *group)


def _read(column: Column, field: Field) -> tuple[Field, Floats]:
    if field.role in (Role.NUMBER, Role.DATE):
        return field, column.numbers() if field.role is Role.NUMBER else column.dates()
    codes, own = column.categories()
    levels = {level: k for k, level in enumerate(dict.fromkeys([*field.levels, *own]))}
    lookup = np.array([*map(levels.get, own), np.nan])
    return Field(field.name, field.role, tuple(levels)), lookup[
        np.nan_to_num(codes, nan=-1).astype(int)
    ]
