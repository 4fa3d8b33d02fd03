"""The forest that the viewer shows for a result, and what it says about one row."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Floats, sample_rows
from engine.core.encoder import Encoder
from engine.core.errors import AnalysisError
from engine.core.features import Features
from engine.core.parallel import row_blocks
from engine.core.progress import SILENT, Progress
from engine.core.wording import counted, show_number
from engine.detectors.base import OwnForest
from engine.detectors.forest import ForestModel
from engine.forest import Forest, grow_forest
from engine.forest.trees import BLANK_CUT
from engine.pictures.trees.path import Path
from engine.pictures.trees.terms import Category, Quantity, Sides, Terms, oblique_sides

_SAMPLE_ROWS = 5_000
_SAMPLE_WORK = 2_000_000  # Cells to keep, or paths to follow.
_BLOCK_CELLS = 4_000_000


class Rule(NamedTuple):
    """One step of a row's path."""

    condition: str
    cell: str  # The row's own value, as the file spells it, or both at an oblique split.
    rows_left: int  # Of the tree's subsample.


@dataclass(frozen=True, eq=False)
class ShownForest:
    result: Result
    features: Features  # The columns that the forest sees.
    encoder: Encoder
    forest: Forest
    note: str  # Says so if these trees alone did not give the result's scores.
    is_own: bool  # They had a part in them.
    scores: Floats  # Every row's, from these trees alone.
    sample: Floats  # Some rows, as the forest sees them.
    typical_row: int  # The row with the median score.
    typical_lengths: Floats  # (trees,)
    _terms: dict[int, Terms] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, progress: Progress = SILENT) -> "ShownForest":
        """With the result's own forest if that is in the file's units, or else a default one."""
        own = _own_forest(result)
        shown = own or _default_forest(result, progress.part(0, 0.3))
        features, encoder, forest, _ = shown
        if not forest.height:
            raise AnalysisError("The trees have no splits, because their rows are all alike.")
        most = _SAMPLE_WORK // max(forest.column_count, forest.tree_count)
        rows = sample_rows(len(features), min(max(most, 9), _SAMPLE_ROWS))
        sample = forest.splitting.matrix(encoder, features.take(rows))
        scores = _scores(result, shown, progress.part(0.3, 1))
        middle = int(np.argpartition(scores, len(scores) // 2)[len(scores) // 2])
        typical = forest.splitting.matrix(encoder, features.take(slice(middle, middle + 1)))
        lengths = forest.path_lengths(typical)[0]
        return cls(result, *shown, own is not None, scores, sample, middle, lengths)

    def point(self, row: int) -> Floats:
        rows = self.features.take(slice(row, row + 1))
        return self.forest.splitting.matrix(self.encoder, rows)[0]

    def terms(self, column: int) -> Terms:
        if column not in self._terms:
            described, rarities = self.features.fields[column], self.encoder.rarities[column]
            if rarities is None:
                self._terms[column] = Quantity(described, self.sample[:, column])
            else:
                has_blanks = bool(np.isnan(self.features.values[:, column]).any())
                self._terms[column] = Category(
                    described, rarities, has_blanks, self.forest.splitting.by_level
                )
        return self._terms[column]

    def row_places(self, column: int) -> Floats:
        """(rows,) where each row lies on the column's axis. A blank lies where the trees put it."""
        terms, values = self.terms(column), self.features.values[:, column]
        if isinstance(terms, Category):
            return terms.row_places(values)
        if self.forest.splitting.blanks:
            return values
        return np.where(np.isnan(values), self.encoder.medians[column], values)

    def sides(self, ancestry: list[int], path: Path) -> tuple[str, Sides]:
        """What a split cuts and both its sides, given the nodes from the root to it."""
        forest, node, point = self.forest, ancestry[-1], path.point
        weights, cut = forest.weights(node), float(forest.cut[node])
        columns = list(weights)
        terms = self.terms(columns[0])
        name = terms.field.name
        if isinstance(terms, Category):
            reach = np.ones(len(terms.values), bool)
            for above, below in pairwise(ancestry):
                if forest.column[above] == columns[0]:
                    reach &= forest.ways(above, terms.values) == (below != forest.left[above])
            right = forest.ways(node, terms.values)
            return name, terms.sides(cut, reach & ~right, reach & right, point[columns[0]])
        if cut == BLANK_CUT:
            return name, Sides("is blank", "has a value")
        if len(columns) == 1:
            sides = terms.sides(cut, point[columns[0]])
        else:
            fields, slope = [self.features.fields[k] for k in columns], weights[columns[1]]
            name, sides = oblique_sides(fields, slope, cut, self.sample[:, columns], point[columns])
        if not np.isnan(point[columns]).any():
            return name, sides
        if path.goes_right(node):
            return name, sides._replace(right=f"{sides.right} or blank")
        return name, sides._replace(left=f"{sides.left} or blank")

    def rules(self, path: Path, row: int) -> list[Rule]:
        nodes, rules = path.nodes.tolist(), []
        for depth, node in enumerate(nodes[:-1], start=1):
            name, sides = self.sides(nodes[:depth], path)
            side = sides.left if nodes[depth] == self.forest.left[node] else sides.right
            cell = " and ".join(self._cell(row, k) for k in self.forest.weights(node))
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
            is_seen = self.forest.splitting.blanks or isinstance(self.terms(column), Category)
            return "blank" if is_seen else "blank (as the median)"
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


def _scores(result: Result, shown: OwnForest, progress: Progress) -> Floats:
    features, encoder, forest, _ = shown
    model, rule = result.fitted.model, "product"
    scores, rows = result.scores.copy(), np.arange(len(features))
    if isinstance(model, ForestModel) and model.forest is forest:
        # These are its own already, but for the rows that a check has lifted.
        rows, rule = np.flatnonzero(scores >= result.fitted.novelty_score), model.rule
    for block in row_blocks(len(rows), _BLOCK_CELLS // forest.column_count + 1):
        matrix = forest.splitting.matrix(encoder, features.take(rows[block]))
        part = progress.part(block.start / len(rows), block.stop / len(rows))
        scores[rows[block]] = forest.score(matrix, rule, part)
    return scores


def pick_tree(lengths: Floats, share: float) -> int:
    """The tree that isolates a row fastest (0), slowest (1), or in between."""
    return int(np.argsort(lengths, kind="stable")[round(share * (len(lengths) - 1))])
