"""The top rows' scores as the trees are cut back, and how many of them stay on top."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg

from engine.analysis.result import Result
from engine.core.features import Field
from engine.core.progress import Progress
from engine.core.wording import counted
from engine.pictures.scale import Scale, padded_range
from engine.studies import HeightStudy, StudiedForest, study_height_limit
from gui.plots.band import Key
from gui.plots.pens import line_pen
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.views.studies.page import DEPTH_AXIS, RowLines, StudyPage, line_keys
from gui.widgets.controls import row
from gui.widgets.theme import colours


class HeightPage(StudyPage):
    title = "Tree depth"
    question = "Does it matter how deep the trees grow?"
    background = (
        "A forest stops its trees early, since unusual rows need few splits. "
        "This cuts full trees back, to see which rows stay on top."
    )
    study: HeightStudy

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.scores_picture = Picture(document, "Forest score")
        self.shares_picture = Picture(document, "Effect")
        self._scores, self._shares = self.scores_picture.add_plot(), self.shares_picture.add_plot()
        self.lines = RowLines(document, self._scores)
        self._kept, self._isolated = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._automatic = pg.InfiniteLine(), pg.InfiniteLine()
        for plot, line in zip((self._scores, self._shares), self._automatic, strict=True):
            plot.x_axis.set_scale(DEPTH_AXIS)
            plot.addItem(line, ignoreBounds=True)
        self._shares.addItem(self._kept, ignoreBounds=True)
        self._shares.addItem(self._isolated, ignoreBounds=True)
        self._scores.y_axis.set_scale(Scale(Field("Score")))
        self._shares.y_axis.set_scale(Scale(percent=True))
        self.setLayout(row(self.scores_picture, self.shares_picture))

    def work(self, result: Result) -> Callable[[Progress], object]:
        return lambda progress: study_height_limit(StudiedForest.of(result), progress=progress)

    def draw(self, result: Result) -> None:
        study, theme = self.study, colours()
        x, top = study.limits.astype(float), len(study.rows)
        x_range = padded_range(np.append(x, study.automatic_limit), 0.03)
        self.lines.set_lines(study.rows, x, study.scores)
        self._scores.box.set_home(x_range, padded_range(study.scores.ravel()))
        for line in self._automatic:
            line.setValue(study.automatic_limit)
            line.setPen(line_pen(theme.muted, 1.2, dotted=True))
        self.scores_picture.set_legend(line_keys())
        sampled = study.ranked_count < len(result.scores)
        among = f", among {study.ranked_count:,} of the rows" if sampled else ""
        self.scores_picture.set_caption(
            f"The top {counted(top, 'row')} of fully grown trees{among}. "
            f"The dotted line is the automatic depth, {study.automatic_limit}."
        )

        kept_colour, isolated_colour = theme.series[2], theme.series[1]
        self._kept.setData(x, 1 - study.mistakes / top, pen=line_pen(kept_colour))
        self._isolated.setData(x, study.isolated, pen=line_pen(isolated_colour))
        self._shares.box.set_home(x_range, (-0.04, 1.04))
        self.shares_picture.set_legend(
            [
                Key(f"Stay in the top {top}", kept_colour, "line"),
                Key("Isolated", isolated_colour, "line"),
            ]
        )
        at = min(study.automatic_limit, len(x)) - 1
        self.sentence = (
            f"At the automatic depth, {top - study.mistakes[at]} of the {top} stay on top, and "
            f"{study.isolated[at]:.0%} of their paths have ended."
        )

    def follow(self, result: Result) -> None:
        self.lines.colour(result)
