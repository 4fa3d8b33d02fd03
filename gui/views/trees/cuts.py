"""One tree's cuts, drawn over two columns of the table."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF

from engine.analysis.result import Result
from engine.core.arrays import Flags, Floats
from engine.core.progress import Progress
from engine.core.wording import listed
from engine.pictures.trees.path import Path
from engine.pictures.trees.plane import Plane
from engine.pictures.trees.shown_forest import ShownForest
from engine.pictures.trees.slice import NO_COLUMN, Slice
from gui.plots.overlay import Overlay
from gui.plots.picture import Picture
from gui.plots.plot import Plot
from gui.plots.rows import RowScatter
from gui.state.document import Change, Document
from gui.views.base import View
from gui.widgets.controls import Chooser
from gui.widgets.theme import colours, translucent

_AXIS_TIP = "Automatic takes the columns that do most to isolate the selected row in this tree."


class _Drawn(NamedTuple):
    """A slice, with its lines and regions as positions on the axes."""

    cuts: Slice
    lines: list[Floats]
    regions: list[list[Floats]]

    @classmethod
    def of(cls, path: Path, plane: Plane) -> "_Drawn":
        cuts = Slice.of(path, plane.axes)
        regions = [
            [plane.traced(np.array([*piece, piece[0]])) for piece in pieces]
            for pieces in cuts.regions
        ]
        return cls(cuts, list(map(plane.traced, cuts.ends)), regions)


class CutLines(Overlay):
    """The cuts, and a veil over the part of the plane that the row has been cut off from."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot.box)
        self.lines: list[Floats] = []
        self.on_path: Flags = np.empty(0, bool)
        self.region: list[Floats] | None = None

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.box.rect())
        if self.region is not None:
            shape = QPainterPath()
            for outline in self._polygons(self.region):
                shape.addPolygon(outline)
            painter.fillPath(shape, translucent(colours().accent, 0.1))
            shape.addRect(self.box.rect())
            painter.fillPath(shape, translucent(colours().surface, 0.5))
        lines = self._polygons(self.lines)
        for chosen, pen in (
            (~self.on_path, QPen(translucent(colours().muted, 0.55), 0.8)),
            (self.on_path, QPen(translucent(colours().accent, 1), 1.6)),
        ):
            painter.setPen(pen)
            for line in np.flatnonzero(chosen).tolist():
                painter.drawPolyline(lines[line])

    def _polygons(self, lines: list[Floats]) -> list[QPolygonF]:
        x, y = self.pixels(*np.concatenate([np.empty((0, 2)), *lines]).T)
        points = map(QPointF, x.tolist(), y.tolist())
        return [QPolygonF([next(points) for _ in range(len(line))]) for line in lines]


class CutsPane(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.x_column, self.y_column = (
            Chooser(lambda _: self._prepare(), tip=_AXIS_TIP, characters=5) for _ in "xy"
        )
        self.controls.add("Across", self.x_column)
        self._y_control = self.controls.add("Up", self.y_column)
        self.picture = Picture(document, "Splits")
        self.plot = self.picture.add_plot()
        self.scatter = RowScatter(self.picture, self.plot, marker_size=8)
        self.overlay = CutLines(self.plot)
        self.body.addWidget(self.picture)
        self._wanted: tuple[ShownForest, Path, bool] | None = None
        self._shown: tuple[Path, bool, _Drawn] | None = None
        self._plane: Plane | None = None
        self._depth = 0

    def redraw(self, result: Result, changes: Change) -> None:
        """The viewer says what to show."""

    def forget(self) -> None:
        self._wanted = self._shown = self._plane = None

    def show_path(self, subject: ShownForest, path: Path, is_lit: bool) -> None:
        if self._wanted is None:
            names = subject.features.names
            for chooser in self.x_column, self.y_column:
                chooser.set_choices({None: "Automatic", **{name: name for name in names}})
            self._y_control.setVisible(len(names) > 1)
        self._wanted = subject, path, is_lit
        self._prepare()

    def set_depth(self, depth: int) -> None:
        self._depth = depth
        self._draw_cuts()

    def _columns(self, subject: ShownForest, path: Path) -> tuple[int, int]:
        x, y = (
            None if chooser.value is None else subject.features.position(chooser.value)
            for chooser in (self.x_column, self.y_column)
        )
        fields = subject.features.fields
        cut = {column for node in path.splits for column in path.forest.weights(node)}
        # Names take much room on an axis, so categories go upwards, and only if the path cuts them.
        ranked = sorted(
            path.leading_columns(), key=lambda k: k not in cut and bool(fields[k].levels)
        )
        others = [*(k for k in ranked[:3] if k not in (x, y)), NO_COLUMN]
        if x is None and y is None and len(fields) > 1:
            others = sorted(others[:2], key=lambda k: (len(fields[k].levels), k))
        if x is None:
            x = max(others.pop(0), 0)
        y = others[0] if y is None else y
        return x, NO_COLUMN if y == x else y

    def _prepare(self) -> None:
        if self._wanted is None:
            return
        (subject, path, is_lit), known = self._wanted, self._plane
        columns = self._columns(subject, path)

        def work(progress: Progress) -> tuple[Plane, _Drawn]:
            plane = known
            if plane is None or plane.columns != columns:
                plane = Plane.of(subject, columns, progress)
            return plane, _Drawn.of(path, plane)

        self.start("cuts", work, lambda made: self._show(*made, path, is_lit))

    def _show(self, plane: Plane, drawn: _Drawn, path: Path, is_lit: bool) -> None:
        if plane is not self._plane:
            self.plot.x_axis.set_scale(plane.x.scale)
            self.plot.y_axis.set_scale(plane.y.scale)
            self.scatter.set_points(plane.x.positions, plane.y.positions)
        self._plane, self._shown = plane, (path, is_lit, drawn)
        self._draw_cuts()

    def _draw_cuts(self) -> None:
        if self._plane is None or self._shown is None:
            return
        plane, (path, is_lit, (cuts, lines, regions)) = self._plane, self._shown
        made = cuts.nodes[path.forest.depth[cuts.nodes] < self._depth]
        self.overlay.lines = lines[: len(made)]
        self.overlay.on_path = np.isin(made, path.nodes) & is_lit
        self.overlay.region = regions[min(self._depth, len(regions) - 1)] if is_lit else None
        self.overlay.update()

        is_slice = path.forest.column_count > len(set(plane.columns) - {NO_COLUMN})
        through = "the selected row" if is_lit else "a typical row"
        self.picture.set_title(f"Slice through {through}" if is_slice else "Splits")
        elsewhere = ~np.isin(path.splits[: self._depth], made) & is_lit
        numbers = [str(depth + 1) for depth in np.flatnonzero(elsewhere)]
        which = f"Splits {listed(numbers)} are" if numbers[1:] else f"Split {listed(numbers)} is"
        notes = [f"{which} not in this plane."] if numbers else []
        if plane.x.has_blanks or plane.y.has_blanks:
            are_apart = path.forest.splitting.blanks
            notes.append("Blanks are not drawn." if are_apart else "Blanks lie at the median.")
        notes += [] if cuts.is_complete else ["The deepest splits are left out."]
        self.picture.set_caption(" ".join(notes))
