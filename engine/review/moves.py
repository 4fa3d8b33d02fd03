"""Says why the verdicts have moved a row in the order of review."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Flags, Integers
from engine.core.thread_pools import one_native_thread
from engine.core.wording import counted, listed
from engine.review.examples import EARLIER, LEFT_OUT
from engine.review.learning import Lesson
from engine.review.likeness import COMMON_SHARE, Likeness, Points

_LIKEST_SHARE = 0.05  # A row is like another if it is among so many of the table that are likest.
_MOST_NAMED = 2
_NEAR_PLACES = 100  # Further down, rows change places for little reason.
_NOVELTY = "Moved up: unlike the rows reviewed so far, so worth a look."


@dataclass(frozen=True, eq=False)
class Move:
    sentence: str
    like_rows: Integers  # The judged rows that it speaks of and that the open table has.


def move_of(lesson: Lesson, row: int, places_gained: int) -> Move | None:
    """For a row without a verdict, which stands so far above its fixed place in the list.

    None if it is like no judged row and has merely made way for others, or stayed.
    """
    examples, space = lesson.examples, lesson.space
    with one_native_thread():
        point, likeness = space.points(np.array([row])), Likeness(space, examples.points)
        own, usual = likeness.to(point)[:, 0], likeness.to(lesson.typical)
    is_like = (usual > own[:, None]).mean(1) <= _LIKEST_SHARE
    is_like |= _fail_alike(point, examples.points)
    # The verdict that has the upper hand comes first.
    leading = is_like & (examples.are_problems == (own @ lesson.weights > 0))
    leading = leading if leading.any() else is_like
    if not leading.any():
        is_sought = places_gained > 0 and row in lesson.first_rows[:_NEAR_PLACES]
        return Move(_NOVELTY, examples.rows[:0]) if is_sought else None
    are_problems, count = bool(examples.are_problems[leading][0]), int(leading.sum())
    sentence = f"like {counted(count, 'row')} that you marked as {_called(are_problems, count)}"
    sentence += _whereabouts(examples.rows[leading])
    if shared := _shared(lesson, point, leading):
        sentence += f" (same {listed(shared, _MOST_NAMED + 1)})"
    if others := int(np.count_nonzero(is_like & ~leading)):
        sentence += f", and {others:,} as {_called(not are_problems, others)}"
    way, gain = ("up", places_gained) if are_problems else ("down", -places_gained)
    sentence = f"Moved {way}: {sentence}" if gain > 0 else "L" + sentence[1:]
    return Move(sentence + ".", examples.rows[is_like & (examples.rows >= 0)])


def _whereabouts(rows: Integers) -> str:
    earlier, left_out = (int(np.count_nonzero(rows == kind)) for kind in (EARLIER, LEFT_OUT))
    if earlier == len(rows):
        return " in an earlier file"
    if left_out == len(rows):
        return ", now left out"
    parts = {"in an earlier file": earlier, "now left out": left_out}
    return "".join(f", {count:,} of them {where}" for where, count in parts.items() if count)


def _called(are_problems: bool, count: int) -> str:
    return ("a problem" if count == 1 else "problems") if are_problems else "fine"


def _fail_alike(point: Points, others: Points) -> Flags:
    return np.asarray((others.faults[1] == point.faults[1]) & (point.faults[1] > 0))


def _shared(lesson: Lesson, point: Points, chosen: Flags) -> list[str]:
    """What the row has in common with all of these examples, the rarest first."""
    points, space = lesson.examples.points.take(np.flatnonzero(chosen)), lesson.space
    shares = space.shares(point.levels)[:, 0]
    is_telling = (points.levels == point.levels).all(1) & (shares < COMMON_SHARE)
    names = [space.level_names[k] for k in np.argsort(shares, kind="stable") if is_telling[k]]
    return [*["check"] * bool(_fail_alike(point, points).all()), *names]
