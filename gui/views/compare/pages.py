"""The three ways to look at a comparison: by method, by pair of methods, and by row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.analysis.result import Result
from engine.core.arrays import Integers
from engine.core.wording import counted
from engine.evaluation.comparison import Comparison, Run, Votes, order_mistakes, portable_threshold
from engine.evaluation.measures import show_measure
from gui.plots.picture import Picture
from gui.plots.tiles import Tile, TileGrid
from gui.state.document import Document
from gui.widgets.controls import button, column, frame, label, row
from gui.widgets.figure_table import Cell, FigureTable
from gui.widgets.theme import colours

Areas = list[tuple[float | None, float | None]]  # For each run: ROC-AUC and average precision.

_SHORT_NAMES = {
    "lof": "LOF",
    "kmeans": "k-means",
    "knn": "kNN",
    "mahalanobis": "Mahal.",
    "transformed": "Transf.",
}


def _short_name(run: Run) -> str:
    return _SHORT_NAMES.get(run.method, run.method.title())


@dataclass(frozen=True, eq=False)
class Tally:
    """A comparison, counted for one threshold, one size of top and one reference."""

    comparison: Comparison
    top: int
    reference: int
    shared: Integers
    order_mistakes: list[int]
    votes: Votes

    @classmethod
    def of(cls, comparison: Comparison, result: Result, top: int, reference: int) -> "Tally":
        wanted = comparison.runs[reference].ranking.order
        return cls(
            comparison,
            top,
            reference,
            comparison.shared_counts(top),
            [order_mistakes(run.ranking.order, wanted, top) for run in comparison.runs],
            comparison.votes(portable_threshold(result), top),
        )

    def sentence(self, method: str) -> str:
        """What the comparison says of the method in use."""
        runs = self.comparison.runs
        own = next((k for k, run in enumerate(runs) if run.method == method), 0)
        others = [k for k in range(len(runs)) if k != own]
        if not others:
            return "There is only one method to compare. Tick more under Methods."
        nearest = max(others, key=lambda k: self.shared[own, k])
        flags, name = self.votes.flags, runs[own].label
        agreed = int((flags[:, own] & (2 * flags[:, others].sum(1) >= len(others))).sum())
        text = (
            f"At least half of the other methods flag {agreed:,} of the "
            f"{counted(int(flags[:, own].sum()), 'row')} that {name} flags here. "
        ) * bool(flags[:, own].any())
        return (
            f"{text}{runs[nearest].label} is closest to {name}, with "
            f"{self.shared[own, nearest]:,} of the same top {self.top:,}."
        )


class VotesPicture(Picture):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Rows flagged")
        self.set_title("How many methods flag the same rows?")
        self.tiles = TileGrid()
        self.tiles.clicked.connect(lambda _, place: document.select(self._groups[place]))
        self.grid.addItem(self.tiles)
        self.setFixedHeight(6 * self.fontMetrics().height())
        self._groups: list[Integers] = []

    def draw(self, votes: Votes) -> None:
        most, counts = votes.flags.shape[1], votes.flags.sum(axis=1)
        levels = range(most, 0, -1)
        self._groups = [votes.rows[counts == level] for level in levels]
        tiles = [
            Tile(
                counted(len(rows), "row"),
                colours().flagged if len(rows) else colours().faint,
                level / most if len(rows) else 0,
                tip="Click to select them." if len(rows) else "",
            )
            for level, rows in zip(levels, self._groups, strict=True)
        ]
        self.tiles.fill([""], [f"{level} of {most}" for level in levels], [tiles])


class MethodsPage(QWidget):
    def __init__(self, document: Document, adopt: Callable[[Run], None]) -> None:
        super().__init__()
        self.table, self.note = FigureTable("Methods"), label(kind="muted", wrap=True)
        self.table.picked.connect(self._explain)
        self.note.setContentsMargins(4, 0, 0, 0)
        self.votes = VotesPicture(document)
        self.setLayout(column(self.table, self.note, self.votes, spacing=4))
        self._adopt = adopt
        self._runs: tuple[Run, ...] = ()

    def draw(self, tally: Tally, areas: Areas, result: Result) -> None:
        runs = self._runs = tally.comparison.runs
        reference = runs[tally.reference].label
        self.votes.draw(tally.votes)
        headings = {
            "Method": "",
            "Flagged": "How many rows the method flags with the present threshold.",
            "Missed": f"How many of the top {tally.top:,} by {reference} it lacks in its own top "
            "(the thesis's mistakes).",
            "Ranked\ndifferently": "At how many of those places the two have different rows "
            "(the thesis's order mistakes).",
        }
        if areas:
            headings["ROC-AUC"] = "Against the labels. Guessing gives 0.5, and the best is 1."
            headings["Average\nprecision"] = "Against the labels. The best is 1."
        headings |= {"Seconds": "The time to fit and score.", " ": ""}
        lines = [self._line(tally, areas, k) for k in range(len(runs))]
        self.table.fill(headings, len(runs), lambda line, place: lines[line][place])
        for k, run in enumerate(runs):
            settings = result.settings
            in_use = (run.method, run.parameters) == (settings.method, settings.parameters)
            use = button("In use" if in_use else "Use", self._adopter(k), "link")
            use.setAccessibleName(f"Use {run.label}")
            use.setEnabled(not in_use and result.judged_by is None)
            place = self.table.model().index(k, len(headings) - 1)
            self.table.setIndexWidget(place, frame(row(None, use)))
        problems = [f"{name}: {why}" for name, why in tally.comparison.problems.items()]
        starred = " Click a method with a * for its note." * any(run.notes for run in runs)
        usual = f"Missed: rows in the top {tally.top:,} by {reference} that a method lacks."
        self.note.setText(" ".join(problems) or usual + starred)

    def empty(self) -> None:
        self._runs = ()
        self.table.empty()

    def _line(self, tally: Tally, areas: Areas, k: int) -> list[Cell]:
        run = self._runs[k]
        misses = tally.top - tally.shared[k, tally.reference], tally.order_mistakes[k]
        cells = [
            Cell(run.label + (" *" if run.notes else ""), tip="\n".join(run.notes)),
            Cell(f"{tally.votes.flagged_counts[k]:,}"),
            *(Cell("–", "muted") if k == tally.reference else Cell(f"{n:,}") for n in misses),
        ]
        for values in zip(*areas, strict=True):
            is_best = values[k] == max(value or 0 for value in values)
            cells.append(Cell(show_measure(values[k]), "good" if is_best else "text", is_best))
        return [*cells, Cell(f"{run.seconds:,.3f}", "muted"), Cell(" " * 12)]

    def _adopter(self, k: int) -> Callable[[], None]:
        return lambda: self._adopt(self._runs[k])

    def _explain(self, line: int) -> None:
        run = self._runs[line]
        self.note.setText(" ".join(run.notes) or run.help)


class AgreementPage(Picture):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Agreement")
        self.tiles = TileGrid()
        self.tiles.clicked.connect(self._select_shared)
        self.grid.addItem(self.tiles)
        self.set_caption("Rows that different methods agree on are the safest. Click to select.")
        self._tally: Tally | None = None

    def draw(self, tally: Tally) -> None:
        self._tally, runs = tally, tally.comparison.runs
        self.set_title(f"Rows in common among each method's top {tally.top:,}")
        tiles = [
            [
                Tile(
                    f"{count:,}",
                    colours().faint if one is other else colours().accent,
                    0.2 if one is other else (count / tally.top) ** 2,
                    tip=f"{one.label} and {other.label} share {counted(count, 'row')}.",
                )
                for other, count in zip(runs, counts, strict=True)
            ]
            for one, counts in zip(runs, tally.shared.tolist(), strict=True)
        ]
        self.tiles.fill([run.label for run in runs], list(map(_short_name, runs)), tiles)

    def empty(self) -> None:
        self._tally = None

    def _select_shared(self, one: int, other: int) -> None:
        if tally := self._tally:
            first, second = (
                tally.comparison.runs[k].ranking.order[: tally.top] for k in (one, other)
            )
            self.document.select(np.intersect1d(first, second, assume_unique=True))


class RowsPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.table = FigureTable("Rows by method")
        self.table.picked.connect(lambda line: document.select(self._rows[line : line + 1]))
        caption = "Each row's rank by each method. ◆ means that the method flags it."
        self.setLayout(column(self.table, label(caption, "muted", wrap=True), spacing=2))
        self._rows: Integers = np.empty(0, np.intp)

    def draw(self, tally: Tally, result: Result) -> None:
        votes, runs = tally.votes, tally.comparison.runs
        self._rows = votes.rows

        def cell(line: int, place: int) -> Cell:
            if place == 0:
                return Cell(result.table.places.brief(votes.rows[line]))
            if place == 1:
                return Cell(f"{votes.flags[line].sum()} of {len(runs)}", bold=True)
            rank = f"{votes.ranks[line, place - 2]:,}"
            flagged = votes.flags[line, place - 2]
            return Cell(f"◆ {rank}", "flagged") if flagged else Cell(rank, "muted")

        headings = {
            "Line": "The row's line in the file.",
            "Flagged by": "How many methods flag it.",
        }
        headings |= {_short_name(run): run.label for run in runs}
        self.table.fill(headings, len(votes.rows), cell)

    def empty(self) -> None:
        self._rows = np.empty(0, np.intp)
        self.table.empty()

    def follow(self, current: int | None) -> None:
        lines = np.flatnonzero(self._rows == (-1 if current is None else current))
        self.table.follow(int(lines[0]) if len(lines) else None)
