"""The nearest reference rows of any rows, in any Lp norm."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Integers, read_only, sample_rows
from engine.core.parallel import map_threads, row_blocks
from engine.core.parts import part
from engine.core.progress import SILENT, Progress
from engine.core.thread_pools import one_native_thread
from engine.neighbours.search import FullSearch, TreeSearch

MOST_REFERENCE_ROWS = 50_000
_MOST_REFERENCE_CELLS = 10_000_000
_MOST_PAIRS = 20_000_000_000
_SAMPLE_IN_LONG_TABLES = 20_000
# Only the Euclidean norm is a matrix product. The others cost many times as much for each pair.
_SAMPLE_IN_OTHER_NORMS = 5_000
_ROUNDING = 1e-12


@part("reference-rows")
@dataclass(frozen=True, eq=False)
class Neighbours:
    """Reference rows to measure other rows against. Values are finite and within ±1e100."""

    rows: Floats  # (references, columns)
    positions: Integers  # Where each stood in the fitted matrix.
    fitted_count: int
    norm: float = 2.0  # p of the Lp norm; infinity for Lmax.

    @classmethod
    def fit(
        cls, matrix: Floats, norm: float = 2.0, seed: int = 0, most_rows: int = MOST_REFERENCE_ROWS
    ) -> "Neighbours":
        """All the rows, or a seeded sample of a large table."""
        most_rows = min(most_rows, max(_MOST_REFERENCE_CELLS // matrix.shape[1], 1000))
        most_rows = min(most_rows, max(_MOST_PAIRS // len(matrix), _SAMPLE_IN_LONG_TABLES))
        if len(matrix) > most_rows and norm != 2:
            most_rows = min(most_rows, _SAMPLE_IN_OTHER_NORMS)
        positions = sample_rows(len(matrix), most_rows, seed)
        rows = np.ascontiguousarray(matrix[positions], dtype=np.float64)
        return cls(read_only(rows), read_only(positions), len(matrix), float(norm))

    @property
    def notes(self) -> tuple[str, ...]:
        if len(self.rows) == self.fitted_count:
            return ()
        return (
            f"Neighbours come from a random sample of {len(self.rows):,} "
            f"of the {self.fitted_count:,} rows.",
        )

    @cached_property
    def same(self) -> float:
        """Rows this close are one row, worked out on processors that round differently."""
        return same_within(self.rows)

    def nearest(
        self, points: Floats, count: int, progress: Progress = SILENT
    ) -> tuple[Floats, Integers]:
        """(points, count) distances, ascending, and the positions in `rows` that they lead to.

        One exact match is left out, so a fitted row is not its own neighbour and scores the same
        when it comes back as a new row. `count` shrinks to the number of other reference rows.
        """
        count = self._usable(count)
        distances = np.empty((len(points), count))
        indices = np.empty((len(points), count), np.intp)

        def keep(block: slice, found: Floats, at: Integers) -> None:
            distances[block], indices[block] = found, at

        self._visit(points, count, keep, progress)
        return distances, indices

    def summarise(
        self,
        points: Floats,
        count: int,
        summary: Callable[[Floats, Integers], Floats],
        progress: Progress = SILENT,
    ) -> Floats:
        """(points,) `summary` of what `nearest` returns, a block at a time to save memory."""
        values = np.empty(len(points))

        def keep(block: slice, found: Floats, at: Integers) -> None:
            values[block] = summary(found, at)

        self._visit(points, self._usable(count), keep, progress)
        return values

    def _usable(self, count: int) -> int:
        return max(min(count, len(self.rows) - 1), 1)

    def _visit(
        self,
        points: Floats,
        count: int,
        keep: Callable[[slice, Floats, Integers], None],
        progress: Progress,
    ) -> None:
        done = 0.0

        def report(step: str, share: float) -> None:
            nonlocal done
            done = share
            progress(done)

        progress(done)
        copies = self._copies
        progress(done)
        search = self._search
        wanted = min(count + 1, len(search.rows))

        def work(block: slice) -> None:
            found, at = search.nearest(
                np.ascontiguousarray(points[block]), wanted, lambda: progress(done)
            )
            keep(block, *copies.expand(found, at, count, self.same))

        blocks = row_blocks(len(points), search.block_rows(wanted))
        with one_native_thread():  # The blocks already use every core.
            map_threads(work, blocks, Progress(report))

    @cached_property
    def _copies(self) -> "_Copies":
        return _Copies(self.rows)

    @cached_property
    def _search(self) -> TreeSearch | FullSearch:
        distinct = self.rows[self._copies.first]
        # A tree prunes well in few columns only, and its powers would overflow in higher norms.
        tree_suits = self.norm <= 3 or self.norm == np.inf
        if tree_suits and distinct.shape[1] <= (12 if self.norm == np.inf else 6):
            return TreeSearch(distinct, self.norm)
        return FullSearch(distinct, self.norm)


def same_within(rows: Floats) -> float:
    return _ROUNDING * float(np.median(np.abs(rows[:: max(len(rows) // 500, 1)]).max(1)))


class _Copies:
    """Identical rows are searched once: thousands of them would defeat any pruning."""

    def __init__(self, rows: Floats) -> None:
        as_bytes = np.add(rows, 0.0, order="C").view(f"V{rows.shape[1] * 8}").ravel()  # No -0.0.
        self.order = np.argsort(as_bytes, kind="stable")
        ordered = as_bytes[self.order]
        self.starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        self.counts = np.diff(self.starts, append=len(rows))
        self.first = self.order[self.starts]

    def expand(
        self, distances: Floats, distinct: Integers, count: int, same: float
    ) -> tuple[Floats, Integers]:
        """From the nearest distinct rows to the `count` nearest rows, less one exact match."""
        skipped = (distances[:, 0] <= same) & (len(self.order) > 1)
        available = self.counts[distinct]
        available[:, 0] -= skipped
        taken = np.diff(np.minimum(available.cumsum(axis=1), count), prepend=0).ravel()
        copy = np.arange(taken.sum()) - (taken.cumsum() - taken).repeat(taken)
        indices = self.order[self.starts[distinct].repeat(taken) + copy]
        return distances.repeat(taken).reshape(-1, count), indices.reshape(-1, count)
