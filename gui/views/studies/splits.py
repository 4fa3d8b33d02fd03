"""The chance that one row takes exactly s splits, as trees are added and as they are cut back."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg

from engine.analysis.result import Result
from engine.core.features import Field
from engine.core.progress import Progress
from engine.core.wording import counted
from engine.pictures.scale import Scale, padded_range
from engine.studies import SplitsStudy, StudiedForest, study_splits
from engine.studies.one_row import FORESTS
from gui.plots.band import Key
from gui.plots.pens import line_pen
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.views.studies.page import DEPTH_AXIS, TREES_AXIS, StudyPage, draw_lines
from gui.widgets.controls import Chooser, row
from gui.widgets.theme import colours, translucent


class SplitsPage(StudyPage):
    title = "Trees and depth"
    question = "How often does a row take exactly so many splits?"
    background = (
        "Each tree needs its own number of splits to isolate a row. "
        "This counts them for one row, in more and more trees and at every depth."
    )
    is_of_one_row = True
    study: SplitsStudy

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.splits = Chooser(lambda _: self.option_changed.emit())
        self.option = "Chance of", self.splits
        self.trees_picture = Picture(document, "Chance by trees")
        self.depth_picture = Picture(document, "Chance by depth")
        self._plots = self.trees_picture.add_plot(), self.depth_picture.add_plot()
        self.forests, self.cut_back = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._dots = pg.ScatterPlotItem(size=6, pen=None)
        self._targets = pg.InfiniteLine(angle=0), pg.InfiniteLine(angle=0)
        curves = [self.forests, self._targets[0]], [self._targets[1], self.cut_back, self._dots]
        for plot, axis, items in zip(self._plots, (TREES_AXIS, DEPTH_AXIS), curves, strict=True):
            plot.x_axis.set_scale(axis)
            for item in items:
                plot.addItem(item, ignoreBounds=True)
        self.setLayout(row(self.trees_picture, self.depth_picture))

    def work(self, result: Result) -> Callable[[Progress], object]:
        chosen = self.chosen_row(result)
        return lambda progress: study_splits(StudiedForest.of(result), chosen, progress)

    def draw(self, result: Result) -> None:
        study, theme = self.study, colours()
        splits = self.splits.value if self.splits.value in study.chances else study.likeliest
        self.splits.set_choices({count: counted(count, "split") for count in study.chances})
        self.splits.set_value(splits)
        estimate, by_limit = study.chances[splits].by_trees, study.chances[splits].by_limit

        trees, limits = TREES_AXIS.position(study.tree_counts.astype(float)), study.limits
        pen = line_pen(translucent(theme.accent, 0.6), 1)
        draw_lines(self.forests, trees, estimate.values, pen)
        self.cut_back.setData(limits, by_limit, pen=line_pen(theme.accent))
        self._dots.setData(limits, by_limit, brush=theme.accent)
        shown = (trees, estimate.values), (limits.astype(float), by_limit)
        for plot, target, (x, y) in zip(self._plots, self._targets, shown, strict=True):
            target.setValue(estimate.target)
            target.setPen(line_pen(theme.text, 1.5))
            plot.y_axis.set_scale(Scale(Field(f"P(splits = {splits})"), percent=True))
            plot.box.set_home(
                padded_range(x, 0.03), padded_range(np.append(y, [0, estimate.target]))
            )

        line = result.table.places.title(study.row)
        source = "Exact" if study.is_exact else "All trees"
        key = Key(f"{source}: {estimate.target:.1%}", theme.text, "line")
        self.trees_picture.set_title(f"{line}, by trees")
        self.trees_picture.set_legend([Key(f"{FORESTS} forests", theme.accent, "line"), key])
        self.trees_picture.set_caption(
            f"Fully grown trees on all {study.rows_per_tree:,} rows, as the exact value assumes."
            if study.is_exact
            else f"Fully grown trees of {study.rows_per_tree:,} rows. No exact value is in reach."
        )
        all_trees = f"{FORESTS * study.tree_counts[-1]:,} trees"
        self.depth_picture.set_title(f"{line}, by depth")
        self.depth_picture.set_legend([Key(all_trees, theme.accent, "line"), key])
        self.depth_picture.set_caption("A path cut short counts as its estimate, rounded down.")

        taken = f"{line} takes exactly {counted(splits, 'split')}"
        error = 100 * np.interp(100, study.tree_counts, estimate.errors)
        self.sentence = (
            f"{taken} in every tree."
            if estimate.slope is None
            else f"{taken} in {estimate.target:.1%} of trees. 100 trees are off by about "
            f"{error:.1f} points. A depth of {splits} is enough to count it."
        )
