"""The table's rows as points in a plot, linked to the flags and the selection."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QPointF, Qt, QTimer, Slot
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPolygonF

from engine.analysis.result import Result
from engine.core.arrays import Flags, Floats, Integers
from engine.core.wording import shortened, show_number
from engine.pictures.raster import Raster, rasterise
from engine.pictures.scale import padded_range
from engine.review import Verdict
from gui.plots.band import Key
from gui.plots.layer import Mark, RowLayer
from gui.plots.picture import Picture
from gui.plots.plot import Plot
from gui.state.document import Change
from gui.widgets.theme import colours

_REACH_PIXELS = 9
_MOST_RINGS_TRIED = 100_000
_RASTERISED_AT_ONCE = 20_000
_LIVE_MILLISECONDS, _PAUSE_MILLISECONDS = 100, 120
_TOOLTIP_COLUMNS = 8
_GROUPS = (
    *("dots", "known", "aside", "noted", "flagged", Verdict.DISMISSED, Verdict.CONFIRMED),
    *("selected", "halo", "current"),
)


def row_legend(known: bool = False) -> list[Key]:
    keys = [Key("Normal", colours().normal, "o"), Key("Flagged", colours().flagged, "d")]
    keys += [Key("Known outlier", colours().known, "ring")] if known else []
    return [*keys, Key("Selected", colours().accent, "ring")]


def describe_row(result: Result, row: int, first: tuple[str, ...] = ()) -> str:
    """A row's place, score and first few cells, as plain text."""
    table, at = result.table, np.array([row])
    state = ", flagged" if result.scores[row] > result.cut.score else ""
    lines = [
        table.places.title(row) + state,
        f"Rank {result.ranking.ranks[row]:,}, score {show_number(result.scores[row], 3)}",
    ]
    names = [name for name in dict.fromkeys([*first, *table.names]) if name in result.roles]
    for name in names[:_TOOLTIP_COLUMNS]:
        lines.append(f"{shortened(name, 24)}: {shortened(table.column(name).cells(at)[0], 32)}")
    return "\n".join(lines)


class Markers(pg.ScatterPlotItem):
    """Points that leave clicks to the plot beneath them."""

    def mouseClickEvent(self, event: Any) -> None:
        event.ignore()


