"""Table 4.1 of the thesis: the recursion (3.9) against the closed form (3.14), by the clock."""

from collections.abc import Callable, Sequence
from functools import partial
from timeit import repeat

from engine.core.progress import Progress
from engine.exact import split_probabilities
from engine.published import data
from engine.published.figures import Figure
from engine.published.tables import ResultTable, Row

# The thesis does not say which four interior points it timed.
_THEIR_SECONDS = {3: ("44", "0.17"), 4: ("29.2", "0.18"), 5: ("53.2", "0.18"), 6: ("54.2", "0.17")}


def by_recursion(values: Sequence[float], place: int) -> list[float]:
    """p[s] for ascending values by (3.9) as it is written, remembering nothing."""

    def chance(splits: int, first: int, last: int) -> float:
        if first == last or not splits:
            return float(first == last and not splits)
        return sum(
            (values[gap + 1] - values[gap])
            * chance(splits - 1, *((gap + 1, last) if gap < place else (first, gap)))
            for gap in range(first, last)
        ) / (values[last] - values[first])

    return [chance(splits, 0, len(values) - 1) for splits in range(len(values))]


def computing_times(seeds: int, progress: Progress) -> ResultTable:
    rows: list[Row] = []
    for k, (place, theirs) in enumerate(_THEIR_SECONDS.items()):
        progress(k / len(_THEIR_SECONDS))
        ways: tuple[Callable[[], object], ...] = (
            partial(by_recursion, data.TEN_NORMAL.tolist(), place),
            partial(split_probabilities, data.TEN_NORMAL, place),
        )
        cells = [
            [Figure(f"{their} s", f"{min(repeat(way, number=1, repeat=10)) * 1_000:.2f} ms")]
            for their, way in zip(theirs, ways, strict=True)
        ]
        rows.append((f"Interior point {k + 1}", cells))
    return ResultTable(
        "Table 4.1",
        "time for all the chances of one of 10 normal points",
        ["Point", "Recursion (3.9)", "Closed form (3.14)"],
        rows,
        "Times belong to a program and a machine. Ours are the best of 10 runs on this one.",
    )
