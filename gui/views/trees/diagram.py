"""One tree as a diagram to pan, zoom and fold."""

from enum import StrEnum

import numpy as np
from PySide6.QtCore import QPointF, QTimer

from engine.core.wording import counted, show_number
from engine.pictures.trees.layout import fitting_splits, largest_splits, lay_out
from engine.pictures.trees.path import Path
from engine.pictures.trees.shown_forest import ShownForest
from gui.plots.band import Key
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.views.trees.drawing import Captions, TreeDrawing
from gui.widgets.theme import colours

_ABOUT = "Each box is a split. An unusual row is soon alone."
_MOST_SPLITS = 400
_SPLITS_PER_CLICK = 3
_ABOVE, _BELOW = 11, 18  # Pixels above the root, and below the deepest leaves.
_LEAST_LEVEL, _TIGHTEST_LEVEL, _WIDEST_LEVEL = 20, 26, 64  # Pixels from one depth to the next.
_MOST_STRETCH = 1.8


class Detail(StrEnum):
    PATH = "Path only"
    FITTING = "Main branches"
    ALL = "All branches"


class TreeDiagram(Picture):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Isolation tree")
        self.plot = self.add_plot()
        self.plot.y_axis.hide()
        self.plot.x_axis.hide()
        self.plot.box.invertY(True)
        self.drawing = TreeDrawing(self.plot)
        self.plot.box.clicked.connect(self._fold)
        self.plot.box.hovered.connect(self._describe)
        self.plot.box.sigResized.connect(self._on_resized)
        self._opened: set[int] = set()
        self._detail = Detail.PATH
        self._is_hand_folded = False
        self._refit = QTimer(self, singleShot=True, interval=0)
        self._refit.timeout.connect(self._unfold)

    def show_tree(self, subject: ShownForest, path: Path, is_lit: bool, detail: Detail) -> None:
        self._subject, self._path, self._detail = subject, path, detail
        self._is_hand_folded = False
        self._lit = path.nodes if is_lit else path.nodes[:0]
        self._captions = Captions(subject, path, self.font())
        self.set_title(f"Tree {path.tree + 1:,} of {subject.forest.tree_count:,}")
        self.set_caption(f"{_ABOUT}\n{subject.note}".strip())
        self.show_legend()
        self._unfold()

    def empty(self) -> None:
        self._refit.stop()
        self._detail = Detail.PATH
        if self.drawing.layout is not None:
            del self._subject, self._path, self._captions
            self.drawing.clear()

    def show_legend(self) -> None:
        keys = [Key("Selected row", colours().accent, "line")] if len(self._lit) else []
        keys += [
            Key("True goes left", colours().edge, "line"),
            Key("Folded", colours().normal, "t1"),
        ]
        self.set_legend(keys)

    def bring_into_view(self, depth: int) -> None:
        layout, box = self.drawing.layout, self.plot.box
        if layout is None or not len(self._lit):
            return
        depth = min(depth, len(self._lit) - 1)
        for x in layout.x[layout.nodes == self._lit[depth]]:
            view = box.viewRect()
            if not view.contains(x, depth):
                box.translateBy(x=x - view.center().x(), y=depth - view.center().y())

    def _unfold(self) -> None:
        if self._is_hand_folded:
            return
        forest, root, box = self._subject.forest, self._path.root, self.plot.box
        self._opened = {root, *self._lit.tolist()}
        if self._detail is Detail.ALL:
            self._opened.update(largest_splits(forest, root, _MOST_SPLITS))
        elif self._detail is Detail.FITTING:
            levels = int(box.height() - _ABOVE - _BELOW) // _TIGHTEST_LEVEL
            self._opened = fitting_splits(
                forest, root, self._opened, self._captions.room, box.width(), levels
            )
        self._lay_out()

    def _on_resized(self) -> None:
        self._fit()
        if self._detail is Detail.FITTING:
            self._refit.start()

    def _lay_out(self) -> None:
        forest, captions = self._subject.forest, self._captions
        layout = lay_out(forest, self._path.root, self._opened, captions.room)
        on_path = np.isin(layout.nodes, self._lit)
        self.drawing.set_tree(layout, captions, forest.size[layout.nodes], on_path)
        self._fit()

    def _fit(self) -> None:
        box, layout = self.plot.box, self.drawing.layout
        if layout is None:
            return
        width, height = max(box.width(), 60), max(box.height(), 60)
        room = height - _ABOVE - _BELOW
        whole_level = min(room / max(layout.depth.max(), 1), _WIDEST_LEVEL)
        # A long path runs off the bottom, sooner than be squeezed until it cannot be read.
        level = whole_level if self._detail is Detail.ALL else max(whole_level, _LEAST_LEVEL)
        left, right = layout.extent(height / level)
        middle, span = (left + right) / 2, max(right - left, width / _MOST_STRETCH)
        # Zooming in stops spreading the levels once their labels fit.
        box.setLimits(
            minXRange=width / _MOST_STRETCH,
            maxXRange=2 * max(np.ptp(layout.extent()), span),
            minYRange=height / max(level, _TIGHTEST_LEVEL),
            yMin=-_ABOVE / whole_level,
            yMax=(height - _ABOVE) / whole_level,
        )
        top = -_ABOVE / level
        box.set_home((middle - span / 2, middle + span / 2), (top, top + height / level))

    def _fold(self, position: QPointF) -> None:
        place, before = self.drawing.place_at(position), self.drawing.layout
        if place is None or before is None:
            return
        forest, node = self._subject.forest, int(before.nodes[place])
        if before.is_open[place]:
            self._opened.remove(node)
        elif before.is_folded[place]:
            self._opened.update(largest_splits(forest, node, _SPLITS_PER_CLICK))
        else:
            return
        box, self._is_hand_folded = self.plot.box, True
        left, right = box.viewRange()[0]
        top, bottom = down = box.viewRange()[1]
        is_zoomed = (
            left > before.x.min()
            or right < before.x.max()
            or top > 0
            or bottom < before.depth.max()
        )
        self._lay_out()
        if is_zoomed and (after := self.drawing.layout):  # The node stays under the pointer.
            shift = after.x[after.nodes == node][0] - before.x[place]
            box.setRange(xRange=(left + shift, right + shift), yRange=down, padding=0)

    def _describe(self, position: QPointF | None) -> None:
        place = None if position is None else self.drawing.place_at(position)
        if place is None or (layout := self.drawing.layout) is None:
            self.plot.box.show_tip("")
            return
        forest, node = self._subject.forest, int(layout.nodes[place])
        rows = counted(int(forest.size[node]), "sampled row")
        lines = [f"{rows} at depth {layout.depth[place]}"]
        if forest.is_leaf(node):
            length = forest.path_length_at(np.array([node]))[0]
            lines.append(f"Path length {show_number(length, 3)}")
        else:
            name, sides = self._captions.sides(node)
            for word, side, child in zip(
                ("Left", "Right"), sides, forest.children(node), strict=True
            ):
                lines.append(f"{word}: {name} {side} ({forest.size[child]:,})")
            lines.append("Click to fold" if layout.is_open[place] else "Click to unfold")
        self.plot.box.show_tip("\n".join(lines))
