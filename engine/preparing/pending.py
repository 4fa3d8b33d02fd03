"""The fixes that the analysed table does not have yet, for showing them beside its cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from engine.core.features import Role
from engine.preparing.cleaning import find_changes
from engine.preparing.recipe import Recipe
from engine.table.table import Table


@dataclass(frozen=True, eq=False)
class Pending:
    cells: Mapping[str, Mapping[int, str]] = field(default_factory=dict)  # By column, then row.
    dropped: frozenset[int] = frozenset()

    @classmethod
    def of(
        cls, source: Table, table: Table, recipe: Recipe, roles: Mapping[str, Role]
    ) -> "Pending":
        """`table` is `source` after the recipe."""
        cells, dropped = dict[str, dict[int, str]](), set[int]()
        done = len(recipe.missing) + recipe.analysed_fixes
        for change in find_changes(source, recipe, roles)[done:]:
            rows = table.rows_here(np.asarray(change.rows)).tolist()
            if change.column and change.texts is not None:
                cells.setdefault(change.column, {}).update(
                    zip(rows, change.texts.to_pylist(), strict=True)
                )
            else:
                dropped.update(rows)
        return cls(cells, frozenset(dropped))
