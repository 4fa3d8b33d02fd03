"""The contour map's controls, and the order in which its parts are worked out."""

import time

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QCheckBox

from engine.analysis.result import Result
from engine.core.arrays import Floats
from engine.core.features import Role
from engine.core.progress import Progress
from engine.core.wording import counted
from engine.pictures.plane import Sheet, Surface, Through, columns_for_row, first_columns
from engine.pictures.relief import Relief, score_curve, survey
from engine.pictures.scale import padded_range
from gui.plots.band import Key
from gui.plots.pens import line_pen
from gui.plots.picture import Picture
from gui.plots.rows import RowScatter, row_legend
from gui.state.document import Change, Document
from gui.views.base import View
from gui.views.contours.layers import ColourBar, ContourLayer
from gui.widgets.controls import Chooser, tooltip
from gui.widgets.theme import colours

_SETTLE_MILLISECONDS = 55
_ROUGH_POINTS, _FINE_POINTS = 600, 24_000
_BRISK_SECONDS, _MOST_SECONDS = 0.25, 2.0
_THROUGH_TIP = (
    "A map has two axes, so the other columns are held at the selected row's values or at their "
    "medians. Or they are left out, and the same method is fitted on just these two."
)


class ContourMap(View):
    def __init__(self, document: Document, follows_finding: bool = False) -> None:
        """If it `follows_finding`, it marks the chosen one's rows, flagged or not."""
        super().__init__(document)
        self._follows_finding = follows_finding
        self._drawn: tuple[object, ...] = ()
        self.x_column = Chooser(lambda _: self._on_column(0), characters=10)
        self.y_column = Chooser(lambda _: self._on_column(1), characters=10)
        self.x_log, self.y_log = QCheckBox("Log"), QCheckBox("Log")
        self.through = Chooser(self._on_through, {t: t.value for t in Through}, _THROUGH_TIP)
        for side, box in enumerate((self.x_log, self.y_log)):
            box.setToolTip(tooltip("A logarithmic axis. Zero and negative values still fit."))
            box.clicked.connect(lambda is_on, side=side: self._on_log(side, is_on))
        self.controls.add("Across", self.x_column, self.x_log)
        self._y_controls = self.controls.add("Up", self.y_column, self.y_log)
        self._through_controls = self.controls.add("Other columns", self.through)

        self.picture = Picture(document, "Score contours")
        self.plot = self.picture.add_plot()
        self.layer, self.curve = ContourLayer(), pg.PlotCurveItem()
        self._level_cut = pg.InfiniteLine(angle=0)
        for item in self.layer, self.curve, self._level_cut:
            self.plot.addItem(item, ignoreBounds=True)
        self._bar = ColourBar(self.plot, self.layer)
        self.picture.grid.addItem(self._bar, 0, 1)
        self.scatter = RowScatter(self.picture, self.plot)
        self.body.addWidget(self.picture)

        self.sheet: Sheet | None = None
        self.surface: Surface | None = None
        self._forget_choices()
        self._seconds_per_point: float | None = None
        self._picked_here: object = None
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._survey)
        self.plot.box.sigRangeChanged.connect(lambda: self._settle.start())
        self.plot.box.sigResized.connect(lambda: self._settle.start())
        self.plot.box.clicked.connect(self._on_pick)
        self.plot.box.lassoed.connect(self._on_pick)

    def redraw(self, result: Result, changes: Change) -> None:
        if Change.TABLE in changes:
            self._forget_choices()
        is_waiting = Change.SELECTION in changes and self.sheet is None
        if changes & (Change.SCORES | Change.LABELS) or is_waiting:
            self._lay_out()
        elif Change.SELECTION in changes:
            self._follow_selection(result)
        if Change.FILTER in changes:
            self._place_rows()
        if changes & (Change.FLAGS | Change.THEME):
            self._draw(self.layer.relief)

    def forget(self) -> None:
        self.sheet = self.surface = self._picked_here = None
        self.layer.show_relief(None)
        self.curve.clear()

    def _forget_choices(self) -> None:
        self._chosen_names: list[str] = []
        self._chosen_through: Through | None = None
        self._logs: dict[str, bool] = {}

    def _on_column(self, side: int) -> None:
        names = [self.x_column.value, self.y_column.value]
        if names[0] == names[1] and self.sheet:  # The two change places.
            names[1 - side] = self.sheet.dimensions[side].scale.field.name
        self._chosen_names = names
        self._lay_out()

    def _on_log(self, side: int, is_on: bool) -> None:
        self._logs[(self.x_column, self.y_column)[side].value] = is_on
        self._on_column(side)

    def _on_through(self, through: Through) -> None:
        self._chosen_through = through
        self._find_surface()

    def _on_pick(self, _: QPointF, __: bool) -> None:
        self._picked_here = self.document.selection

    def _follow_selection(self, result: Result) -> None:
        """Until the user takes over the axes, they turn to show why a flagged row is flagged."""
        if self._chosen_through in (None, Through.ROW):
            self._find_surface()
        selection = self.document.selection
        is_free = self.plot.box.is_home and not self._chosen_names
        row, columns = selection.current, self.sheet.columns if self.sheet else []
        if not is_free or selection is self._picked_here or len(selection) != 1 or row is None:
            self.drop("turn")
        elif len(result.features.fields) > 2 and (result.flags[row] or self._follows_finding):
            self.start(
                "turn",
                lambda _: columns_for_row(result, row, columns),
                lambda turned: None if turned == columns else self._lay_out(turned),
            )

    def _lay_out(self, columns: list[int] | None = None) -> None:
        if (result := self.document.result) is None:
            return
        names, logs = result.features.names, dict(self._logs)
        if self._chosen_names and set(self._chosen_names) <= set(names):
            columns = [names.index(name) for name in dict.fromkeys(self._chosen_names)]
        if columns and len(columns) < min(len(names), 2):
            columns = None

        row = self.document.selection.current if self._follows_finding else None

        def work(progress: Progress) -> Sheet:
            axes = columns or first_columns(result, progress)
            if not columns and row is not None and len(names) > 2:
                axes = columns_for_row(result, row, axes)
            return Sheet.of(result, axes, logs)

        for name in "turn", "surface", "survey":
            self.drop(name)
        self.start("sheet", work, self._show_sheet)

    def _show_sheet(self, sheet: Sheet) -> None:
        assert self.document.result
        names, is_map = self.document.result.features.names, len(sheet.dimensions) == 2
        self.sheet, self.surface = sheet, None
        controls = (self.x_column, self.x_log), (self.y_column, self.y_log)
        for (chooser, log), dimension in zip(controls, sheet.dimensions, strict=False):
            chooser.set_choices({name: name for name in names})
            chooser.set_value(dimension.scale.field.name)
            log.setChecked(dimension.scale.log_unit is not None)
            log.setEnabled(dimension.scale.field.role is Role.NUMBER)
        self._y_controls.setVisible(is_map)
        self._through_controls.setVisible(len(names) > 2)
        self._bar.setVisible(is_map)
        self._level_cut.setVisible(not is_map)
        self.picture.set_title("Score contours" if is_map else "Score curve")
        self.layer.show_relief(None)
        self.curve.clear()

        across = sheet.dimensions[0]
        self.plot.x_axis.set_scale(across.scale)
        self.plot.y_axis.set_scale(sheet.dimensions[1].scale if is_map else sheet.score_scale)
        if is_map:
            up = sheet.dimensions[1].home
        else:
            cut = sheet.score_scale.position(np.array(self.document.result.cut.score))
            up = padded_range(np.append(sheet.up, cut), 0.08)
        self.plot.box.set_home(across.home, up)
        self._drawn = ()
        self._place_rows()
        self._find_surface()

    def _place_rows(self) -> None:
        """Over one group's map go only that group's rows."""
        result, sheet, surface = self.document.result, self.sheet, self.surface
        if result is None or sheet is None:
            return
        finding = self.document.finding if self._follows_finding else None
        groups = surface.plane.anchor.groups if surface else None
        if (drawn := (finding, str(groups))) == self._drawn:
            return
        self._drawn, rows = drawn, surface.rows(result) if surface else None
        own, noted = slice(None) if rows is None else rows, np.zeros(len(result.scores), bool)
        if finding:
            noted[finding.rows] = True
        self.scatter.set_points(
            sheet.dimensions[0].positions[own],
            sheet.up[own],
            rows,
            None if sheet.known is None else sheet.known[own],
            go_home=False,
            aside=sheet.is_aside[own],
            noted=noted[own] if finding else None,
        )

    def _find_surface(self) -> None:
        result, selection, through = (
            self.document.result,
            self.document.selection,
            self._chosen_through,
        )
        if result is None or self.sheet is None:
            return
        axes, row = self.sheet.columns, selection.current
        if (
            self.surface
            and len(axes) == len(result.features.fields)
            and not result.features.group_field
        ):
            return  # There is nothing to hold, so every slice is the same.
        known = self.surface

        def work(progress: Progress) -> Surface:
            if through is None:
                return Surface.clearest(result, axes, row, progress, known)
            return Surface.of(result, axes, through, row, progress)

        title = "Fitting two columns" if through is Through.PAIR else ""
        self.start("surface", work, self._show_surface, title=title, failed=self._on_failed)

    def _show_surface(self, surface: Surface) -> None:
        if self.surface is None or surface.plane.fitted is not self.surface.plane.fitted:
            self._seconds_per_point = None
            self.layer.show_relief(None)  # Another model's scores are on another scale.
        self.surface = surface
        self.through.set_value(surface.through)
        self._place_rows()
        self._draw(self.layer.relief)
        self._survey()

    def _on_failed(self, error: Exception) -> None:
        self.surface = None
        self.layer.show_relief(None)
        self.picture.set_caption(str(error))

    def _survey(self, is_second_pass: bool = False) -> None:
        """Score the visible range. A slow method gets a rough map first, and a finer one after."""
        result, sheet, surface = self.document.result, self.sheet, self.surface
        self._settle.stop()
        if result is None or sheet is None or surface is None:
            return
        frame, cut, sharpness = self.plot.box.frame(), surface.cut(result), self.devicePixelRatioF()
        if len(sheet.dimensions) == 1:
            self.start(
                "survey", lambda p: score_curve(surface.plane, sheet, frame, p), self._draw_curve
            )
            return
        pace = self._seconds_per_point
        is_rough = not is_second_pass and (pace is None or pace * _FINE_POINTS > _BRISK_SECONDS)
        points = _ROUGH_POINTS
        if pace and not is_rough:
            points = int(min(max(_MOST_SECONDS / pace, _ROUGH_POINTS), _FINE_POINTS))

        def work(progress: Progress) -> tuple[Relief, float]:
            start = time.perf_counter()
            relief = survey(
                surface.plane, sheet.dimensions, frame, cut, points, progress, sharpness
            )
            return relief, (time.perf_counter() - start) / points

        def done(outcome: tuple[Relief, float]) -> None:
            relief, self._seconds_per_point = outcome
            self._draw(relief)
            if is_rough:
                self._survey(is_second_pass=True)

        self.start("survey", work, done, failed=self._on_failed)

    def _draw_curve(self, curve: tuple[Floats, Floats]) -> None:
        self.curve.setData(*curve)

    def _draw(self, relief: Relief | None) -> None:
        result, sheet, surface = self.document.result, self.sheet, self.surface
        if result is None or sheet is None or surface is None:
            return
        cut = surface.cut(result)
        self.layer.show_relief(relief, cut)
        self._bar.refit()
        self.curve.setPen(line_pen(colours().faint, 1.2))
        self._level_cut.setPen(line_pen(colours().flagged))
        self._level_cut.setValue(float(sheet.score_scale.position(np.array(cut))))
        keys = row_legend(sheet.known is not None)
        finding = self.document.finding if self._follows_finding else None
        keys += [Key("Noted", colours().noted, "d")] * bool(finding and not finding.is_flagged)
        self.picture.set_legend([*keys, Key("Flagged beyond", colours().flagged, "line")])
        caption = surface.caption(result, relief is not None and relief.mesh.min() > cut)
        if sheet.blank_count:
            caption += f" Not drawn: {counted(sheet.blank_count, 'row')} with a blank."
        self.picture.set_caption(caption.strip())
