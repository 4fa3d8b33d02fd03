"""Chooses which columns a reason names, and joins what is said about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.norms.findings import Check
from engine.reasons.clauses import Clauses
from engine.reasons.evidence import Evidence

NOTHING = "nothing stands out"
_MOST_CLAUSES = 2
_LONGEST = 120  # Characters, past which a second clause is left out.
_CANDIDATES = 4
_LEAST_SHARE = 0.25  # Of the leading column's weight, for another to be worth naming.


@dataclass(frozen=True, eq=False)
class Explanation:
    evidence: Evidence
    own_contributions: Floats | None  # From a method that knows what its scores are made of.
    alone_oddness: Floats | None  # From Auto: what sets apart a row that has no company.
    is_high: Flags  # A high score or a striking cell makes mild oddities worth a word.
    is_flagged: Flags

    @cached_property
    def contributions(self) -> Floats:
        """(rows, fields) each column's share. A row's shares add up to 1, unless all are 0."""
        parts = self.own_contributions
        if parts is None:
            parts = self.evidence.oddness
            parts = parts if self.alone_oddness is None else np.maximum(parts, self.alone_oddness)
            parts = parts**2
        parts = np.nan_to_num(parts, posinf=1e300) / parts.shape[1]
        return parts / np.maximum(parts.sum(1, keepdims=True), 1e-300)

    @cached_property
    def leading_columns(self) -> Integers:
        """(rows,) the column that each reason names first, or -1 if nothing stands out."""
        # A failed check always comes first, so those rows' sentences need not be written.
        has_failed = self._failed.any(1)
        leading = np.where(has_failed, np.where(self._failed, self._weights, -1).argmax(1), -1)
        others = np.flatnonzero(self.is_high & ~has_failed)
        leading[others] = [columns[0] if columns else -1 for columns, _ in self._reasons(others)]
        return leading

    @cached_property
    def sentences(self) -> list[str]:
        sentences = [NOTHING] * len(self.is_high)
        telling = np.flatnonzero(self.is_high | self._failed.any(1))
        for row, (_, sentence) in zip(telling.tolist(), self._reasons(telling), strict=True):
            sentences[row] = sentence
        return sentences

    @cached_property
    def _failed(self) -> Flags:
        found, failed = self.evidence.findings, np.zeros(self.contributions.shape, bool)
        failed[found.rows, found.columns] = found.strengths > 1
        return failed

    @cached_property
    def _weights(self) -> Floats:
        """A cell that fails a check is likelier to be the cause than its share alone suggests."""
        return self.contributions + self._failed * (3 * self.contributions + 0.15)

    def _reasons(self, telling: Integers) -> Iterator[tuple[list[int], str]]:
        """Each of these rows' named columns, and its sentence."""
        found, weights = self.evidence.findings, self._weights
        best = np.argsort(-weights[telling], axis=1, kind="stable")[:, :_CANDIDATES]
        best_weights = np.take_along_axis(weights[telling], best, 1)
        worthy = (best_weights > _LEAST_SHARE * best_weights[:, :1]).sum(1).clip(1)
        starts = np.searchsorted(found.rows, np.arange(len(weights) + 1))
        entries = np.column_stack([found.columns, found.checks, found.details, found.strengths > 1])

        clauses = Clauses(self.evidence)
        for row, columns, count in zip(telling.tolist(), best.tolist(), worthy, strict=True):
            findings = {
                entry[0]: entry[1:] for entry in entries[starts[row] : starts[row + 1]].tolist()
            }
            yield self._reason(clauses, row, columns[:count], findings)

    def _reason(
        self, clauses: Clauses, row: int, columns: list[int], findings: dict[int, list[int]]
    ) -> tuple[list[int], str]:
        failed = [column for column, (_, _, fails) in findings.items() if fails]
        if failed:
            # Failed checks come first, and then the method's own main cause if it is another.
            cause = columns[:1] if self.is_high[row] else []
            failed.sort(key=lambda column: (-self._weights[row, column], column))
            columns = [*failed, *cause]
        said: dict[int, str] = {}
        covered: set[int] = set()
        failed_checks: set[int] = set()
        for column in columns:
            check, detail, fails = findings.get(column, (Check.FAR, 0, False))
            is_joint = check in (Check.IDENTITY, Check.RELATION)
            involved = {column, *(self.evidence.terms(check, detail).tolist() if is_joint else ())}
            if not covered.isdisjoint(involved):
                covered.add(column)  # It only restates what has been said.
            elif len(said) < _MOST_CLAUSES and not (fails and check in failed_checks):
                if fails or is_joint:
                    clause = clauses.finding(row, column, check, detail)
                elif self.evidence.companions(column).isdisjoint(said):
                    clause = clauses.mild(row, column)
                else:
                    continue
                if clause and (not said or sum(map(len, said.values()), len(clause)) <= _LONGEST):
                    said[column] = clause
                    covered |= involved
                    failed_checks |= {check} if fails else set()
        if said:
            first, *others = said.values()
            parts = [first, *(clause.removesuffix(clauses.among(row)) for clause in others)]
            if rest := [column for column in failed if column not in covered]:
                parts.append(f"{clauses.names(rest, 3)} stand{'s' * (len(rest) == 1)} out too")
            return list(said), "; ".join(parts)
        if not self.contributions[row].any():
            return [], "unusual as a whole" if self.is_flagged[row] else NOTHING
        if self.is_flagged[row]:
            if self.alone_oddness is not None and self.alone_oddness[row].any():
                offsets = self.alone_oddness[row]
                columns = np.argsort(-offsets, kind="stable")[:3].tolist()
                columns = [column for column in columns if offsets[column] > offsets.max() / 2]
            elif len(columns) == 1:
                # No cell is odd by itself, so the runner-up is part of the story however small.
                columns = np.argsort(-self.contributions[row], kind="stable")[:2].tolist()
            return columns[:3], clauses.together(row, columns[:3])
        names = clauses.names(columns[:3])
        return columns, f"only mildly unusual, mostly in {names}"
