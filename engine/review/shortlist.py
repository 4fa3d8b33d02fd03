"""The rows that need attention: the flagged and the confirmed, without the dismissed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Integers
from engine.core.thresholds import Cut, Ranking
from engine.core.wording import counted, percent
from engine.review.marks import Verdict
from engine.review.review import Review


@dataclass(frozen=True, eq=False)
class Shortlist:
    ranking: Ranking
    cut: Cut
    review: Review

    def __len__(self) -> int:
        return self.cut.flagged_count + len(self._added) - len(self._left_out)

    @property
    def rows(self) -> Integers:
        """From most to least unusual."""
        flagged = self.ranking.order[: self.cut.flagged_count]
        return np.append(
            flagged[~np.isin(flagged, self._left_out)], self.ranking.by_rank(self._added)
        )

    @property
    def tally(self) -> str:
        """ "36 to review, 3 problems; 2 fine left out", or "" if no verdict bears on it."""
        confirmed, dismissed = len(self.review.rows_judged(Verdict.CONFIRMED)), len(self._left_out)
        if not confirmed and not dismissed:
            return ""
        left_out = f"; {dismissed:,} fine left out" * bool(dismissed)
        problems = f", {counted(confirmed, 'problem')}" * bool(confirmed)
        return f"{len(self) - confirmed:,} to review{problems}{left_out}"

    @property
    def summary(self) -> str:
        count = len(self.ranking.order)
        if not self.tally:
            return self.cut.summary(count)
        share = percent(len(self) / count)
        return f"{len(self):,} of {counted(count, 'row')} need attention ({share}): {self.tally}"

    @cached_property
    def _added(self) -> Integers:
        rows = self.review.rows_judged(Verdict.CONFIRMED)
        return rows[self.ranking.ranks[rows] > self.cut.flagged_count]

    @cached_property
    def _left_out(self) -> Integers:
        rows = self.review.rows_judged(Verdict.DISMISSED)
        return rows[self.ranking.ranks[rows] <= self.cut.flagged_count]
