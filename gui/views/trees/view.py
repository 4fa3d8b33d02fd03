"""Chooses the tree and the depth, and keeps the four panes in step."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QSpinBox

from engine.analysis.result import Result
from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.pictures.trees.path import Path
from engine.pictures.trees.shown_forest import Rule, ShownForest, pick_tree
from engine.pictures.trees.standing import Standing
from gui.state.document import Change, Document
from gui.views.base import View
from gui.views.trees.cuts import CutsPane
from gui.views.trees.diagram import Detail, TreeDiagram
from gui.views.trees.lengths import PathLengths
from gui.views.trees.panes import Panes
from gui.views.trees.rules import RuleList
from gui.views.trees.standing import StandingBar
from gui.widgets.controls import Chooser, button, label

_STEP_MILLISECONDS = 700
_JUMPS = {  # Where each tree stands among the selected row's path lengths.
    0.0: ("Fastest", "The tree that isolates the selected row soonest"),
    0.5: ("Typical", "The tree with the selected row's median path length"),
    1.0: ("Slowest", "The tree that takes longest to isolate the selected row"),
}


@dataclass(frozen=True, eq=False)
class _Trace:
    """A row in one tree. With no row selected, the path is the typical row's and is not shown."""

    row: int | None
    lengths: Floats | None
    path: Path
    rules: list[Rule]
    height: int


