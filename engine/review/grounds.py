"""What speaks against a row: the check that it fails worst, in which column, and its rank."""

import numpy as np

from engine.analysis.result import Outcome
from engine.checks.unusual import Unusual
from engine.core.arrays import Floats, Integers
from engine.findings.hits import WHOLE_ROW
from engine.review.marks import Grounds

Fault = tuple[str, str]  # A check's key and a column's name. Either may be empty.


def grounds_of(result: Outcome, rows: Integers) -> list[Grounds]:
    """There are none for -1, a row that was left out."""
    here = rows[rows >= 0]
    faults, places = faults_of(result, here)
    pairs = zip(places.tolist(), top_shares(result, here).tolist(), strict=True)
    found = (Grounds(faults[k][0], faults[k][1], share) for k, share in pairs)
    return [next(found) if row >= 0 else Grounds() for row in rows.tolist()]


def top_shares(result: Outcome, rows: Integers) -> Floats:
    """Above 0 and below 1."""
    return (result.ranking.ranks[rows] - 0.5) / len(result.scores)


def faults_of(result: Outcome, rows: Integers) -> tuple[list[Fault], Integers]:
    """The faults that occur, and each row's place among them. The first stands for none."""
    checks, fields = result.fitted.checks.checks, result.fitted.all_fields
    hits = result.judgement.findings.in_rows(rows)
    is_specific = np.array([not isinstance(check, Unusual) for check in checks], bool)
    hits = hits.where(hits.fail & is_specific[hits.checks])
    hits = hits.where(np.lexsort([-hits.strengths, ~hits.are_flagged, hits.rows]))
    worst = hits.where(np.diff(hits.rows, prepend=-1) > 0)
    pairs = worst.columns.astype(np.int64) * len(checks) + worst.checks
    kinds, own = np.unique(pairs, return_inverse=True)
    places = np.zeros(len(rows), np.intp)
    places[worst.rows] = own + 1
    faults = [
        (checks[check].key, "" if column == WHOLE_ROW else fields[column].name)
        for column, check in (divmod(kind, len(checks)) for kind in kinds.tolist())
    ]
    return [("", ""), *faults], places
