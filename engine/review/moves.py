"""Says why the verdicts have moved a row in the order of review."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Flags, Integers
from engine.core.thread_pools import one_native_thread
from engine.core.wording import counted, listed
from engine.review.examples import EARLIER
from engine.review.learning import Lesson
from engine.review.likeness import COMMON_SHARE, Likeness, Points

_LIKEST_SHARE = 0.05  # A row is like another if it is among so many of the table that are likest.
_MOST_NAMED = 2
_NEAR_PLACES = 100  # Further down, rows change places for little reason.


@dataclass(frozen=True, eq=False)
class Move:
    sentence: str
    like_rows: Integers  # The judged rows that it speaks of and that the open table has.


def move_of(lesson: Lesson, row: int) -> Move | None:
    """For a row without a verdict. None if it has merely made way for others, or stayed."""
    examples, space = lesson.examples, lesson.space
    with one_native_thread():
        point, likeness = space.points(np.array([row])), Likeness(space, examples.points)
        own, usual = likeness.to(point)[:, 0], likeness.to(lesson.typical)
    is_like = (usual > own[:, None]).mean(1) <= _LIKEST_SHARE
    is_like |= _fail_alike(point, examples.points)
    is_sooner = bool(own @ lesson.weights > 0)
    # The verdict that has the upper hand comes first.
    leading = is_like & (examples.are_problems == is_sooner)
    leading = leading if leading.any() else is_like
    if not leading.any():
        return _for_its_novelty(lesson, row)
    are_problems, count = bool(examples.are_problems[leading][0]), int(leading.sum())
    sentence = f"like {counted(count, 'row')} that you marked as {_called(are_problems, count)}"
    earlier = int(np.count_nonzero(examples.rows[leading] == EARLIER))
    if earlier:
        sentence += " in an earlier file" if earlier == count else f", {earlier:,} of them earlier"
    if shared := _shared(lesson, point, leading):
        sentence += f" (same {listed(shared, _MOST_NAMED + 1)})"
    if others := int(np.count_nonzero(is_like & ~leading)):
        sentence += f", and {others:,} as {_called(not are_problems, others)}"
    way = "Sooner: " if is_sooner else "Later: "
    sentence = way + sentence if are_problems == is_sooner else "L" + sentence[1:]
    return Move(sentence + ".", examples.rows[is_like & (examples.rows != EARLIER)])


def _for_its_novelty(lesson: Lesson, row: int) -> Move | None:
    """If it now comes before a row that ranks higher."""
    ranks = lesson.space.result.ranking.ranks
    places = np.flatnonzero(lesson.first_rows[:_NEAR_PLACES] == row)
    if len(places) and (ranks[lesson.first_rows[places[0] :]] < ranks[row]).any():
        return Move("Sooner: unlike the rows reviewed so far, so worth a look.", places[:0])
    return None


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