class RowScatter(QObject):
    """Dots where few rows are in view and density where many are, with markers on flagged rows.

    It follows the flags, the selection and the theme by itself, and handles click, lasso and hover.
    New scores empty it, until `set_points` is called again.
    """

    def __init__(
        self,
        picture: Picture,
        plot: Plot,
        marker_size: float = 9,
        is_live: bool = True,
        draws_rows: bool = True,
    ) -> None:
        """Unless it `is_live`, density is worked out again only once a pan or zoom has paused.

        Unless it `draws_rows`, as over a line, it only marks some.
        """
        super().__init__(picture)
        self._document, self._plot, self._size = picture.document, plot, marker_size
        self._is_live, self._draws_rows = is_live, draws_rows
        self.layer = RowLayer(plot.box, _GROUPS)
        self._picture = picture
        self._settle = QTimer(
            self, singleShot=True, interval=_LIVE_MILLISECONDS if is_live else _PAUSE_MILLISECONDS
        )
        self._settle.timeout.connect(self._rasterise)
        self.clear()
        plot.box.takes_lasso = True
        plot.box.sigRangeChanged.connect(self._on_moved)
        plot.box.sigResized.connect(self._on_resized)
        plot.box.clicked.connect(self._on_click)
        plot.box.lassoed.connect(self._on_lasso)
        plot.box.hovered.connect(self._on_hover)
        picture.followed.connect(self._follow)
        self._document.changed.connect(self._forget_old_scores)

    def clear(self) -> None:
        self._document.jobs.drop(id(self))
        self._scores: Floats | None = None
        self._x: Floats = np.empty(0)
        self._y: Floats = np.empty(0)
        self._rows: Integers | None = None
        self._ranks: Integers = np.empty(0, np.intp)
        self._known_points: Integers = np.empty(0, np.intp)
        self._aside: Flags | None = None
        self._noted: Flags | None = None
        self._raster: Raster | None = None
        self._flagged_count = -1
        self._settle.stop()
        self.layer.clear()

    def set_points(
        self,
        x: Floats,
        y: Floats,
        rows: Integers | None = None,
        known: Flags | None = None,
        go_home: bool = True,
        aside: Flags | None = None,
        noted: Flags | None = None,
    ) -> None:
        """Positions of all the result's rows, or of `rows` alone. The masks are for each point.

        Flags that are `aside` from what the picture shows are hollow. The `noted` get a mark.
        """
        result = self._document.result
        assert result is not None
        self.clear()
        self._scores, self._x, self._y, self._rows = result.scores, x, y, rows
        self._ranks = result.ranking.ranks if rows is None else result.ranking.ranks[rows]
        self._known_points = np.flatnonzero(known if known is not None else [])
        self._aside, self._noted = aside, noted
        if go_home:
            self._plot.box.set_home(padded_range(x), padded_range(y))
        self._rasterise()

    def row_at(self, position: QPointF) -> int | None:
        """The row nearest to a position in the plot's pixels, if one is within reach."""
        if self._raster is None or not len(points := self._raster.pickable) or not self._result():
            return None
        frame, at = self._plot.box.frame(), self._plot.box.mapToView(position)
        distances = np.hypot(
            (self._x[points] - at.x()) * (frame.width / (frame.right - frame.left)),
            (self._y[points] - at.y()) * (frame.height / (frame.top - frame.bottom)),
        )
        # A flagged row's marker is larger, and lies on top.
        distances[: self._flagged_among(points)] -= self._size / 3
        nearest = distances.argmin()
        return int(self._rows_of(points[nearest])) if distances[nearest] <= _REACH_PIXELS else None

    def _result(self) -> Result | None:
        result = self._document.result
        return result if result and result.scores is self._scores else None

    def _rows_of(self, points: Integers) -> Integers:
        return points if self._rows is None else self._rows[points]

    def _points_of(self, rows: Integers) -> Integers:
        return rows if self._rows is None else np.flatnonzero(np.isin(self._rows, rows))

    def _flagged_among(self, points_by_rank: Integers) -> int:
        result = self._result()
        count = result.cut.flagged_count if result else 0
        return int(np.searchsorted(self._ranks[points_by_rank], count, "right"))

    @Slot(object)
    def _forget_old_scores(self, changes: Change) -> None:
        if Change.SCORES in changes and self._result() is None:
            self.clear()

    @Slot(object)
    def _follow(self, changes: Change) -> None:
        if Change.THEME in changes and self._raster:
            self._draw(self._raster)
        else:
            if Change.FLAGS in changes:
                self._draw_flags()
            if Change.REVIEW in changes:
                self._draw_verdicts()
            if Change.SELECTION in changes:
                self._draw_selection()

    def _on_moved(self) -> None:
        is_partial = self._raster is None or len(self._x) > self._raster.frame.most_dots
        if len(self._x) and is_partial and not (self._is_live and self._settle.isActive()):
            self._settle.start()

    def _on_resized(self) -> None:
        if len(self._x) > _RASTERISED_AT_ONCE:
            self._settle.start()
        elif len(self._x):
            self._rasterise()

    def _rasterise(self) -> None:
        x, y, ranks, frame = self._x, self._y, self._ranks, self._plot.box.frame()
        self._settle.stop()
        if len(x) <= frame.most_dots:  # All are drawn, so a pan or zoom needs no more work.
            drawn = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
            drawn = drawn[np.argsort(ranks[drawn])]
            self._draw(Raster(frame, drawn, drawn, None))
        elif len(x) <= _RASTERISED_AT_ONCE:
            self._draw(rasterise(x, y, ranks, frame))
        else:
            self._document.jobs.start(
                id(self), lambda progress: rasterise(x, y, ranks, frame, progress), self._draw
            )

    def _draw(self, raster: Raster) -> None:
        self._raster, frame, self._flagged_count = raster, raster.frame, -1
        self.layer.shade(raster.shade if self._draws_rows else None, frame, colours().normal)
        dots = raster.pickable if raster.shade is None and self._draws_rows else raster.pickable[:0]
        # Dots shrink and fade as each has less room, so that the thick of a cloud still shows.
        room = np.sqrt(frame.width * frame.height / max(len(dots), 1))
        size = round(np.interp(room, [3, 7, 20, 60], [2.4, 3.4, 5, 6.5]) * 2) / 2
        opacity = round(float(np.interp(room, [3, 7, 20], [0.45, 0.55, 0.8])), 1)
        self._place("dots", dots, Mark("dot", size, colours().normal, opacity))
        # Many rings shrink and thin, so that they do not hide the rows.
        is_crowded = len(self._known_points) * self._size**2 > 0.1 * frame.width * frame.height
        ring = (0.6, 0.7) if is_crowded else (1.3, 1.2)
        self._ring("known", self._known_points, colours().known, *ring)
        self._draw_flags()
        self._draw_selection()

    def _draw_flags(self) -> None:
        if self._raster is None:
            return
        count = self._flagged_among(self._raster.markable)
        if count != self._flagged_count:
            self._flagged_count = count
            # Many markers shrink, so that they do not hide the rest.
            frame = self._raster.frame
            cover = count * self._size**2 / (frame.width * frame.height)
            size = round(self._size * np.interp(cover, [0.04, 0.25], [1.2, 0.75]))
            mark = Mark("diamond", size, colours().flagged, 1, 0.6, colours().surface)
            flagged, others = np.split(self._raster.markable, [count])
            is_aside = np.zeros(count, bool) if self._aside is None else self._aside[flagged]
            self._place("flagged", flagged[~is_aside][::-1], mark)
            hollow = Mark("diamond", size - 2, colours().flagged, 0, 1)
            self._place("aside", flagged[is_aside], hollow)
            if self._noted is not None:
                noted = others[self._noted[others]]
                self._place("noted", noted, replace(mark, colour=colours().noted))
            self._draw_verdicts()

    def _draw_verdicts(self) -> None:
        """They cover the flags. A shape as well as a colour tells the two apart."""
        if self._raster is None or self._result() is None:
            return
        theme, review = colours(), self._document.review
        keys = [Key("Flagged for something else", theme.flagged, "open")]
        keys *= self.layer.groups["aside"] is not None
        for verdict, shape, symbol, colour in (
            (Verdict.CONFIRMED, "square", "s", theme.problem),
            (Verdict.DISMISSED, "dot", "o", theme.good),
        ):
            points = self._points_of(review.rows_judged(verdict))
            size = self._size * (1 if shape == "square" else 1.25)
            self._place(verdict, points, Mark(shape, size, colour, 1, 0.6, theme.surface))
            keys += [Key(verdict.label, colour, symbol)] * bool(len(points))
        self._picture.set_row_keys(keys)

    def _draw_selection(self) -> None:
        if self._result() is None:
            return
        selection = self._document.selection
        current = np.array([] if selection.current is None else [selection.current], np.intp)
        others = self._points_of(selection.rows) if len(selection) > 1 else current[:0]
        self._ring("selected", others, colours().accent, 0.85)
        self._ring("halo", self._points_of(current), colours().surface, 1.8, width=4)
        self._ring("current", self._points_of(current), colours().accent, 1.8, width=2)

    def _ring(
        self, group: str, points: Integers, colour: str, size: float, width: float = 1.2
    ) -> None:
        frame = self._plot.box.frame()
        if len(points) > frame.most_dots:  # One for each patch that holds any.
            points = points[:: len(points) // _MOST_RINGS_TRIED + 1]
            patches = int(frame.width / self._size) + 1, int(frame.height / self._size) + 1
            visible, cells = frame.cells(self._x[points], self._y[points], *patches)
            chosen = np.full(patches[0] * patches[1], -1)
            chosen[cells] = points[visible]
            points = chosen[chosen >= 0]
        self._place(group, points, Mark("ring", self._size * size, colour, line_width=width))

    def _place(self, group: str, points: Integers, mark: Mark) -> None:
        self.layer.place(group, mark, self._x[points], self._y[points])

    def _on_click(self, position: QPointF, is_adding: bool) -> None:
        row = self.row_at(position)
        if row is not None:
            self._document.select(self._document.selection.toggled(row) if is_adding else [row])

    def _on_lasso(self, outline: QPolygonF, is_adding: bool) -> None:
        if not (result := self._result()):
            return
        frame = self._plot.box.frame()
        inside = _fill_outline(outline, int(frame.width), int(frame.height))
        inside = inside if self._plot.box.yInverted() else inside[::-1]
        visible, cells = frame.cells(self._x, self._y, inside.shape[1], inside.shape[0])
        rows = self._rows_of(visible[inside.ravel()[cells]])
        selection = self._document.selection
        self._document.select(selection.joined(rows, len(result.scores)) if is_adding else rows)

    def _on_hover(self, position: QPointF | None) -> None:
        row, result = None if position is None else self.row_at(position), self._result()
        if row is None or result is None:
            self._plot.box.show_tip("")
            return
        axes = self._plot.x_axis, self._plot.y_axis
        text = describe_row(result, row, tuple(axis.column_scale.field.name for axis in axes))
        self._plot.box.show_tip(text)


def _fill_outline(outline: QPolygonF, width: int, height: int) -> Flags:
    image = QImage(width, height, QImage.Format.Format_Grayscale8)
    image.fill(0)
    path = QPainterPath()
    path.addPolygon(outline)
    path.setFillRule(Qt.FillRule.WindingFill)
    with QPainter(image) as painter:
        painter.fillPath(path, Qt.GlobalColor.white)
    return np.frombuffer(image.constBits(), np.uint8).reshape(height, -1)[:, :width] > 0
