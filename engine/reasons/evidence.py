"""What the baseline holds against some rows, cell by cell."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import Features
from engine.norms.baseline import Baseline
from engine.norms.findings import Check, Findings

# Rarity in nats that counts as much as reaching a fence. Being uncommon never quite does.
_RARITY_AT_FENCE = 9.0
_SPREADS_AT_FENCE = 5.0
_MOST_FOR_RARITY = 0.65


@dataclass(frozen=True, eq=False)
class Evidence:
    baseline: Baseline
    rows: Features
    prepared: Features

    @classmethod
    def of(cls, baseline: Baseline, rows: Features) -> "Evidence":
        return cls(baseline, rows, baseline.prepare(rows))

    @cached_property
    def slots(self) -> Integers:
        """Each row's peer group; 0 is the whole table."""
        peers = self.baseline.peers
        return peers.slots_of(self.rows) if peers else np.zeros(len(self.rows), np.intp)

    @cached_property
    def standard(self) -> Floats:
        """(rows, fields) signed spreads from the usual centre, or NaN."""
        measured = self.baseline.measurements(self.rows, self.prepared)
        return self.baseline.prepared_numbers.standardise(measured, np.arange(measured.shape[1]))

    @cached_property
    def findings(self) -> Findings:
        """One for each cell that has any, ordered by row and then from the most telling."""
        found = self.baseline.check(self.rows, self.prepared)
        found = replace(found, strengths=self._blame(found))
        cells = found.rows * len(self.rows.fields) + found.columns
        order = np.lexsort([found.checks, found.strengths <= 1, cells])
        firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
        greatest = np.maximum.reduceat(found.strengths[order], firsts) if len(firsts) else firsts
        best = replace(found.where(order[firsts]), strengths=greatest.astype(float))
        return best.where(np.lexsort([-best.strengths, best.rows]))

    @cached_property
    def oddness(self) -> Floats:
        """(rows, fields) 0 for a typical cell, 1 at the limit of the ordinary, and slowly more."""
        numbers = self.baseline.prepared_numbers
        farness = numbers.farness(self.standard, np.arange(self.standard.shape[1]))
        # The ends of a bounded column are close to its fences, and yet nothing special.
        farness = np.minimum(farness, np.abs(self.standard) / _SPREADS_AT_FENCE)
        # A logarithm makes much of small amounts, which matter less to people than large ones.
        is_logged = (numbers.each.unit > 0) & (numbers.each.origin == 0)
        farness[(self.standard < 0) & is_logged] *= 0.75
        oddness = np.maximum(np.nan_to_num(np.minimum(farness, 1)), self._uncommonness())
        found = self.findings
        sizes = np.minimum(found.strengths, 1 + np.log1p(np.log(np.maximum(found.strengths, 1))))
        oddness[found.rows, found.columns] = np.maximum(oddness[found.rows, found.columns], sizes)
        for place in np.flatnonzero(found.are(Check.IDENTITY, Check.RELATION)):
            row, terms = found.rows[place], self.terms(found.checks[place], found.details[place])
            oddness[row, terms] = np.maximum(oddness[row, terms], 0.7 * sizes[place])
        return oddness

    def terms(self, check: int, number: int) -> Integers:
        """The other columns of an identity or a relation."""
        patterns = self.baseline.identities if check == Check.IDENTITY else self.baseline.relations
        return patterns[number].terms

    def companions(self, column: int) -> set[int]:
        """The columns that move with this one, and so tend to be high or low along with it."""
        return self._companions.get(column, set())

    @cached_property
    def _companions(self) -> dict[int, set[int]]:
        companions: dict[int, set[int]] = {}
        patterns = [{each.target, *each.terms.tolist()} for each in self.baseline.identities]
        patterns += [{each.target, *each.terms.tolist()} for each in self.baseline.relations]
        for columns in patterns:
            for column in columns:
                companions.setdefault(column, set()).update(columns)
        return companions

    def _blame(self, found: Findings) -> Floats:
        """The strengths, changed so that the cell most likely to be at fault comes first."""
        strengths = found.strengths.copy()
        is_wrong = np.zeros(self.rows.values.shape, bool)
        own = found.where(found.are(Check.PLACEHOLDER, Check.SIGN, Check.FAR))
        is_wrong[own.rows, own.columns] = own.strengths > 1
        for identity in self.baseline.identities:
            # Whatever is odd about a total only follows from a part that is wrong.
            places = np.flatnonzero((found.columns == identity.target) & (strengths > 1))
            follows = is_wrong[np.ix_(found.rows[places], identity.terms)].any(1)
            strengths[places[follows]] = 1 + 1e-9
        # Of two columns that disagree, the one farther from its own centre is the likelier cause.
        odd = np.flatnonzero(found.are(Check.RELATION) & (strengths > 1))
        strengths[odd] *= 1 + 0.1 * np.abs(self.standard[found.rows[odd], found.columns[odd]])
        # A reading is likelier to be wrong than the time at which it was taken.
        dated = odd[np.isin(found.columns[odd], [norm.column for norm in self.baseline.dates])]
        strengths[dated] = 1 + 1e-9
        return strengths

    def _uncommonness(self) -> Floats:
        """Of levels, and of the cells that differ from a value which most rows share."""
        numbers, values = self.baseline.numbers, self.rows.values
        differs = ~np.isnan(values) & ~np.isnan(numbers.spikes) & (values != numbers.spikes)
        filled = np.maximum(numbers.row_count - numbers.blank_counts, 1)
        rarity = differs * np.log(filled / np.maximum(numbers.other_counts, 0.5))
        for levels in self.baseline.levels:
            counts = levels.look_up(values[:, levels.column])[0]
            rarity[:, levels.column] = np.log(levels.typical_count / np.maximum(counts, 0.5))
        return np.clip(rarity / _RARITY_AT_FENCE, 0, _MOST_FOR_RARITY)
