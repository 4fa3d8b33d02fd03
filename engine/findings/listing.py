"""Findings: the hits of a whole table, grouped by cause and put in the order to open them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import Field
from engine.core.wording import listed
from engine.findings.check import Check
from engine.findings.hits import WHOLE_ROW, Hits, Level
from engine.findings.survey import Surveys

_MOST_CAUSES, _MOST_NAMED = 16, 3
_FEW_ROWS, _MOST_SMALL_ALIKE = 10, 4
_TYPICAL_ROWS = 50_000
_MOST_TELLING_STRENGTH = 3  # Past this, one error is as plain as another, and the money decides.


@dataclass(frozen=True, eq=False)
class Finding:
    """One thing to know: the cells that fail one check for one cause."""

    check: Check
    title: str
    is_flagged: bool
    hits: Hits  # The one to look at first comes first.
    total: float | None  # The sizes of its rows' amounts, added up.

    @cached_property
    def columns(self) -> list[int]:
        """The blamed ones."""
        return (np.flatnonzero(np.bincount(self.hits.columns + 1)[1:])).tolist()

    @cached_property
    def rows(self) -> Integers:
        if (self.hits.columns == self.hits.columns[0]).all():  # A cell has one hit at most.
            return self.hits.rows
        return self.hits.rows[np.sort(np.unique(self.hits.rows, return_index=True)[1])]


@dataclass(frozen=True, eq=False)
class Findings:
    listed: tuple[Finding, ...]  # The flagged, and then the noted.
    hits: Hits  # By row, with the near misses. A cell has one at most.

    @classmethod
    def of(
        cls,
        hits: Hits,
        checks: Sequence[Check],
        fields: Sequence[Field],
        amounts: Floats | None,
        flagging: Callable[[Hits], bool],
        surveys: Surveys,
    ) -> "Findings":
        """`flagging` says whether a finding's sure hits flag their rows."""
        whole = [number for number, check in enumerate(checks) if check.lists_all]
        kept, hits = hits.where(np.isin(hits.checks, whole)), one_for_each_cell(hits, len(fields))
        failed = Hits.join([kept, hits.where(hits.fail & ~np.isin(hits.checks, whole))])
        sizes = None if amounts is None else np.nan_to_num(np.abs(amounts), posinf=0)
        typical, weighed = _typical(sizes), []
        for title, own in _titled(failed, checks, fields, surveys):
            weights = np.minimum(own.strengths, _MOST_TELLING_STRENGTH)
            weight = weights.max()
            if sizes is not None:
                weights *= _worth(sizes[own.rows], typical)
            own = own.where(np.lexsort([-own.strengths, -weights]))
            check, is_sure = checks[own.checks[0]], bool(own.levels[0] <= Level.LIKELY)
            total = None
            if sizes is not None:
                total = float(sizes[np.unique(own.rows[check.at_stake(own)])].sum())
                weight *= _worth(np.array(total), typical)
            finding = Finding(check, title, is_sure and flagging(own), own, total)
            weighed.append(((not finding.is_flagged, not is_sure, -weight, title), finding))
        return cls(tuple(finding for _, finding in sorted(weighed, key=lambda w: w[0])), hits)

    def in_rows(self, rows: Integers) -> Hits:
        """These rows' hits, with the rows numbered from 0 in the order given."""
        first, end = (np.searchsorted(self.hits.rows, rows, side) for side in ("left", "right"))
        counts = end - first
        places = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
        return replace(self.hits.where(places), rows=np.repeat(np.arange(len(rows)), counts))


def one_for_each_cell(hits: Hits, width: int) -> Hits:
    """In order of row. The earliest of the checks that flag a cell describes it best."""
    tiers = np.where(hits.are_flagged, 0, np.where(hits.fail, 1, 2))
    keys = (hits.rows * (width + 1) + hits.columns + 1) * 3 + tiers
    order = np.argsort(keys << 7 | hits.checks, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    if not len(starts):
        return hits
    best = replace(
        hits.where(order[starts]), strengths=np.maximum.reduceat(hits.strengths[order], starts)
    )
    return best.where(np.diff(keys[order[starts]] // 3, prepend=-1) > 0)


def _titled(
    hits: Hits, checks: Sequence[Check], fields: Sequence[Field], surveys: Surveys
) -> Iterator[tuple[str, Hits]]:
    for number, check in enumerate(checks):
        if check.key in surveys:
            own, hits = hits.where(hits.checks == number), hits.where(hits.checks != number)
            for tier in own.are_flagged, ~own.are_flagged:
                yield from surveys[check.key].split(own.where(tier), fields)
    for own in _by_cause(hits, checks):
        names = sorted(fields[k].name for k in np.unique(own.columns).tolist())
        yield checks[own.checks[0]].titles[own.causes[0]].format(listed(names, _MOST_NAMED)), own


def _by_cause(hits: Hits, checks: Sequence[Check]) -> list[Hits]:
    """One check's hits in the very same rows, as in a code and its name, have one cause.

    In a wide table, what is noted in many columns, or flagged in a few cells of each, is one.
    """
    if not len(hits):
        return []
    by_column = np.array([["{}" in title for title in _padded(c.titles)] for c in checks], bool)
    columns = np.where(by_column[hits.checks, hits.causes], hits.columns, WHOLE_ROW)
    kinds = hits.checks.astype(np.int64) << 8 | 2 * hits.causes + hits.are_flagged
    keys = (columns + 1).astype(np.int64) << 16 | kinds
    order = np.argsort(keys, kind="stable")
    groups: dict[tuple[int, bytes], list[Integers]] = defaultdict(list)
    for places in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        groups[kinds[places[0]], hits.rows[places].tobytes()].append(places)
    large: list[Integers] = []
    small: dict[int, list[Integers]] = defaultdict(list)
    for (kind, _), parts in groups.items():
        is_small = len(parts[0]) < _FEW_ROWS or not kind % 2
        (small[kind] if is_small else large).append(np.concatenate(parts))
    for parts in small.values():
        large += [np.concatenate(parts)] if len(parts) > _MOST_SMALL_ALIKE else parts
    return list(map(hits.where, large))


def _padded(titles: tuple[str, ...]) -> list[str]:
    return [*titles, *[""] * (_MOST_CAUSES - len(titles))]


def _typical(sizes: Floats | None) -> float:
    some = np.empty(0) if sizes is None else sizes[:: len(sizes) // _TYPICAL_ROWS + 1]
    return float(np.median(some[some > 0])) if some.any() else math.inf


def _worth(amounts: Floats, typical: float) -> Floats:
    """1 for no money, and a half more for each tenfold of a typical row's."""
    return 1 + np.log10(1 + amounts / typical) / 2
