"""What a forest makes of one row, and what part it had in the row's flag."""

from typing import NamedTuple

import numpy as np

from engine.core.wording import one_line
from engine.detectors import find_method
from engine.findings.listing import Finding
from engine.pictures.trees.shown_forest import ShownForest

_HIGH_SHARE = 0.025  # A member of an ensemble has found the rows that it ranks this high.
_LONGEST_TITLE = 70


class Standing(NamedTuple):
    text: str
    has_other_evidence: bool  # The row is flagged for something that these trees do not show.

    @classmethod
    def of(cls, subject: ShownForest, row: int, cut: float) -> "Standing":
        """`cut` is the score above which rows are flagged."""
        result, scores = subject.result, subject.scores
        lengths = subject.forest.path_lengths(subject.point(row)[None])
        rank = 1 + int(np.count_nonzero(scores > scores[row]))
        joint = "joint " * int(np.count_nonzero(scores == scores[row]) > 1)
        ranking = (
            f"The forest ranks line {result.table.source_rows[row]:,} in {joint}{_ordinal(rank)} "
            f"place of {len(scores):,}: its mean path is {lengths.mean():.1f} splits, and a "
            f"typical row's {subject.typical_lengths.mean():.1f}."
        )
        cause = _other_cause(subject, row, rank, cut) if result.scores[row] > cut else ""
        return cls(f"{cause} {ranking}".strip(), bool(cause))


def _other_cause(subject: ShownForest, row: int, rank: int, cut: float) -> str:
    result, fitted = subject.result, subject.result.fitted
    method = find_method(result.settings.method).label
    findings = [each for each in result.findings if (each.hits.rows == row).any()]
    own_score = fitted.model.score(fitted.model_rows(result.features.take(np.array([row]))))[0]
    if own_score <= cut and not any(each.is_flagged and _reads_scores(each) for each in findings):
        titles = (
            f"“{one_line(f.title, _LONGEST_TITLE)}”" for f in findings if not _reads_scores(f)
        )
        return f"The forest played no part in this flag. It comes from {next(titles, 'a check')}."
    if not subject.is_own:
        return f"These trees played no part in this flag. It comes from {method}."
    if rank > max(result.ranking.count_above(cut), _HIGH_SHARE * len(result.scores)):
        return f"The forest played little part in this flag. It comes from the rest of {method}."
    return ""


def _reads_scores(finding: Finding) -> bool:
    return finding.check.picture == "whole"


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:,}{endings.get(number % 10, 'th')}"
