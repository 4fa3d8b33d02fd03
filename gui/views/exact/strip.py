"""Every row as a dot along one number."""

from engine.pictures.scale import padded_range
from gui.plots.picture import Picture
from gui.plots.rows import RowScatter, row_legend
from gui.state.document import Document
from gui.views.exact.work import Strip


class StripPlot(Picture):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Rows along one number")
        self.plot = self.add_plot()
        self.plot.y_axis.hide()
        self.plot.box.setMouseEnabled(y=False)
        self.scatter = RowScatter(self, self.plot, marker_size=8)

    def empty(self) -> None:
        self.scatter.clear()
        self.plot.setOpacity(0)  # Hidden, it would lose its place in the layout.
        self.set_title("")
        self.set_legend([])

    def draw(self, strip: Strip) -> None:
        self.set_title(strip.title)
        self.set_legend(row_legend())
        self.plot.setOpacity(1)
        self.plot.x_axis.set_scale(strip.scale, "")
        # The heights are random, only so that dots do not hide each other.
        self.plot.box.set_home(padded_range(strip.x, 0.03), (-1.6, 1.6))
        self.scatter.set_points(strip.x, strip.y, go_home=False)
