"""How often each top row is flagged with other seeds, and how much trees differ about it."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from engine.analysis.result import Result
from engine.core.features import Field
from engine.core.progress import Progress
from engine.pictures.scale import Scale
from engine.studies import Stability, study_stability
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.views.studies.page import StudyPage
from gui.widgets.controls import row
from gui.widgets.figure_table import Cell, FigureTable
from gui.widgets.theme import colours, translucent

_HEADINGS = {
    "Line": "The row's line in the file.",
    "Flagged": "With how many other seeds the method in use flags the row.",
    "Ranks": "Its best and worst rank with those seeds.",
    "Forest\nscore": "Its score in one Isolation Forest.",
    "Score\nvariance": "The variance, between that forest's trees, of each tree's own score.",
    "Depth\nvariance": "The variance of its path length between those trees.",
}


class StabilityPage(StudyPage):
    title = "Random seed"
    question = "Are some rows flagged only by chance?"
    background = (
        "A method's random choices start from a number, the seed. "
        "This tries others, and counts how often each top row is flagged."
    )
    study: Stability

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.table = FigureTable("Top rows over seeds")
        self.table.picked.connect(self._select)
        self.picture = Picture(document, "Flagged with other seeds")
        self._plot = self.picture.add_plot()
        self._plot.x_axis.set_scale(Scale(Field("Rank now"), whole=True))
        self._plot.y_axis.set_scale(Scale(percent=True))
        self._plot.box.clicked.connect(self._on_click)
        self._bars = pg.BarGraphItem(x=[], width=0.8, height=[], pen=pg.mkPen(None))
        self._plot.addItem(self._bars, ignoreBounds=True)
        layout = row()
        layout.addWidget(self.table, 3)
        layout.addWidget(self.picture, 2)
        self.setLayout(layout)

    def work(self, result: Result) -> Callable[[Progress], object]:
        return lambda progress: study_stability(result, progress=progress)

    def forget(self) -> None:
        super().forget()
        self.table.empty()

    def is_current(self, result: Result) -> bool:
        return super().is_current(result) and self.study.threshold == result.settings.threshold

    def draw(self, result: Result) -> None:
        study = self.study
        seeds, flagged = study.ranks.shape[1], result.scores[study.rows] > result.cut.score

        def cell(line: int, place: int) -> Cell:
            best, worst = study.ranks[line].min(), study.ranks[line].max()
            count = study.flagged_counts[line]
            is_sure = count == seeds * flagged[line]
            texts = (
                f"{'◆ ' if flagged[line] else ''}{result.table.places.brief(study.rows[line])}",
                f"{count} of {seeds}",
                f"{best:,}" if best == worst else f"{best:,}–{worst:,}",
                f"{study.forest_scores[line]:.3f}",
                f"{study.score_variances[line]:.5f}",
                f"{study.depth_variances[line]:.3f}",
            )
            colour = {
                0: "flagged" if flagged[line] else "text",
                1: "text" if is_sure else "warning",
            }
            return Cell(texts[place], colour.get(place, "text"))

        self.table.fill(_HEADINGS, len(study.rows), cell)
        self._plot.box.set_home((0.3, len(study.rows) + 0.7), (0, 1.04))
        sure, count = int(np.sum(study.flagged_counts[flagged] == seeds)), int(flagged.sum())
        which = "top" if count < result.cut.flagged_count else "flagged"
        self.sentence = (
            f"{sure} of the {count} {which} rows are flagged with all {seeds} other seeds."
            if count
            else "No row is flagged now. A bar is a row that another seed would flag."
        )

    def follow(self, result: Result) -> None:
        study, theme = self.study, colours()
        chosen = study.rows == self.document.selection.current
        kinds = np.where(chosen, 2, result.scores[study.rows] > result.cut.score)
        brushes = list(
            map(pg.mkBrush, (translucent(theme.normal, 0.6), theme.flagged, theme.accent))
        )
        self._bars.setOpts(
            x=np.arange(len(study.rows)) + 1,
            height=study.flagged_counts / study.ranks.shape[1],
            brushes=[brushes[kind] for kind in kinds],
        )
        self.table.follow(int(chosen.argmax()) if chosen.any() else None)

    def _select(self, line: int) -> None:
        if 0 <= line < len(self.study.rows):
            self.document.select([self.study.rows[line]])

    def _on_click(self, position: QPointF) -> None:
        self._select(round(self._plot.box.mapToView(position).x()) - 1)
