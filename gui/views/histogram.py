"""How the scores are spread, with the cut as a line to drag."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt

from engine.analysis import Result
from engine.arrays import Floats
from engine.data.features import Field
from engine.projections.scale import Scale, padded_range
from engine.thresholds import Rule, Threshold
from engine.wording import show_number
from gui.document import Change, Document
from gui.plots.band import Key
from gui.plots.picture import Picture
from gui.plots.rows import Markers
from gui.plots.pens import line_pen
from gui.theme import colours, translucent
from gui.views.base import View

_BINS = 44
_COUNT_SCALE = Scale(Field("Rows"), log_unit=1)  # So that a single far row still shows.


class ScoreHistogram(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.picture = Picture(document, "Scores")
        self.picture.setToolTip("Drag the line to move the cut. Click a bar to select its rows.")
        self.plot = self.picture.add_plot()
        self.plot.y_axis.set_scale(_COUNT_SCALE)
        self.plot.box.setMouseEnabled(y=False)
        self.plot.box.clicked.connect(self._select_bar)
        self._normal, self._flagged = (pg.BarGraphItem(x=[], width=1, height=[]) for _ in range(2))
        self._fitted_file = pg.PlotCurveItem()
        self._selected = Markers(symbol="t1", size=10, pen=None)
        self.cut_line = pg.InfiniteLine(movable=True)
        self.cut_line.addMarker("<|>", 0.93, 9)
        self.cut_line.setCursor(Qt.CursorShape.SizeHorCursor)
        self.cut_line.sigDragged.connect(self._on_drag)
        self.cut_line.sigPositionChangeFinished.connect(self._on_release)
        for item in self._normal, self._flagged, self._fitted_file, self._selected, self.cut_line:
            self.plot.addItem(item, ignoreBounds=True)
        self.body.addWidget(self.picture)
        self._scale = Scale()
        self._edges: Floats = np.zeros(0)
        self._drag = object()

    def redraw(self, result: Result, changes: Change) -> None:
        if changes & (Change.SCORES | Change.THEME):
            self._lay_out(result)
        if changes & (Change.FLAGS | Change.THEME):
            self._draw_bars(result)
        row = self.document.selection.current
        at = self._scale.position(result.scores[[] if row is None else [row]])
        self._selected.setData(x=at, y=np.full(len(at), self._floor / 2), brush=colours().accent)

    def _lay_out(self, result: Result) -> None:
        ascending = result.ranking.ascending
        other = result.judged_by.score_sample if result.judged_by else ascending[:0]
        sketch = np.concatenate([ascending[:: len(ascending) // 2_000 + 1], ascending[-1:], other])
        self._scale = Scale(Field("Score"), Scale.of(Field("Score"), sketch, log=None).log_unit)
        self.plot.x_axis.set_scale(self._scale)
        positions = self._scale.position(sketch)
        self._edges = np.linspace(*padded_range(positions, 0.005), _BINS + 1)

        # The fitted file's counts are scaled to this file's size, so that the shapes compare.
        other_counts = np.diff(self._below(other)) * len(ascending) / max(len(other), 1)
        outline = _COUNT_SCALE.position(other_counts)
        pen = line_pen(colours().text, 1.2)
        self._fitted_file.setData(self._edges, outline, stepMode="center", pen=pen)
        self._fitted_file.setVisible(bool(len(other)))

        tallest = max(np.arcsinh(np.diff(self._below(ascending)).max()), outline.max())
        self._floor = -0.06 * tallest
        cut = self._scale.position(np.array([result.cut.score]))
        x_range = padded_range(np.append(self._edges, cut), 0.04)
        self.plot.box.set_home(x_range, (self._floor, 1.12 * tallest))
        self.cut_line.setPen(line_pen(colours().flagged))
        self.cut_line.setHoverPen(line_pen(colours().flagged, 4))

    def _below(self, ascending: Floats) -> np.ndarray:
        """How many of these scores lie below each edge."""
        counts = np.searchsorted(ascending, self._scale.value(self._edges))
        counts[[0, -1]] = 0, len(ascending)
        return counts

    def _draw_bars(self, result: Result) -> None:
        below = self._below(result.ranking.ascending)
        normal_count = len(result.scores) - result.cut.flagged_count
        heights = _COUNT_SCALE.position(np.diff(below))
        width = self._edges[1] - self._edges[0]
        left, right = self._edges[:-1] + 0.06 * width, self._edges[1:] - 0.06 * width
        cut = float(self._scale.position(np.array(result.cut.score)))
        # A bar that holds both kinds of row changes colour at the cut.
        change = np.clip(cut, left, right)
        change = np.where(below[1:] <= normal_count, right, change)
        change = np.where(below[:-1] >= normal_count, left, change)
        for bars, start, end, colour in (
            (self._normal, left, change, translucent(colours().normal, 0.6)),
            (self._flagged, change, right, colours().flagged),
        ):
            bars.setOpts(
                x=None,
                width=None,
                x0=start,
                x1=end,
                height=heights,
                brush=colour,
                pen=pg.mkPen(None),
            )
        if not self.cut_line.moving:
            self.cut_line.setValue(cut)
        keys = [Key(f"Cut at {show_number(result.cut.score, 3)}", colours().flagged, "line")]
        if result.judged_by:
            keys.append(Key(f"{result.judged_by.source_name}, to scale", colours().text, "line"))
        self.picture.set_legend(keys)

    def _on_drag(self) -> None:
        score = float(self._scale.value(np.array(self.cut_line.value())))
        self.document.set_threshold(Threshold(Rule.ABOVE, float(f"{score:.5g}")), self._drag)

    def _on_release(self) -> None:
        self._drag = object()  # The next drag is another step to undo.

    def _select_bar(self, position: QPointF) -> None:
        bar = np.searchsorted(self._edges, self.plot.box.mapToView(position).x()) - 1
        if (result := self.document.result) and 0 <= bar < _BINS:
            below = self._below(result.ranking.ascending)
            if len(rows := result.ranking.order[::-1][below[bar] : below[bar + 1]]):
                self.document.select(rows)
