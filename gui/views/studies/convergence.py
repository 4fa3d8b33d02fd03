"""One row's path length as trees are added, and how fast its error falls."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg

from engine.analysis.result import Result
from engine.core.features import Field
from engine.core.progress import Progress
from engine.core.wording import show_number
from engine.pictures.scale import Scale, padded_range
from engine.studies import Convergence, Estimate, StudiedForest, study_convergence
from engine.studies.one_row import FORESTS
from gui.plots.band import Key
from gui.plots.pens import line_pen
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.views.studies.page import TREES_AXIS, StudyPage, draw_lines
from gui.widgets.controls import Chooser, row
from gui.widgets.theme import colours, translucent

_ERRORS = Scale(Field("Typical error"), log_unit=1e-9)
_QUANTITIES = {"mean": "Mean path length", "variance": "Variance of the path length"}


class ConvergencePage(StudyPage):
    title = "Number of trees"
    question = "How many trees are enough?"
    background = (
        "More trees steady a row's path length: the splits needed to isolate it. "
        "This follows one row while ten forests grow."
    )
    is_of_one_row = True
    study: Convergence

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.quantity = Chooser(
            lambda _: self.option_changed.emit(), {"mean": "Mean", "variance": "Variance"}
        )
        self.option = "Show", self.quantity
        self.values_picture = Picture(document, "Convergence")
        self.errors_picture = Picture(document, "Error")
        self._values, self._errors = self.values_picture.add_plot(), self.errors_picture.add_plot()
        self._forests, self._target, self._fitted = (pg.PlotCurveItem() for _ in range(3))
        self._dots = pg.ScatterPlotItem(size=6, pen=None)
        for plot, items in (
            (self._values, (self._forests, self._target)),
            (self._errors, (self._fitted, self._dots)),
        ):
            plot.x_axis.set_scale(TREES_AXIS)
            for item in items:
                plot.addItem(item, ignoreBounds=True)
        self._errors.y_axis.set_scale(_ERRORS)
        self.setLayout(row(self.values_picture, self.errors_picture))

    def work(self, result: Result) -> Callable[[Progress], object]:
        chosen = self.chosen_row(result)
        return lambda progress: study_convergence(StudiedForest.of(result), chosen, progress)

    def draw(self, result: Result) -> None:
        study, theme = self.study, colours()
        estimate = getattr(study, self.quantity.value)
        x = TREES_AXIS.position(study.tree_counts.astype(float))
        draw_lines(self._forests, x, estimate.values, line_pen(translucent(theme.accent, 0.6), 1))
        self._target.setData(x[[0, -1]], [estimate.target] * 2, pen=line_pen(theme.text, 1.5))
        self._values.y_axis.set_scale(Scale(Field(_QUANTITIES[self.quantity.value])))
        shown = np.append(estimate.values, estimate.target)
        self._values.box.set_home(padded_range(x, 0.03), padded_range(shown))
        target = f"{'Exact' if study.is_exact else 'All trees'}: {show_number(estimate.target, 4)}"
        self.values_picture.set_title(result.table.places.title(study.row))
        self.values_picture.set_legend(
            [Key(f"{FORESTS} forests", theme.accent, "line"), Key(target, theme.text, "line")]
        )
        self.values_picture.set_caption(
            f"Fully grown trees on all {study.rows_per_tree:,} rows, as the exact value assumes."
            if study.is_exact
            else f"{study.rows_per_tree:,} rows per tree. An exact value is out of reach."
        )
        self._draw_errors(estimate)

    def _draw_errors(self, estimate: Estimate) -> None:
        theme, counts = colours(), self.study.tree_counts
        self._errors.setVisible(estimate.slope is not None)
        if estimate.slope is None:
            self.errors_picture.set_legend([])
            self.sentence = "Every tree gives this row the same path length."
            return
        x, y = TREES_AXIS.position(counts.astype(float)), _ERRORS.position(estimate.errors)
        self._dots.setData(x, y, brush=theme.accent)
        line = y.mean() + estimate.slope * (x - x.mean())
        self._fitted.setData(x, line, pen=line_pen(theme.text, 1.5, dotted=True))
        self._errors.box.set_home(padded_range(x, 0.03), padded_range(y))
        slope = f"Slope {estimate.slope:.2f} (in theory -0.5)"
        self.errors_picture.set_legend([Key(slope, theme.text, "dashes")])
        at_100 = show_number(float(np.interp(100, counts, estimate.errors)), 2)
        self.sentence = f"100 trees are off by about {at_100}; 400 should halve that."
