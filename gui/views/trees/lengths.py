"""The selected row's path lengths over all the trees, against a typical row's."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal

from engine.core.arrays import Floats
from engine.core.features import Field
from engine.pictures.scale import Scale
from engine.pictures.trees.shown_forest import ShownForest
from gui.plots.band import Key
from gui.plots.picture import Picture
from gui.plots.rows import Markers
from gui.state.document import Document
from gui.widgets.theme import colours, translucent

_MOST_BARS = 40


class PathLengths(Picture):
    tree_chosen = Signal(int)

    def __init__(self, document: Document) -> None:
        super().__init__(document, "Path lengths")
        self.setToolTip(
            "How many trees give each path length. Shorter is more unusual.\n"
            "Click a bar to see its trees in turn."
        )
        self.plot = self.add_plot()
        self.plot.x_axis.set_scale(Scale(whole=True))
        self.plot.y_axis.set_scale(Scale(Field("Trees"), whole=True))
        self.plot.box.setMouseEnabled(False, False)
        self.plot.box.clicked.connect(self._choose_tree)
        self.typical_bars, self.row_bars = (pg.BarGraphItem(x=[], width=1, height=[]) for _ in "ab")
        self._marker = Markers(symbol="t", size=9, pen=None)
        for item in self.typical_bars, self.row_bars, self._marker:
            self.plot.addItem(item, ignoreBounds=True)
        self._bars, self._step, self._tree = np.empty(0, int), 1, 0

    def show_lengths(self, subject: ShownForest, lengths: Floats | None, tree: int) -> None:
        """`lengths` is None when no row is selected."""
        typical, theme = subject.typical_lengths, colours()
        own = typical[:0] if lengths is None else lengths
        step = math.ceil(max(typical.max(), own.max(initial=0)) / _MOST_BARS)
        typical_bars, self._bars = (np.rint(each / step).astype(int) for each in (typical, own))
        self._step, self._tree = step, tree
        count = max(typical_bars.max(), self._bars.max(initial=0)) + 1
        heights = [np.bincount(bars, minlength=count) for bars in (self._bars, typical_bars)]
        x, tallest = step * np.arange(count), np.max(heights)
        for item, height, side, brush in (
            (self.row_bars, heights[0], -1, translucent(theme.accent, 1)),
            (self.typical_bars, heights[1], 1, translucent(theme.normal, 0.5)),
        ):
            centres = x + side * 0.21 * step
            item.setOpts(
                x=centres, width=0.4 * step, height=height, brush=brush, pen=pg.mkPen(None)
            )
        bar = self._bars[tree : tree + 1]
        above = heights[0][bar] + 0.16 * tallest
        self._marker.setData(x=x[bar] - 0.21 * step, y=above, brush=theme.text)
        first = 0.3 if step == 1 else -0.7  # No path is shorter than 1.
        self.plot.box.set_home((first * step, step * (count - 0.3)), (0, 1.3 * tallest))

        keys = [Key(f"Typical row, mean {typical.mean():.1f}", theme.faint)]
        if len(own):
            keys = [Key(f"Selected, mean {own.mean():.1f}", theme.accent), *keys]
            keys.append(Key("This tree", theme.text, "t"))
        self.set_legend(keys)

    def _choose_tree(self, position: QPointF) -> None:
        bar = round(self.plot.box.mapToView(position).x() / self._step)
        if len(trees := np.flatnonzero(self._bars == bar)):
            self.tree_chosen.emit(int(trees[trees.searchsorted(self._tree, "right") % len(trees)]))
