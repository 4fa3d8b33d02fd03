"""The chance of each number of splits as bars, with what grown forests counted over them."""

import numpy as np
import pyqtgraph as pg

from engine.core.arrays import Floats
from engine.core.features import Field
from engine.exact import Distribution
from engine.exact.comparison import Comparison
from engine.pictures.scale import Scale
from gui.plots.band import Key
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.widgets.theme import colours, translucent

_TAIL = 0.002
_FEWEST_BARS = 6
# Counted shares below this would only be a row of markers along the axis.
_LEAST_MARKED = 0.001


class SplitChart(Picture):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Splits needed")
        self.plot = self.add_plot()
        self.plot.x_axis.set_scale(
            Scale(Field(""), whole=True),
            "Random splits needed to isolate it (fewer is more unusual)",
        )
        self.plot.y_axis.set_scale(Scale(Field("Chance"), percent=True))
        self.plot.box.setMouseEnabled(y=False)
        self.bars = pg.BarGraphItem(x=[], width=0.76, height=[])
        self.typical = pg.PlotCurveItem()
        self.intervals = pg.ErrorBarItem(x=np.empty(0), y=np.empty(0))
        self.full = pg.ScatterPlotItem(symbol="o", size=7)
        self.limited = pg.ScatterPlotItem(symbol="t1", size=9)
        self._layers = self.typical, self.bars, self.intervals, self.full, self.limited
        for layer in self._layers:
            self.plot.addItem(layer, ignoreBounds=True)
        self.empty()

    def empty(self) -> None:
        self.set_title(self.name)
        self.set_legend([])
        self.set_caption("")
        self.plot.box.set_home((0.4, _FEWEST_BARS + 0.6), (0, 1))
        for layer in self._layers:
            layer.hide()

    def draw(self, found: Comparison, title: str, caption: str) -> None:
        self.empty()
        own, look = found.own.splits, colours()
        # Copies are never isolated, so their splits are no yardstick for a row that can be.
        typical = found.typical.splits if found.typical.copies == 1 == found.own.copies else None
        parts = [own, *([typical] if typical else [])]
        first = min(part.quantile(_TAIL) for part in parts)
        last = max(part.quantile(1 - _TAIL) for part in parts)
        first = min(first, 1) if first < last / 2 else first
        counts = np.arange(first, max(last, _FEWEST_BARS) + 1)

        chances = _at(own, counts)
        self.bars.setOpts(
            x=counts, height=chances, brush=translucent(look.accent, 0.6), pen=pg.mkPen(None)
        )
        self.bars.show()
        keys = [Key("Simulated, 95% intervals" if own.trees else "Exact", look.accent)]
        tops = [chances]
        if own.trees:
            tops.append(self._draw_intervals(own, counts))
        if found.full and found.limited:
            limit = found.own.height_limit
            tops.append(_mark(self.full, found.full.splits, counts, -0.17, look.text))
            within = counts[counts <= limit]
            tops.append(_mark(self.limited, found.limited.splits, within, 0.17, look.series[1]))
            keys.append(Key("Full trees", look.text, "o"))
            keys.append(Key(f"Trees up to depth {limit}", look.series[1], "t1"))
        if typical:
            tops.append(self._draw_typical(typical, counts))
            keys.insert(1, Key("Typical row", look.faint))
        tallest = np.concatenate(tops).max()
        self.plot.box.set_home((counts[0] - 0.6, counts[-1] + 0.6), (0, 1.1 * tallest))
        self.set_title(title)
        self.set_legend(keys)
        self.set_caption(caption)

    def _draw_intervals(self, splits: Distribution, counts: np.ndarray) -> Floats:
        chances = _at(splits, counts)
        seen = chances > 0
        low, high = np.array([splits.interval(chance) for chance in chances[seen]]).T
        pen = pg.mkPen(colours().text, width=1.2)
        self.intervals.setData(x=counts[seen], y=low, top=high - low, bottom=0 * low, pen=pen)
        self.intervals.show()
        return high

    def _draw_typical(self, splits: Distribution, counts: np.ndarray) -> Floats:
        chances, colour = _at(splits, counts), colours().faint
        self.typical.setData(
            np.append(counts, counts[-1] + 1) - 0.5,
            chances,
            stepMode="center",
            fillLevel=0,
            brush=translucent(colour, 0.25),
            pen=pg.mkPen(colour),
        )
        self.typical.show()
        return chances


def _at(splits: Distribution, counts: np.ndarray) -> Floats:
    return np.array([splits.at(count) for count in counts])


def _mark(
    markers: pg.ScatterPlotItem, splits: Distribution, counts: np.ndarray, shift: float, colour: str
) -> Floats:
    shares = _at(splits, counts)
    seen = shares >= _LEAST_MARKED
    outline = pg.mkPen(colours().surface, width=0.6)
    markers.setData(x=counts[seen] + shift, y=shares[seen], brush=colour, pen=outline)
    markers.show()
    return shares
