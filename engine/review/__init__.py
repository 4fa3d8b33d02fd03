"""An analyst's verdicts and notes, which stay with the very rows that were judged."""

from engine.review.marks import JudgedRow, Mark, Verdict
from engine.review.review import Review

__all__ = ["JudgedRow", "Mark", "Review", "Verdict"]
