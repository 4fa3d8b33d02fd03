"""One tree's cuts, drawn over two columns of the table."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPen

from engine.analysis.result import Result
from engine.core.arrays import Flags, Floats
from engine.core.features import Field
from engine.core.progress import Progress
from engine.core.wording import listed
from engine.pictures.scale import Scale
from engine.pictures.trees.path import Cuts, Path
from engine.pictures.trees.shown_forest import ShownForest
from gui.plots.overlay import Overlay
from gui.plots.picture import Picture
from gui.plots.plot import Plot
from gui.plots.rows import RowScatter
from gui.state.document import Change, Document
from gui.views.base import View
from gui.widgets.controls import Chooser
from gui.widgets.theme import colours, translucent

_NO_COLUMN = -1
_AXIS_TIP = "Automatic takes the columns that do most to isolate the selected row in this tree."


@dataclass(frozen=True, eq=False)
class _Plane:
    """Two columns, and every row's position in them. A lone column is scattered upwards."""

    subject: ShownForest
    columns: tuple[int, int]
    scales: list[Scale]
    positions: list[Floats]
    has_blanks: bool

    @classmethod
    def of(cls, subject: ShownForest, columns: tuple[int, int], progress: Progress) -> "_Plane":
        scales, positions, has_blanks = [], [], False
        for axis, column in enumerate(columns):
            progress(axis / 2)
            if column == _NO_COLUMN:
                places = np.zeros(len(subject.features))
                scales.append(Scale(Field("", levels=("",))))
            else:
                places = subject.row_places(column)
                field = subject.terms(column).field
                # Categories are already in the order in which the tree cuts them.
                scales.append(Scale(field) if field.levels else Scale.for_rows(field, places))
                is_blank = np.isnan(subject.features.values[:, column])
                has_blanks |= not scales[-1].field.levels and bool(is_blank.any())
            positions.append(scales[-1].spread(places, seed=axis))
        return cls(subject, columns, scales, positions, has_blanks)

    def place(self, ends: Floats) -> tuple[Floats, Floats]:
        """The x and y positions of (..., x or y, from or to) cut values."""
        x, y = (
            scale.position(
                values if column == _NO_COLUMN else self.subject.terms(column).cut_places(values)
            )
            for scale, column, values in zip(
                self.scales, self.columns, np.moveaxis(ends, -2, 0), strict=True
            )
        )
        return x, y


class CutLines(Overlay):
    """The cuts, and a veil over the part of the plane that the row has been cut off from."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot.box)
        self.lines: tuple[Floats, Floats] = np.empty((0, 2)), np.empty((0, 2))
        self.on_path: Flags = np.empty(0, bool)
        self.region: tuple[Floats, Floats] | None = None

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.region:
            x, y = self.pixels(*self.region)
            veil = QPainterPath()
            veil.addRect(self.box.rect())
            region = QRectF(QPointF(x[0], y[1]), QPointF(x[1], y[0])) & self.box.rect()
            veil.addRect(region)
            painter.fillPath(veil, translucent(colours().surface, 0.5))
            painter.fillRect(region, translucent(colours().accent, 0.1))
        x, y = self.pixels(*self.lines)
        segments = np.column_stack([x[:, 0], y[:, 0], x[:, 1], y[:, 1]])
        for chosen, pen in (
            (~self.on_path, QPen(translucent(colours().muted, 0.55), 0.8)),
            (self.on_path, QPen(translucent(colours().accent, 1), 1.6)),
        ):
            painter.setPen(pen)
            painter.drawLines([QLineF(*segment) for segment in segments[chosen].tolist()])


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
        self._shown: tuple[Path, bool, Cuts] | None = None
        self._plane: _Plane | None = None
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
        fields, cut = subject.features.fields, set(path.forest.column[path.splits].tolist())
        # Names take much room on an axis, so categories go upwards, and only if the path cuts them.
        ranked = sorted(
            path.leading_columns(), key=lambda k: k not in cut and bool(fields[k].levels)
        )
        others = [*(k for k in ranked[:3] if k not in (x, y)), _NO_COLUMN]
        if x is None and y is None and len(fields) > 1:
            others = sorted(others[:2], key=lambda k: (len(fields[k].levels), k))
        if x is None:
            x = max(others.pop(0), 0)
        y = others[0] if y is None else y
        return x, _NO_COLUMN if y == x else y

    def _prepare(self) -> None:
        if self._wanted is None:
            return
        (subject, path, is_lit), known = self._wanted, self._plane
        columns = self._columns(subject, path)

        def work(progress: Progress) -> tuple[_Plane, Cuts]:
            if known and known.columns == columns:
                return known, path.cuts(columns)
            return _Plane.of(subject, columns, progress), path.cuts(columns)

        self.start("cuts", work, lambda made: self._show(*made, path, is_lit))

    def _show(self, plane: _Plane, cuts: Cuts, path: Path, is_lit: bool) -> None:
        if plane is not self._plane:
            self.plot.x_axis.set_scale(plane.scales[0])
            self.plot.y_axis.set_scale(plane.scales[1])
            self.scatter.set_points(plane.positions[0], plane.positions[1])
        self._plane, self._shown = plane, (path, is_lit, cuts)
        self._draw_cuts()

    def _draw_cuts(self) -> None:
        if self._plane is None or self._shown is None:
            return
        plane, (path, is_lit, cuts) = self._plane, self._shown
        made = path.forest.depth[cuts.nodes] < self._depth
        self.overlay.lines = plane.place(cuts.ends[made])
        self.overlay.on_path = np.isin(cuts.nodes[made], path.nodes) & is_lit
        region = plane.place(path.box(plane.columns, self._depth))
        self.overlay.region = region if is_lit else None
        self.overlay.update()

        is_slice = path.forest.column_count > len(set(plane.columns) - {_NO_COLUMN})
        through = "the selected row" if is_lit else "a typical row"
        self.picture.set_title(f"Slice through {through}" if is_slice else "Splits")
        elsewhere = ~np.isin(path.forest.column[path.splits[: self._depth]], plane.columns) & is_lit
        numbers = [str(depth + 1) for depth in np.flatnonzero(elsewhere)]
        which = f"Splits {listed(numbers)} are" if numbers[1:] else f"Split {listed(numbers)} is"
        notes = [f"{which} not on these columns."] if numbers else []
        notes += ["Blanks lie at the median."] if plane.has_blanks else []
        notes += [] if cuts.is_complete else ["The deepest splits are left out."]
        self.picture.set_caption(" ".join(notes))
