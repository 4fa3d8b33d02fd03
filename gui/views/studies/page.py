"""What the studies' pages share."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QWidget

from engine.analysis.result import Result
from engine.core.arrays import Floats, Integers
from engine.core.features import Field
from engine.core.progress import Progress
from engine.pictures.scale import Scale
from gui.plots.band import Key
from gui.plots.pens import line_pen, sharpness
from gui.plots.plot import Plot
from gui.state.document import Document
from gui.widgets.theme import colours, translucent

TREES_AXIS = Scale(Field("Trees"), log_unit=0.1)
DEPTH_AXIS = Scale(Field("Tree depth (height limit)"), whole=True)
_REACH = 12  # Pixels from a line within which a click selects its row.


class StudyPage(QWidget):
    option_changed = Signal()

    title: ClassVar[str]
    question: ClassVar[str]  # What the study answers. Shown until it has been run.
    background: ClassVar[str]  # What one must know to follow it, and what a run does.
    is_of_one_row: ClassVar[bool] = False

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.study: Any = None
        self.sentence = ""  # What it found. `draw` or `follow` sets it.
        self.option: tuple[str, QWidget] | None = None  # A named control over what is drawn.

    def work(self, result: Result) -> Callable[[Progress], object]:
        """The calculation, for another thread. What it returns becomes `study`."""
        raise NotImplementedError

    def draw(self, result: Result) -> None:
        raise NotImplementedError

    def chosen_row(self, result: Result) -> int:
        """The selected row, or else the most unusual."""
        current = self.document.selection.current
        return int(result.ranking.order[0]) if current is None else current

    def follow(self, result: Result) -> None:
        """Catch up with the flags and the selection."""

    def forget(self) -> None:
        self.study = None

    def is_current(self, result: Result) -> bool:
        """Whether there is a study that still holds, given the same scores."""
        return self.study is not None


def draw_lines(item: pg.PlotCurveItem, x: Floats, lines: Floats, pen: object) -> None:
    """Many (lines, points) as one item."""
    joined = np.tile(np.arange(len(x)) < len(x) - 1, len(lines))
    item.setData(np.tile(x, len(lines)), lines.ravel(), connect=joined, pen=pen)


def line_keys() -> list[Key]:
    theme = colours()
    named = ("Normal", theme.normal), ("Flagged", theme.flagged), ("Selected", theme.accent)
    return [Key(name, colour, "line") for name, colour in named]


class RowLines:
    """One line for each of some rows, coloured by its flag. A click selects the nearest."""

    def __init__(self, document: Document, plot: Plot) -> None:
        self._document, self._plot = document, plot
        self._normal, self._flagged, self.selected = (pg.PlotCurveItem() for _ in range(3))
        for item in self._normal, self._flagged, self.selected:
            plot.addItem(item, ignoreBounds=True)
        plot.box.clicked.connect(self._select_near)
        self.set_lines(np.empty(0, np.intp), np.zeros(1), np.empty((0, 1)))

    def set_lines(self, rows: Integers, x: Floats, lines: Floats) -> None:
        self.rows, self._x, self._lines = rows, x, lines

    def colour(self, result: Result) -> None:
        theme, flagged = colours(), result.scores[self.rows] > result.cut.score
        # Only one-pixel lines draw fast, so on a sharper screen they are darker and not wider.
        opacity = min(float(np.clip(12 / max(len(self.rows), 1), 0.18, 0.6)) * sharpness(), 0.8)
        for item, chosen, pen in (
            (self._normal, ~flagged, pg.mkPen(translucent(theme.normal, opacity))),
            (self._flagged, flagged, pg.mkPen(translucent(theme.flagged, opacity + 0.2))),
            (
                self.selected,
                self.rows == self._document.selection.current,
                line_pen(theme.accent),
            ),
        ):
            draw_lines(item, self._x, self._lines[chosen], pen)

    def _select_near(self, position: QPointF) -> None:
        at = self._plot.box.mapToView(position)
        pixels = np.abs([np.interp(at.x(), self._x, line) - at.y() for line in self._lines])
        pixels /= self._plot.box.viewPixelSize()[1]
        if len(pixels) and pixels.min() < _REACH:
            self._document.select([self.rows[pixels.argmin()]])
