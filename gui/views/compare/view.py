"""Chooses the methods, runs them, and keeps the three pages up to date."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QMenu, QPushButton, QSpinBox, QStackedWidget

from engine.analysis.result import Result
from engine.detectors import METHOD_NAMES, find_method
from engine.evaluation.comparison import Comparison, Run, compare_methods, portable_threshold
from engine.evaluation.labels import labels_of
from engine.evaluation.measures import Curves
from gui.state.document import Change, Document
from gui.views.base import View
from gui.views.compare.pages import AgreementPage, Areas, MethodsPage, RowsPage, Tally
from gui.widgets.controls import Chooser, button, label, tooltip

_CHOSEN_AT_FIRST = ("auto", "forest", "transformed", "lof", "kmeans", "mahalanobis")
_QUICK_ROWS, _QUICK_CELLS = 5_000, 100_000  # A table within both is compared without being asked.
_LEAST_TOP = 10
_QUESTION = "Do other methods find the same rows?"
_INVITATION = (
    "Rows that different methods agree on are the ones to believe.\nPress Compare to find out."
)


def _areas(comparison: Comparison, result: Result) -> Areas:
    labels = labels_of(result)
    if labels is None or labels.problem:
        return []
    curves = (Curves.of(run.scores, run.ranking.order, labels) for run in comparison.runs)
    return [(each.roc_auc, each.average_precision) for each in curves if each.has_both_kinds]


class _TickMenu(QMenu):
    """Stays open, so that several entries can be ticked in turn."""

    def mouseReleaseEvent(self, event: object) -> None:
        if action := self.activeAction():
            action.trigger()


class CompareView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        methods = QPushButton("Methods   ")
        menu = _TickMenu(methods, toolTipsVisible=True)
        methods.setMenu(menu)
        self.ticks = {name: menu.addAction(find_method(name).label) for name in METHOD_NAMES}
        for name, tick in self.ticks.items():
            tick.setCheckable(True)
            tick.setChecked(name in _CHOSEN_AT_FIRST)
            tick.setToolTip(tooltip(find_method(name).help))
        self.run_button = button(
            "Compare", self.run, "primary", "The method in use always takes part, as it is set."
        )
        self.controls.add(methods, self.run_button)

        self.methods_page = MethodsPage(document, self._adopt)
        self.agreement_page, self.rows_page = AgreementPage(document), RowsPage(document)
        self._stack = QStackedWidget()
        for page in self.methods_page, self.agreement_page, self.rows_page:
            self._stack.addWidget(page)
        self.sentence = label(kind="note", wrap=True)
        self.body.addWidget(self.sentence)
        self.body.addWidget(self._stack, 1)
        self.page = Chooser(self._turn_to, {0: "Summary", 1: "Agreement", 2: "Rows"})
        self.top = QSpinBox(minimum=1)
        self.top.setKeyboardTracking(False)
        self.top.setToolTip(tooltip("How many of each method's most unusual rows are compared."))
        self.top.valueChanged.connect(self._count)
        self.reference = Chooser(
            self._count, tip="The method whose top rows count as right.", characters=11
        )
        self._result_parts = [
            self.controls.add("Show", self.page),
            self.controls.add("Top", self.top),
            self.controls.add("Against", self.reference),
        ]
        self.comparison: Comparison | None = None
        self._compared: Result | None = None
        self._tally: Tally | None = None
        self._areas: Areas = []
        self._is_counting = self._must_recount = False

    def redraw(self, result: Result, changes: Change) -> None:
        if self.comparison is None:
            if Change.SCORES in changes:
                self._invite()
                values = result.features.values
                if len(values) <= _QUICK_ROWS and values.size <= _QUICK_CELLS:
                    self.run()
            return
        if Change.LABELS in changes:
            self._measure()
        if Change.FLAGS in changes:
            self._count()
        elif Change.THEME in changes:
            self._draw()
        if Change.SELECTION in changes:
            self.rows_page.follow(self.document.selection.current)

    def forget(self) -> None:
        self._is_counting, result = False, self.document.result
        # Adopting a method changes the scores, but leaves the comparison true.
        if not (self._compared and result and _same_rows_and_seed(self._compared, result)):
            self.comparison = self._compared = self._tally = None
            for page in self.methods_page, self.agreement_page, self.rows_page:
                page.empty()

    def demonstrate(self) -> None:
        self.run()

    def run(self) -> None:
        if not (result := self.document.result):
            return
        own = result.settings.method
        names = [name for name, tick in self.ticks.items() if tick.isChecked() or name == own]
        if self.comparison is None:
            self.show_message("Working it out…", _QUESTION)
        self.start(
            "compare",
            lambda progress: compare_methods(result, names, progress),
            lambda comparison: self._take(comparison, result),
            title="Comparing",
            cancelled=self._invite,
        )

    def _invite(self) -> None:
        if self.comparison is None:
            self.show_message(_INVITATION, _QUESTION)
            for part in self._result_parts:
                part.hide()

    def _take(self, comparison: Comparison, result: Result) -> None:
        if not comparison.runs:
            self.show_message(" ".join(comparison.problems.values()))
            return
        is_first, self._is_counting = self.comparison is None, False
        self.comparison, self._compared, self._tally, self._areas = comparison, result, None, []
        self.reference.set_choices({run.method: run.label for run in comparison.runs})
        if is_first:
            self.reference.set_value(result.settings.method)
            least = min(_LEAST_TOP, len(result.scores) // 2)
            with QSignalBlocker(self.top):
                self.top.setMaximum(len(result.scores))
                self.top.setValue(max(result.cut.flagged_count, least))
        self._count()
        self._measure()

    def _count(self, *_: object) -> None:
        comparison, result = self.comparison, self.document.result
        # One count at a time, or a dragged cut would start one on every frame.
        self._must_recount = self._is_counting
        if comparison and result and not self._is_counting:
            self._is_counting = True
            top, reference = self.top.value(), self.reference.currentIndex()
            self.start(
                "count", lambda _: Tally.of(comparison, result, top, reference), self._take_tally
            )

    def _measure(self) -> None:
        comparison, result = self.comparison, self.document.result
        if comparison and result:
            self.start("measure", lambda _: _areas(comparison, result), self._take_areas)

    def _take_tally(self, tally: Tally) -> None:
        self._tally, self._is_counting = tally, False
        self._draw()
        if self._must_recount:
            self._count()

    def _take_areas(self, areas: Areas) -> None:
        self._areas = areas
        self._draw()

    def _draw(self) -> None:
        if self._tally and (result := self.document.result):
            self.sentence.setText(self._tally.sentence(result.settings.method))
            self.methods_page.draw(self._tally, self._areas, result)
            self.agreement_page.draw(self._tally)
            self.rows_page.draw(self._tally, result)
            self.rows_page.follow(self.document.selection.current)
            self._turn_to(self.page.value)
            self.show_body()

    def _turn_to(self, page: int) -> None:
        self._stack.setCurrentIndex(page)
        for part, is_used in zip(self._result_parts, (True, True, page == 0), strict=True):
            part.setVisible(is_used)

    def _adopt(self, run: Run) -> None:
        if result := self.document.result:
            chosen = replace(self.document.settings, method=run.method, parameters=run.parameters)
            self.document.edit(replace(chosen, threshold=portable_threshold(result)))


def _same_rows_and_seed(one: Result, other: Result) -> bool:
    return one.features is other.features and one.settings.seed == other.settings.seed
