"""The forest that the viewer shows for a result, and what it says about one row."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Floats, sample_rows
from engine.core.encoder import Encoder
from engine.core.errors import AnalysisError
from engine.core.features import Features
from engine.core.progress import SILENT, Progress
from engine.core.wording import counted, show_number
from engine.detectors.base import OwnForest
from engine.forest import Forest, grow_forest
from engine.pictures.trees.path import Path
from engine.pictures.trees.terms import Category, Quantity, Sides, Terms

_SAMPLE_ROWS = 5_000
_SAMPLE_WORK = 2_000_000  # Cells to keep, or paths to follow.


class Rule(NamedTuple):
    """One step of a row's path."""

    condition: str
    cell: str  # The row's own value, as the file spells it.
    rows_left: int  # Of the tree's subsample.


@dataclass(frozen=True, eq=False)
class ShownForest:
    result: Result
    features: Features  # The columns that the forest sees.
    encoder: Encoder
    forest: Forest
    note: str  # Says so if these trees alone did not give the result's scores.
    sample: Floats  # Some rows, as the forest sees them.
    typical_row: int  # The sampled row with the median path length.
    typical_lengths: Floats  # (trees,)
    _terms: dict[int, Terms] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, progress: Progress = SILENT) -> "ShownForest":
        """With the result's own forest if that is in the file's units, or else a default one."""
        features, encoder, forest, note = _own_forest(result) or _default_forest(result, progress)
        if not forest.height:
            raise AnalysisError("The trees have no splits, because their rows are all alike.")
        most = _SAMPLE_WORK // max(forest.column_count, forest.tree_count)
        rows = sample_rows(len(features), min(max(most, 9), _SAMPLE_ROWS))
        sample = encoder.filled(features.take(rows))
        means = forest.mean_path_lengths(sample, progress.part(0.8, 1))
        middle = np.argsort(means, kind="stable")[len(rows) // 2]
        lengths = forest.path_lengths(sample[[middle]])[0]
        return cls(result, features, encoder, forest, note, sample, int(rows[middle]), lengths)

    def point(self, row: int) -> Floats:
        return self.encoder.filled(self.features.take(slice(row, row + 1)))[0]

    def terms(self, column: int) -> Terms:
        if column not in self._terms:
            described, rarities = self.features.fields[column], self.encoder.rarities[column]
            if rarities is None:
                self._terms[column] = Quantity(described, self.sample[:, column])
            else:
                has_blanks = bool(np.isnan(self.features.values[:, column]).any())
                self._terms[column] = Category(described, rarities, has_blanks)
        return self._terms[column]

    def row_places(self, column: int) -> Floats:
        """(rows,) where each row lies on the column's axis. A blank lies where the trees put it."""
        return self.terms(column).row_places(
            self.features.values[:, column], self.encoder.medians[column]
        )

    def sides(self, ancestry: list[int], point: Floats) -> tuple[str, Sides]:
        """The column's name and both sides of a split, given the nodes from the root to it."""
        forest, nodes = self.forest, np.array(ancestry)
        column, cut = int(forest.column[nodes[-1]]), float(forest.cut[nodes[-1]])
        earlier = forest.cut[nodes[:-1][forest.column[nodes[:-1]] == column]]
        bounds = (
            earlier[earlier < cut].max(initial=-np.inf),
            earlier[earlier > cut].min(initial=np.inf),
        )
        terms = self.terms(column)
        return terms.field.name, terms.sides(cut, bounds, point[column])

    def rules(self, path: Path, row: int) -> list[Rule]:
        nodes, rules = path.nodes.tolist(), []
        for depth, node in enumerate(nodes[:-1], start=1):
            name, sides = self.sides(nodes[:depth], path.point)
            side = sides.left if nodes[depth] == self.forest.left[node] else sides.right
            cell = self._cell(row, int(self.forest.column[node]))
            rules.append(Rule(f"{name} {side}", cell, int(self.forest.size[nodes[depth]])))
        return rules

    def outcome(self, path: Path) -> str:
        """How the path ends, in a few words."""
        splits, left = counted(len(path.splits), "split"), int(self.forest.size[path.nodes[-1]])
        if left == 1:
            return f"isolated by {splits}"
        length = show_number(float(self.forest.path_length_at(path.nodes[-1:])[0]), 3)
        return f"among {left:,} rows after {splits} (path length {length})"

    def _cell(self, row: int, column: int) -> str:
        if np.isnan(self.features.values[row, column]):
            return "blank" if isinstance(self.terms(column), Category) else "blank (as the median)"
        name = self.features.fields[column].name
        return self.result.table.column(name).cells(np.array([row]))[0]


def _own_forest(result: Result) -> OwnForest | None:
    features, seen = result.features, result.fitted.norms.prepare(result.features)
    if seen.values is features.values or np.array_equal(seen.values, features.values, True):
        return result.fitted.model.own_forest(features)
    return None  # The forest saw them relative to their peers, or put back in time.


def _default_forest(result: Result, progress: Progress) -> OwnForest:
    encoder = Encoder.fit(result.features)
    progress(0.3)
    matrix = encoder.filled(result.features)
    forest = grow_forest(matrix, seed=result.settings.seed, progress=progress.part(0.4, 0.8))
    note = "A default forest, grown for this view. It does not give the scores."
    return OwnForest(result.features, encoder, forest, note)


def pick_tree(lengths: Floats, share: float) -> int:
    """The tree that isolates a row fastest (0), slowest (1), or in between."""
    return int(np.argsort(lengths, kind="stable")[round(share * (len(lengths) - 1))])
