"""One column's name and histograms, on the diagonal of the matrix."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from engine.analysis.result import Result
from engine.core.arrays import Floats, Integers
from engine.pictures.plane import Dimension
from gui.plots.band import small_font
from gui.plots.overlay import Overlay
from gui.plots.plot import PlotBox
from gui.widgets.theme import colours, translucent

_BINS = 28
_MOST_LEVEL_BINS = 120


@dataclass(frozen=True, eq=False)
class Binned:
    """A column's rows in bins, in rank order so that the flagged ones are a slice."""

    dimension: Dimension
    edges: Floats
    bins: Integers  # A blank is in the bin after the last.
    counts: Integers

    @classmethod
    def of(cls, result: Result, dimension: Dimension) -> "Binned":
        (low, high), scale, count = dimension.home, dimension.scale, _BINS
        seen = dimension.seen[(dimension.seen > low) & (dimension.seen < high)]
        grain = np.diff(seen).min() if len(seen) > 2 else 0
        if scale.field.levels:
            low, high = -0.5, len(scale.field.levels) - 0.5
            count = min(len(scale.field.levels), _MOST_LEVEL_BINS)
        elif not scale.log_unit and grain > (high - low) / (10 * _BINS):
            # Bins that hold unequal numbers of rounded values would look ragged.
            width = grain * np.ceil((high - low) / _BINS / grain)
            low += (seen[0] - grain / 2 - low) % grain - grain
            count = int(np.ceil((high - low) / width))
            high = low + count * width
        places = (dimension.positions - low) * (count / ((high - low) or 1))
        bins = np.nan_to_num(np.clip(places, 0, count - 1), nan=count).astype(np.uint8)
        counts = np.bincount(bins, minlength=count + 1)
        return cls(dimension, np.linspace(low, high, count + 1), bins[result.ranking.order], counts)

    def rows_at(self, result: Result, position: float) -> Integers:
        place = np.searchsorted(self.edges, position) - 1
        return result.ranking.order[(self.bins == place) & (place < len(self.edges) - 1)]


class Diagonal(Overlay):
    """It follows its box's range across, and fills that box's height."""

    def __init__(self, box: PlotBox) -> None:
        super().__init__(box)
        self.binned: Binned | None = None
        self._flagged: Integers = np.empty(0, np.intp)

    def show_counts(self, binned: Binned | None, flagged_count: int = 0) -> None:
        self.binned = binned
        if binned:
            self._flagged = np.bincount(binned.bins[:flagged_count], minlength=len(binned.counts))
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self.binned is None:
            return
        area = self.box.rect()
        painter.setFont(small_font(bold=True))
        room = max(area.height() - painter.fontMetrics().height() - 5, 4)
        edges, _ = self.pixels(self.binned.edges, self.binned.edges)
        painter.setPen(Qt.PenStyle.NoPen)
        for counts, colour, tallest, inset in (
            (self.binned.counts - self._flagged, translucent(colours().normal, 0.45), room, 0.06),
            (self._flagged, translucent(colours().flagged, 0.85), 0.6 * room, 0.22),
        ):
            heights = np.maximum(counts[:-1] * tallest / max(counts[:-1].max(), 1), 1)
            bars = zip(edges, np.diff(edges), heights, counts, strict=False)
            painter.setBrush(colour)
            painter.drawRects(
                [
                    QRectF(left + inset * width, area.bottom(), (1 - 2 * inset) * width, -height)
                    for left, width, height, count in bars
                    if count
                ]
            )
        scale, metrics = self.binned.dimension.scale, painter.fontMetrics()
        name = metrics.elidedText(scale.title, Qt.TextElideMode.ElideMiddle, int(area.width()) - 8)
        painter.setPen(QColor(colours().text))
        painter.drawText(QPointF(5, metrics.ascent() + 2), name)
