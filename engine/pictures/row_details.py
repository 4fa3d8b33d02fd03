"""Everything that can be shown about why one row is unusual."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Integers, sample_rows
from engine.core.features import Role
from engine.core.progress import SILENT, Progress
from engine.core.wording import counted, percent
from engine.detectors.auto.method import AutoModel
from engine.norms.findings import Check
from engine.pictures.distribution import Distribution, level_distribution, number_distribution
from engine.reasons.clauses import Clauses
from engine.reasons.evidence import Evidence

_MOST_DRAWN_ROWS = 20_000
_CLEAR_VOTE = 2.0  # In spreads above the median: about one ordinary row in forty gets this far.
_VOTERS = (
    ("Forest", "Isolation Forest: random splits soon leave the row alone."),
    ("Neighbours", "The row is far from the nearest of the ordinary rows."),
    ("Shape", "Mahalanobis distance: the row lies outside the overall shape of the data."),
    ("Tails", "Several of the row's cells are in the tails of their columns."),
)
_APART = ("Stands apart", "No group of rows like this one is large enough to be a minority.")
_CHECKS = {
    Check.PLACEHOLDER: ("Placeholder", "A cell holds a code, such as -999, in place of a value."),
    Check.SIGN: ("Sign", "A cell has a sign that its column hardly ever has."),
    Check.FAR: ("Extreme value", "A cell lies far beyond the tail of its column."),
    Check.RARE_VALUE: ("Rare value", "A cell differs from the one value that its column has."),
    Check.RARE_LEVEL: ("Rare category", "A category is rare for its column."),
    Check.RARE_IN_GROUP: ("Rare in its group", "A category is rare among the row's peers."),
    Check.IDENTITY: ("Arithmetic", "A sum or product that other rows obey does not hold."),
    Check.BLANK: ("Rare blank", "A cell is blank in a column that hardly ever is."),
    Check.WEEKDAY: ("Weekday", "A date falls on a day of the week that hardly ever occurs."),
    Check.RELATION: ("Odd combination", "Columns that move together do not in this row."),
}


@dataclass(frozen=True)
class Member:
    name: str
    help: str
    has_found: bool
    is_voter: bool = False


@dataclass(frozen=True, eq=False)
class ColumnPart:
    name: str
    share: float
    value: str
    usual: str  # Such as "usually 120 to 1,480".
    distribution: Distribution
    end_labels: tuple[str, str]


@dataclass(frozen=True, eq=False)
class RowDetails:
    row: int
    sentence: str
    columns: tuple[ColumnPart, ...]  # From the greatest share down.
    column_count: int
    is_from_method: bool  # Whether the shares are the method's own, or each cell's oddness.
    members: tuple[Member, ...]  # Only Auto has any.


def row_details(result: Result, row: int, most_columns: int) -> RowDetails:
    rows, fitted = np.array([row]), result.fitted
    explanation = fitted.explain(result.features.take(rows), result.scores[rows], result.cut.score)
    evidence, shares = explanation.evidence, explanation.contributions[0]
    is_named = np.arange(len(shares)) == explanation.leading_columns[0]
    order = np.lexsort([-shares, ~is_named])[:most_columns]
    everyone = sample_rows(len(result.features), _MOST_DRAWN_ROWS)
    peers = everyone
    if evidence.slots[0] and result.features.groups is not None:
        peers = np.flatnonzero(result.features.groups == result.features.groups[row])
        peers = peers[sample_rows(len(peers), _MOST_DRAWN_ROWS)]
    clauses, parts = Clauses(evidence), []
    for column in order.tolist():
        among = everyone if result.features.fields[column].role is Role.DATE else peers
        parts.append(_part(result, evidence, clauses, column, among, float(shares[column])))
    return RowDetails(
        row,
        explanation.sentences[0],
        tuple(parts),
        len(shares),
        explanation.own_contributions is not None,
        _members(fitted.model, evidence) if isinstance(fitted.model, AutoModel) else (),
    )


def driving_columns(result: Result, progress: Progress = SILENT) -> list[tuple[str, Integers]]:
    """Each column with the flagged rows whose reason names it first, the most rows first."""
    rows = result.flagged_rows
    features, scores = result.features.take(rows), result.scores[rows]
    leading = result.fitted.leading_columns(features, progress, scores, result.cut.score)
    counts = np.bincount(leading[leading >= 0])
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return [(features.fields[column].name, rows[leading == column]) for column in order]


def _part(
    result: Result, evidence: Evidence, clauses: Clauses, column: int, among: Integers, share: float
) -> ColumnPart:
    field, baseline = result.features.fields[column], evidence.baseline
    value, values = float(evidence.rows.values[0, column]), result.features.values[among, column]
    speller, slot = clauses.speller(column), int(evidence.slots[0])
    if field.role is Role.CATEGORY:
        distribution = level_distribution(values, len(field.levels), value)
        count, total = _level_count(evidence, column)
        usual = f"in {count:,} of {counted(total, 'row')} ({percent(count / total)})"
        labels = "commonest", "rarest"
    else:
        low, high, span = clauses.usual(slot, column)
        distribution = number_distribution(values, value, (low, high), baseline.numbers, column)
        usual = f"usually {span}"
        first, last = distribution.ends or (np.nan, np.nan)
        labels = (speller.about(first), speller.about(last)) if distribution.ends else ("", "")
    usual += clauses.among(0, column)
    return ColumnPart(field.name, share, speller.cell(value), usual, distribution, labels)


def _level_count(evidence: Evidence, column: int) -> tuple[int, int]:
    """How many of the fitted rows that the row is compared with have its level, and of how many."""
    baseline, slot = evidence.baseline, int(evidence.slots[0])
    every = baseline.peers.levels if baseline.peers and slot else baseline.levels
    levels = next(levels for levels in every if levels.column == column)
    counts = levels.look_up(evidence.rows.values[:, column], slot)[0]
    return int(counts[0]), int(levels.group_sizes[slot])


def _members(model: AutoModel, evidence: Evidence) -> tuple[Member, ...]:
    """The checks that the row fails, then every voter."""
    votes, apartness = model.opinions(evidence.rows, evidence.prepared)
    found = evidence.findings
    failed = dict.fromkeys(_CHECKS[Check(check)] for check in found.checks[found.strengths > 1])
    checks = [*failed, *[_APART] * bool(apartness[0] > 1)]
    voters = zip(_VOTERS, votes[:, 0] > _CLEAR_VOTE, strict=True)
    return (
        *(Member(*check, True) for check in checks),
        *(Member(*voter, bool(has_found), True) for voter, has_found in voters),
    )