class TreeViewer(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._subject: ShownForest | None = None
        self._trace: _Trace | None = None
        self._jump: float | None = 0.5  # It holds for other rows too, until the user picks a tree.
        self.player = QTimer(self, interval=_STEP_MILLISECONDS)
        self.player.timeout.connect(self._step)
        self._add_controls()

        self.diagram, self.cuts = TreeDiagram(document), CutsPane(document)
        self.rules, self.lengths = RuleList(), PathLengths(document)
        self.depth_slider.valueChanged.connect(self.diagram.bring_into_view)
        self.rules.depth_chosen.connect(self.depth_slider.setValue)
        self.lengths.tree_chosen.connect(lambda tree: self.tree_number.setValue(tree + 1))
        self.panes = Panes(self.diagram, self.cuts, self.rules, self.lengths)
        self.standing = StandingBar(lambda: self.view_asked.emit("evidence"))
        self.body.addWidget(self.standing)
        self.body.addWidget(self.panes, 1)

    def _add_controls(self) -> None:
        self.tree_number = QSpinBox(minimum=1)
        self.tree_number.setWrapping(True)
        self.tree_number.setKeyboardTracking(False)
        self.tree_number.valueChanged.connect(lambda _: self._jump_to(None))
        self.controls.add("Tree", self.tree_number)
        self.jumps = {
            share: button(text, partial(self._jump_to, share), tip=tip)
            for share, (text, tip) in _JUMPS.items()
        }
        for jump in self.jumps.values():
            jump.setCheckable(True)
        self.controls.add(*self.jumps.values())
        self.detail = Chooser(
            lambda _: self._draw_diagram(),
            {detail: detail.value for detail in Detail},
            "How much of the tree is unfolded at first. Click a node to fold or unfold it.",
        )
        self.detail.set_value(Detail.FITTING)
        self.detail.setAccessibleName("Branches on show")
        self.controls.add(self.detail)
        self.depth_slider = QSlider(Qt.Orientation.Horizontal)
        self.depth_slider.setPageStep(1)
        self.depth_slider.setFixedWidth(80)
        self.depth_slider.valueChanged.connect(self._show_depth)
        self.depth_slider.actionTriggered.connect(self._stop)
        self._depth_text = label("0")
        self._depth_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("00"))
        self.play = button("Replay", self._toggle_replay, tip="Isolate the row split by split")
        self.controls.add("Depth", self.depth_slider, self._depth_text, self.play)

    def forget(self) -> None:
        self._subject = self._trace = None
        self._stop()
        self.diagram.empty()
        self.standing.show_standing(Standing())

    def redraw(self, result: Result, changes: Change) -> None:
        if Change.SCORES in changes:
            self.show_message("Preparing the trees…")
            self.start("subject", lambda progress: ShownForest.of(result, progress), self._adopt)
        elif Change.SELECTION in changes:
            self._follow()
        if changes & (Change.SELECTION | Change.FLAGS):
            self._judge()
        if Change.THEME in changes and self._trace:
            self.diagram.show_legend()
            self._draw_lengths()
            self._show_depth()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._stop()

    def _adopt(self, subject: ShownForest) -> None:
        self._subject = subject
        with QSignalBlocker(self.tree_number):
            self.tree_number.setMaximum(subject.forest.tree_count)
        self._follow()
        self._judge()

    def _judge(self) -> None:
        subject, result, row = self._subject, self.document.result, self.document.selection.current
        if subject and result and row is not None:
            work = partial(Standing.of, subject, row, result.cut.score)
            self.start("standing", lambda _: work(), self.standing.show_standing)
        else:
            self.drop("standing")
            self.standing.show_standing(Standing())

    def _jump_to(self, share: float | None) -> None:
        self._jump = share
        self._follow()

    def _follow(self) -> None:
        subject, row, jump = self._subject, self.document.selection.current, self._jump
        for share, each in self.jumps.items():
            each.setEnabled(row is not None)
            each.setChecked(row is not None and share == jump)
        if subject is None:
            return
        chosen = self.tree_number.value() - 1

        def trace(progress: Progress) -> _Trace:
            point = subject.point(subject.typical_row if row is None else row)
            lengths = None if row is None else subject.forest.path_lengths(point[None], progress)[0]
            tree = chosen if lengths is None or jump is None else pick_tree(lengths, jump)
            path = Path.of(subject.forest, tree, point)
            rules = [] if row is None else subject.rules(path, row)
            return _Trace(row, lengths, path, rules, path.tree_height())

        self.start("trace", trace, self._show)

    def _show(self, trace: _Trace) -> None:
        assert self._subject
        subject, self._trace = self._subject, trace
        self._stop()
        self.show_body()
        with QSignalBlocker(self.tree_number), QSignalBlocker(self.depth_slider):
            self.tree_number.setValue(trace.path.tree + 1)
            self.depth_slider.setMaximum(trace.height)
            self.depth_slider.setValue(trace.height)
        heading = "Select a row to see its path"
        if trace.row is not None:
            place = subject.result.table.places.title(trace.row)
            heading = f"{place}: {subject.outcome(trace.path)} in this tree"
        self.rules.show_rules(heading, trace.rules)
        self.cuts.show_path(subject, trace.path, trace.row is not None)
        self._draw_diagram()
        self._draw_lengths()
        self._show_depth()

    def _draw_diagram(self) -> None:
        if self._subject and (trace := self._trace):
            is_lit = trace.row is not None
            self.diagram.show_tree(self._subject, trace.path, is_lit, self.detail.value)

    def _draw_lengths(self) -> None:
        if self._subject and (trace := self._trace):
            self.lengths.show_lengths(self._subject, trace.lengths, trace.path.tree)

    def _show_depth(self) -> None:
        depth = self.depth_slider.value()
        self._depth_text.setText(str(depth))
        for pane in self.diagram.drawing, self.cuts, self.rules:
            pane.set_depth(depth)

    def _toggle_replay(self) -> None:
        if self.player.isActive():
            self._stop()
        elif self._trace:
            self.depth_slider.setValue(0)
            self.play.setText("Stop")
            self.player.start()

    def _step(self) -> None:
        assert self._trace
        self.depth_slider.setValue(self.depth_slider.value() + 1)
        if self.depth_slider.value() >= (len(self._trace.rules) or self._trace.height):
            self._stop()

    def _stop(self) -> None:
        self.player.stop()
        self.play.setText("Replay")
