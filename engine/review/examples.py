"""The verdicts that are learnt from: those on the open table's rows, and on earlier files'."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.review.grounds import top_shares
from engine.review.likeness import Points, Space
from engine.review.marks import Grounds, JudgedRow, Mark, Verdict
from engine.review.review import Review

MOST_EXAMPLES = 600
EARLIER = -1  # In place of a row of the open table.


@dataclass(frozen=True, eq=False)
class Examples:
    rows: Integers
    points: Points
    are_problems: Flags
    top_shares: Floats


def has_examples(review: Review) -> bool:
    return any(mark.verdict for mark in chain(review.marks.values(), review.elsewhere))


def examples_of(review: Review, space: Space) -> Examples | None:
    """The latest come first. None if no verdict bears on this table."""
    chosen = _chosen(review, space)
    if not chosen:
        return None
    here = [(row, mark) for row, mark in chosen if row != EARLIER]
    rows = np.array([row for row, _ in here], np.intp)
    points = [space.points(rows)] if here else []
    verdicts, shares = [mark.verdict for _, mark in here], top_shares(space.result, rows).tolist()
    earlier: dict[tuple[str, ...], list[tuple[JudgedRow, Verdict]]] = defaultdict(list)
    for row, mark in chosen:
        if row == EARLIER and isinstance(mark.row, JudgedRow):
            earlier[mark.row.columns].append((mark.row, mark.verdict))
    for group in earlier.values():
        points.append(space.earlier_points([judged for judged, _ in group]))
        verdicts += [verdict for _, verdict in group]
        shares += [judged.grounds.top_share for judged, _ in group]
    return Examples(
        np.append(rows, np.full(len(chosen) - len(here), EARLIER)),
        Points.join(points),
        np.array([verdict is Verdict.CONFIRMED for verdict in verdicts]),
        np.array(shares),
    )


def _chosen(review: Review, space: Space) -> list[tuple[int, Mark]]:
    """Each kind takes its turn, so that one keystroke on a large finding crowds out no other."""
    judged = [(mark, mark.row) for mark in review.elsewhere if isinstance(mark.row, JudgedRow)]
    known = set(filter(space.knows, {row.columns for _, row in judged}))
    earlier = [(EARLIER, mark) for mark, row in judged if row.columns in known]
    kinds: dict[tuple[object, ...], list[tuple[int, Mark]]] = defaultdict(list)
    for row, mark in reversed([*earlier, *review.marks.items()]):
        if mark.verdict:
            grounds = mark.row.grounds if isinstance(mark.row, JudgedRow) else Grounds()
            kinds[row == EARLIER, mark.verdict, grounds.check, grounds.column].append((row, mark))
    turns = chain.from_iterable(zip_longest(*kinds.values()))
    return list(islice(filter(None, turns), MOST_EXAMPLES))
