"""Joins a window's verdicts with those that others have saved meanwhile."""

from collections.abc import Collection

from engine.review.marks import HashedRow, Mark, Verdict
from engine.review.review import Review

_NO_OPINION = Verdict.NONE, ""


def merge(ours: Review, base: Review, saved: Review, cleared: Collection[str] = ()) -> Review:
    """Both sides' changes since `base`, which is what our side last read or wrote.

    A mark goes only if one side cleared it and the other left it alone. `cleared` has the keys that
    the other side cleared, so a file that merely lacks a mark takes nothing away.
    """
    before, theirs = base.by_key, saved.by_key

    def joined(mark: Mark) -> Mark | None:
        old, other = before.get(mark.key), theirs.pop(mark.key, None)
        if other:
            return _joined(mark, old.opinion if old else _NO_OPINION, other)
        return None if mark.key in cleared and old and old.opinion == mark.opinion else mark

    marks = {row: kept for row, mark in ours.marks.items() if (kept := joined(mark))}
    elsewhere = [kept for mark in ours.elsewhere if (kept := joined(mark))]
    added = [
        m for key, m in theirs.items() if key not in before or before[key].opinion != m.opinion
    ]
    return Review(marks, (*elsewhere, *added))


def _joined(ours: Mark, base: tuple[Verdict, str], theirs: Mark) -> Mark:
    """Where both changed the same thing ours holds, and theirs stays on record."""
    verdict = theirs.verdict if ours.verdict == base[0] else ours.verdict
    note = theirs.note if ours.note == base[1] else ours.note
    is_overruled = theirs.verdict not in (base[0], verdict) or theirs.note not in (base[1], note)
    overruled = (*ours.overruled, *theirs.overruled, *[theirs.opinion] * is_overruled)
    row = theirs.row if isinstance(ours.row, HashedRow) else ours.row
    joined = Mark(ours.key, row, verdict, note, tuple(dict.fromkeys(overruled)))
    return ours if joined == ours else joined
