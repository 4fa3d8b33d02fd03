"""A recipe as plain JSON, under the keys that docs/project-format.md declares."""

from collections.abc import Sequence
from itertools import groupby

from engine.preparing.recipe import Fix, Recipe
from engine.project.parts import Json
from engine.project.values import a, pairs, read_judged_row, texts
from engine.review.marks import JudgedRow


def recipe_json(recipe: Recipe) -> Json:
    return {
        "missing": recipe.missing,
        "fixes": [
            {
                "column": fix.column,
                "why": fix.why,
                "texts": fix.texts,
                "olds": fix.olds,
                "rows": _rows_json(fix.rows),
            }
            for fix in recipe.fixes
        ],
        "analysed_fixes": recipe.analysed_fixes,
        "derived": recipe.derived,
        "where": recipe.where,
        "left_out": _rows_json(recipe.left_out),
        "filters": recipe.filters,
    }


def read_recipe(data: Json) -> Recipe:
    data = recipe_json(Recipe()) | data
    fixes = tuple(map(_read_fix, data["fixes"]))
    return Recipe(
        pairs(data["missing"]),
        fixes,
        min(max(a(int, data["analysed_fixes"]), 0), len(fixes)),
        pairs(data["derived"]),
        texts(data["where"]),
        _read_rows(data["left_out"]),
        pairs(data["filters"]),
    )


def _read_fix(data: Json) -> Fix:
    column = None if data["column"] is None else a(str, data["column"])
    new, olds = texts(data.get("texts", [])), texts(data.get("olds", []))
    fix = Fix(column, a(str, data.get("why", "")), new, _read_rows(data.get("rows", [])), olds)
    if bool(fix.rows) == bool(olds) or len(new) != (len(olds or fix.rows) if column else 0):
        raise ValueError(fix.why)
    return fix


def _rows_json(rows: Sequence[JudgedRow]) -> Json:
    return [
        {
            "file": file,
            "columns": columns,
            "id_column": id_column,
            "rows": [{"cells": row.cells, "copy": row.copy} for row in run],
        }
        for (file, columns, id_column), run in groupby(
            rows, lambda r: (r.file, r.columns, r.id_column)
        )
    ]


def _read_rows(data: Json) -> tuple[JudgedRow, ...]:
    runs = ((head, texts(head["columns"])) for head in data)
    return tuple(read_judged_row(head, columns, e) for head, columns in runs for e in head["rows"])
