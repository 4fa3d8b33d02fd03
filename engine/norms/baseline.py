"""All that is usual in one table. Auto scores with it, and every method explains with it."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from engine.core.arrays import Floats, Integers, sample_rows
from engine.core.features import Features, Role
from engine.core.progress import SILENT, Progress
from engine.core.thread_pools import one_native_thread
from engine.norms.calendar import DateNorm, fit_dates, settle
from engine.norms.equation import Identity
from engine.norms.equation_search import find_identities
from engine.norms.fences import thinned_out
from engine.norms.findings import NEAR_MISS, Check, Findings
from engine.norms.levels import LevelCounts
from engine.norms.minorities import Minority, find_minorities
from engine.norms.numbers import NumberNorms
from engine.norms.peers import PeerGroups
from engine.norms.relations import Relation, check_relations, find_relations

_MANY_RELATIONS = 12
_MOST_ODD_SHARE = 0.02
_LEAST_PEER_OFFSET = 3  # In the spreads of a group.

# It depends on no setting, so changing the method or comparing several need not learn it again.
_learnt: "WeakKeyDictionary[Features, Baseline]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Baseline:
    numbers: NumberNorms
    levels: tuple[LevelCounts, ...]
    dates: tuple[DateNorm, ...]
    identities: tuple[Identity, ...]
    relations: tuple[Relation, ...]  # Between the values as `prepare` gives them.
    peers: PeerGroups | None
    peer_numbers: NumberNorms | None
    minorities: tuple[Minority, ...] = ()
    # How much more than its fences allow this table's ordinary rows turn out to need.
    far_leeway: float = 1.0
    relation_leeway: float = 1.0

    @classmethod
    def of(cls, rows: Features, progress: Progress = SILENT) -> "Baseline":
        if rows not in _learnt:
            with one_native_thread():
                _learnt[rows] = cls._fit(rows, progress)
        return _learnt[rows]

    @classmethod
    def _fit(cls, rows: Features, progress: Progress) -> "Baseline":
        numbers = NumberNorms.fit(rows, progress.part(0, 0.35))
        levels = []
        for k, field in enumerate(rows.fields):
            if field.role is Role.CATEGORY:
                progress(0.35)
                levels.append(LevelCounts.fit(rows, k))
        roles = np.array([field.role for field in rows.fields])
        chosen = sample_rows(len(rows), max(min(500_000 // len(roles), 10_000), 1_000))
        varies = numbers.other_counts > 0
        amounts = np.flatnonzero((roles == Role.NUMBER) & varies)
        sample = rows.values[chosen]
        identities = find_identities(sample, amounts, numbers, progress.part(0.35, 0.55))

        peers = peer_numbers = None
        if rows.group_field:
            peers = PeerGroups.fit(rows, tuple(levels), progress.part(0.55, 0.7))
            relative = Features(rows.fields, peers.relative(rows).values)
            peer_numbers = NumberNorms.fit(relative, progress.part(0.7, 0.8))
            sample = relative.values[chosen]
        free = np.setdiff1d(np.flatnonzero(varies), [identity.target for identity in identities])
        relations = find_relations(sample, free, peer_numbers or numbers, progress.part(0.8, 1))
        dates = fit_dates(rows, numbers)
        strict = cls(numbers, tuple(levels), dates, identities, relations, peers, peer_numbers)
        some = rows.take(chosen)
        found = strict.check(some, strict.prepare(some))
        # How far a value is from its peers says nothing about its place in the whole column.
        plain = found.where(~found.are(Check.FAR)) if peers else found
        strict = replace(strict, minorities=find_minorities(some, plain, numbers, relations))
        found = strict._unexcused(found, some)
        far, odd = (
            found.where(found.are(check)).strongest(len(some))
            for check in (Check.FAR, Check.RELATION)
        )
        leeway = thinned_out(odd, len(some))
        if len(relations) > _MANY_RELATIONS:  # Among so many, some row always breaks one.
            leeway = max(leeway, min(np.quantile(odd, 1 - _MOST_ODD_SHARE, method="higher"), 4))
        return replace(
            strict, far_leeway=thinned_out(far, len(some)), relation_leeway=1.001 * float(leeway)
        )

    @property
    def prepared_numbers(self) -> NumberNorms:
        """The norms of the values as `prepare` gives them."""
        return self.peer_numbers or self.numbers

    @property
    def totals(self) -> list[int]:
        """The sums of other columns, which would vote twice. A product shows something new."""
        return [identity.target for identity in self.identities if not identity.is_product]

    def usual_range(self, column: int, slot: int = 0) -> tuple[float, float]:
        """Where 95% of a column's ordinary values lie, in the whole table or in a peer group."""
        if self.peers and slot and all(norm.column != column for norm in self.dates):
            return self.peers.usual_lows[slot, column], self.peers.usual_highs[slot, column]
        return self.numbers.usual_range(column)

    def prepare(self, rows: Features) -> Features:
        """The rows as a model sees them: brought back in time, and relative to their peers."""
        rows = settle(rows, self.dates)
        return self.peers.relative(rows) if self.peers else rows

    def measurements(self, rows: Features, prepared: Features) -> Floats:
        """The prepared values, with NaN for those that were put back in time."""
        if prepared is rows or not self.dates:
            return prepared.values
        values = prepared.values.copy(order="F")
        for norm in self.dates:
            values[values[:, norm.column] != rows.values[:, norm.column], norm.column] = np.nan
            for trend, carried in norm.carried_on(rows.values):
                values[carried, trend.column] = np.nan
        return values

    def check(self, rows: Features, prepared: Features) -> Findings:
        cells = self._check_cells(rows, prepared)
        broken = Findings.join(
            identity.check(rows.values, number) for number, identity in enumerate(self.identities)
        )
        measured = self.measurements(rows, prepared)
        odd = check_relations(self.relations, measured, self.prepared_numbers)
        found = self._unexcused(Findings.join([cells, broken, odd]), rows)
        leeways = np.ones(len(Check))
        leeways[[Check.FAR, Check.RELATION]] = self.far_leeway, self.relation_leeway
        found = replace(found, strengths=found.strengths / leeways[found.checks])
        return found.where(found.strengths > NEAR_MISS)

    def novelties(self, rows: Features, prepared: Features) -> Findings:
        """Findings of kinds that no fitted row had, to which most methods are blind."""
        if not self.levels and not self.dates and self.numbers.other_counts.all():
            return Findings.join([])
        found = self._check_cells(rows, prepared)
        is_new = found.are(Check.RARE_VALUE, Check.RARE_LEVEL, Check.WEEKDAY) & (found.details == 0)
        for norm in self.dates:
            dates = rows.values[found.rows, norm.column]
            beyond = (dates < norm.earliest) | (dates > norm.latest)
            is_new |= (found.columns == norm.column) & found.are(Check.FAR) & beyond
        return found.where(is_new & (found.strengths > 1))

    def _unexcused(self, found: Findings, rows: Features) -> Findings:
        for minority in self.minorities:
            found = found.where(~minority.excuses(found, rows.values))
        return found

    def _check_cells(self, rows: Features, prepared: Features) -> Findings:
        found = [norm.check(rows.values) for norm in self.dates]
        for whole in self.levels:
            found.append(_rare_levels(Check.RARE_LEVEL, whole, rows))
        if not self.peers:
            return Findings.join([self.numbers.check(prepared.values), *found])

        slots = self.peers.slots_of(rows)
        for within in self.peers.levels:
            rare = _rare_levels(Check.RARE_IN_GROUP, within, rows, slots)
            is_telling = within.group_sizes[slots[rare.rows]] >= 50
            found.append(rare.where((slots[rare.rows] > 0) & is_telling))
        relative = self.prepared_numbers.check(prepared.values)
        # Distance is a matter for the group, and so is a sign that the whole group shares.
        plain = self.numbers.check(settle(rows, self.dates).values)
        centres = self.peers.centres[slots[plain.rows], plain.columns]
        is_shared = np.sign(centres) == np.sign(rows.values[plain.rows, plain.columns])
        is_kept = ~plain.are(Check.FAR) & ~(plain.are(Check.SIGN) & is_shared)
        # Codes and counts bunch up when they are made relative, which draws their fences in.
        offsets = np.abs(prepared.values[relative.rows, relative.columns])
        is_far = relative.are(Check.FAR) & (offsets > _LEAST_PEER_OFFSET)
        return Findings.join([plain.where(is_kept), relative.where(is_far), *found])


def _rare_levels(
    check: Check, levels: LevelCounts, rows: Features, slots: Integers | int = 0
) -> Findings:
    counts, strengths = levels.look_up(rows.values[:, levels.column], slots)
    rare = np.flatnonzero(strengths > NEAR_MISS)
    return Findings.of(check, rare, levels.column, strengths[rare], counts[rare])
