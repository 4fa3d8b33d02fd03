"""Columns that move together, and a row in which they do not."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.features import Role
from engine.core.parts import part
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits
from engine.findings.phrases import Phrases
from engine.norms.blame import Witnesses
from engine.norms.norms import Norms, pattern_rows
from engine.norms.numbers import NumberNorms
from engine.norms.relations import Relation, find_relations

_MOST_QUOTED = 2
_DATE_DISCOUNT = 0.25  # A reading is likelier to be wrong than the time at which it was taken.


@part("tie")
@dataclass(frozen=True, eq=False)
class Tie:
    relation: Relation
    witnesses: Witnesses | None
    is_among_peers: bool


@dataclass(frozen=True, eq=False)
class Combination(Check):
    key = "combination"
    picture = "expected"
    label = "Odd combination"
    help = "Columns that move together do not in this row."
    titles = ("{} at odds with related columns",)

    ties: tuple[Tie, ...]

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self | None:
        readings = cells.take(pattern_rows(cells.features)).read_by(norms)
        totals = {equation.target for equation in norms.equations}
        columns = cells.columns_of(Role.NUMBER, Role.DATE)
        free = np.array([k for k in columns if norms.numbers.other_counts[k] and k not in totals])
        ties = []
        for is_among_peers in sorted({False, norms.peers is not None}):
            numbers, sample = _numbers(norms, is_among_peers), readings.measured(is_among_peers)
            if relations := find_relations(sample, free, numbers):
                standard = numbers.ordinary(sample, np.arange(sample.shape[1]))
                standard[:, sorted(totals)] = np.nan
                witnesses = Witnesses.fit(standard, [each.columns for each in relations])
                ties += [
                    Tie(*pair, is_among_peers) for pair in zip(relations, witnesses, strict=True)
                ]
        return cls(tuple(ties)) if ties else None

    def find(self, cells: Cells, norms: Norms) -> Hits:
        """A relation is passed over in rows where one of its cells is blank or wrong by itself."""
        hits, readings = [], cells.read_by(norms)
        for is_among_peers in {tie.is_among_peers for tie in self.ties}:
            own = {k: t for k, t in enumerate(self.ties) if t.is_among_peers == is_among_peers}
            numbers, values = _numbers(norms, is_among_peers), readings.measured(is_among_peers)
            columns = np.unique(np.concatenate([tie.relation.columns for tie in own.values()]))
            standard = numbers.ordinary(values.T[columns].T, columns).T
            for number, tie in own.items():
                target, *terms = np.searchsorted(columns, tie.relation.columns)
                rows, strengths = tie.relation.breaches(standard[target], standard[terms].T)
                if len(rows):
                    strengths *= ~_add_up(tie.relation, cells.values[rows], norms)
                    blamed = _blamed(tie, values[rows], numbers, norms)
                    hits.append(Hits.of(rows, blamed, strengths, detail=number))
        joined = Hits.join(hits)
        return joined.where(np.argsort(-joined.strengths, kind="stable"))

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        tie, row, column = self.ties[hit.detail], hit.row, np.array([hit.column])
        numbers = _numbers(say.norms, tie.is_among_peers)
        values = say.readings.measured(tie.is_among_peers)[row : row + 1]
        if hit.column == tie.relation.target or tie.witnesses is None:
            terms = tie.relation.terms
            standard = tie.relation.expected(numbers.standardise(values[:, terms], terms))
        else:
            seen = tie.witnesses.columns
            standard = tie.witnesses.expected(numbers.ordinary(values[:, seen], seen))
            standard = standard[:, seen == hit.column][0]
        expected = numbers.restore(standard, column)
        if tie.is_among_peers and say.norms.peers and not say.is_date(hit.column):
            expected = say.norms.peers.restore(expected, say.readings.slots[row : row + 1], column)
        about = say.words(hit.column).about(float(expected[0]))
        others = say.cells_of(row, self.related(hit)[:_MOST_QUOTED])
        among = say.among(row) * tie.is_among_peers
        cell = say.cell(row, hit.column)
        return Clause(f"{cell} (expected about {about}) does not go with {others}{among}")

    def related(self, hit: Hit) -> list[int]:
        return [k for k in self.ties[hit.detail].relation.columns if k != hit.column]


def _numbers(norms: Norms, is_among_peers: bool) -> NumberNorms:
    return norms.prepared_numbers if is_among_peers else norms.numbers


def _add_up(relation: Relation, values: Floats, norms: Norms) -> Flags:
    """Cells whose sum holds vouch for each other: no one of them alone can be wrong."""
    holds = np.zeros(len(values), bool)
    for equation in norms.equations:
        if set(relation.columns) <= set(equation.columns):
            holds |= np.less_equal(*equation.misses(values))
    return holds


def _blamed(tie: Tie, values: Floats, numbers: NumberNorms, norms: Norms) -> Integers | int:
    if tie.witnesses is None:
        return tie.relation.target
    seen, suspects = tie.witnesses.columns, np.array(tie.relation.columns)
    gains = tie.witnesses.gains(numbers.ordinary(values[:, seen], seen))[:, : len(suspects)]
    gains[:, np.isin(suspects, [norm.column for norm in norms.dates])] *= _DATE_DISCOUNT
    return suspects[gains.argmax(1)]


CHECK = Combination
