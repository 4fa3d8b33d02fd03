"""Two columns against each other."""

from engine.analysis import Result
from gui.document import Change, Document
from gui.plots.picture import Picture
from gui.plots.rows import RowScatter, row_legend
from gui.plots.scale import Scale
from gui.views.base import View
from gui.widgets.controls import Chooser


class ContourMap(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.x_column, self.y_column = (
            Chooser(lambda _: self._plot_rows(), characters=8) for _ in "xy"
        )
        self.controls.add("Across", self.x_column)
        self.controls.add("Up", self.y_column)
        self.picture = Picture(document, "Score contours")
        self.plot = self.picture.add_plot()
        self.scatter = RowScatter(self.picture, self.plot)
        self.body.addWidget(self.picture)

    def redraw(self, result: Result, changes: Change) -> None:
        if Change.THEME in changes:
            self.picture.set_legend(row_legend())
        if Change.SCORES in changes:
            for chooser in self.x_column, self.y_column:
                chooser.set_choices({name: name for name in result.features.names})
            self.y_column.set_value(result.features.names[-1])
            self._plot_rows()

    def _plot_rows(self) -> None:
        assert self.document.result
        features, positions = self.document.result.features, []
        for chooser, axis in (self.x_column, self.plot.x_axis), (self.y_column, self.plot.y_axis):
            k = features.position(chooser.value)
            axis.set_scale(Scale.of(features.fields[k], features.values[:, k], log=None))
            positions.append(axis.column_scale.spread(features.values[:, k], seed=len(positions)))
        self.scatter.set_points(positions[0], positions[1])
