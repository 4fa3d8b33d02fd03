"""How the scores are spread, with the cut as a line to drag."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt

from engine.analysis.result import Result
from engine.core.thresholds import Rule, Threshold
from engine.core.wording import show_number
from engine.pictures.scale import padded_range
from engine.pictures.score_bins import COUNT_SCALE, ScoreBins
from gui.plots.band import Key
from gui.plots.pens import line_pen
from gui.plots.picture import Picture
from gui.plots.rows import Markers
from gui.state.document import Change, Document
from gui.views.base import View
from gui.widgets.theme import colours, translucent

_FLOOR = -0.06  # Room under the bars for the selected row's pointer, as a share of the tallest.


class ScoreHistogram(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.picture = Picture(document, "Scores")
        self.picture.setToolTip("Rows to the right of the line are flagged. Click a bar to select.")
        self.picture.set_caption("Drag the line to flag more or fewer.")
        self.plot = self.picture.add_plot()
        self.plot.y_axis.set_scale(COUNT_SCALE)
        self.plot.box.setMouseEnabled(y=False)
        self.plot.box.clicked.connect(self._select_bar)
        self._normal, self._flagged = (
            pg.BarGraphItem(x0=[], x1=[], height=[], pen=pg.mkPen(None)) for _ in range(2)
        )
        self._fitted_file = pg.PlotCurveItem()
        self._selected = Markers(symbol="t1", size=10, pen=None)
        self.cut_line = pg.InfiniteLine(movable=True)
        self.cut_line.addMarker("o", 0.93, 11)
        self.cut_line.setCursor(Qt.CursorShape.SizeHorCursor)
        self.cut_line.sigDragged.connect(self._on_drag)
        self.cut_line.sigPositionChangeFinished.connect(self._on_release)
        for item in self._normal, self._flagged, self._fitted_file, self._selected, self.cut_line:
            self.plot.addItem(item, ignoreBounds=True)
        self.body.addWidget(self.picture)
        self._bins: ScoreBins | None = None
        self._drag = object()

    def redraw(self, result: Result, changes: Change) -> None:
        if self._bins is None or Change.THEME in changes:
            self._bins = ScoreBins.of(result)
            self._lay_out(result, self._bins)
        if changes & (Change.FLAGS | Change.THEME):
            self._draw_cut(result, self._bins)
        row = self.document.selection.current
        at = [] if row is None else [self._bins.position(result.scores[row])]
        height = _FLOOR / 2 * self._bins.tallest
        self._selected.setData(x=at, y=[height] * len(at), brush=colours().accent)

    def forget(self) -> None:
        self._bins = None

    def _lay_out(self, result: Result, bins: ScoreBins) -> None:
        self.plot.x_axis.set_scale(bins.scale)
        self._fitted_file.setVisible(bins.fitted_heights is not None)
        if bins.fitted_heights is not None:
            pen = line_pen(colours().text, 1.2)
            self._fitted_file.setData(bins.edges, bins.fitted_heights, stepMode="center", pen=pen)
        x_range = padded_range(np.append(bins.edges, bins.position(result.cut.score)), 0.04)
        self.plot.box.set_home(x_range, (_FLOOR * bins.tallest, 1.12 * bins.tallest))
        self.cut_line.setPen(line_pen(colours().flagged))
        self.cut_line.setHoverPen(line_pen(colours().flagged, 4))

    def _draw_cut(self, result: Result, bins: ScoreBins) -> None:
        left, change, right = bins.bars(result)
        normal = translucent(colours().normal, 0.6)
        self._normal.setOpts(x0=left, x1=change, height=bins.heights, brush=normal)
        self._flagged.setOpts(x0=change, x1=right, height=bins.heights, brush=colours().flagged)
        if not self.cut_line.moving:
            self.cut_line.setValue(bins.position(result.cut.score))
        keys = [Key(f"Flagged above {show_number(result.cut.score, 3)}", colours().flagged, "line")]
        if result.judged_by:
            keys.append(Key(f"{result.judged_by.source_name}, to scale", colours().text, "line"))
        self.picture.set_legend(keys)

    def _on_drag(self) -> None:
        if self._bins:
            score = float(self._bins.scale.value(np.array(self.cut_line.value())))
            self.document.set_threshold(Threshold(Rule.ABOVE, float(f"{score:.5g}")), self._drag)

    def _on_release(self) -> None:
        self._drag = object()  # The next drag is another step to undo.

    def _select_bar(self, position: QPointF) -> None:
        if (bins := self._bins) and (result := self.document.result):
            edge = int(np.searchsorted(bins.edges, self.plot.box.mapToView(position).x()))
            if 0 < edge < len(bins.edges):
                first, last = bins.rows_below[edge - 1 : edge + 1]
                if len(rows := result.ranking.order[::-1][first:last]):
                    self.document.select(rows)
