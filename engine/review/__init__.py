"""An analyst's verdicts and notes, which follow a row from file to file."""

from engine.review.marks import Mark, Review, Verdict

__all__ = ["Mark", "Review", "Verdict"]
