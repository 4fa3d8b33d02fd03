"""Chooses a study, runs it, and keeps its outcome for as long as that holds."""

from typing import cast

from PySide6.QtWidgets import QStackedWidget, QVBoxLayout

from engine.analysis.result import Result
from gui.state.document import Change, Document
from gui.views.base import View
from gui.views.studies.convergence import ConvergencePage
from gui.views.studies.height import HeightPage
from gui.views.studies.page import StudyPage
from gui.views.studies.splits import SplitsPage
from gui.views.studies.stability import StabilityPage
from gui.views.studies.subsample import SubsamplePage
from gui.widgets.controls import Chooser, button, label, no_shortcut


class StudiesView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.pages: dict[str, StudyPage] = {
            "subsample": SubsamplePage(document),
            "trees": ConvergencePage(document),
            "height": HeightPage(document),
            "splits": SplitsPage(document),
            "seed": StabilityPage(document),
        }
        self._stack = QStackedWidget()
        for page in self.pages.values():
            self._stack.addWidget(page)
            page.option_changed.connect(self._show)
        self.sentence = label(kind="note", wrap=True)
        # Above the body, so that it is there before a run too.
        cast(QVBoxLayout, self.layout()).insertWidget(1, self.sentence)
        self.sentence.hide()
        self.body.addWidget(self._stack, 1)
        titles = {name: page.title for name, page in self.pages.items()}
        self.chooser = Chooser(lambda _: self._show(), titles)
        self.run_button = button("Run", self.run, "primary")
        self.controls.add("Vary", self.chooser, self.run_button)
        self._options = {
            page: self.controls.add(*page.option) for page in self.pages.values() if page.option
        }
        self._running: set[StudyPage] = set()

    @property
    def page(self) -> StudyPage:
        return self.pages[self.chooser.value]

    def redraw(self, result: Result, changes: Change) -> None:
        if changes & (Change.SCORES | Change.THEME) or not self._is_showing(result):
            self._show()
        elif changes & (Change.FLAGS | Change.SELECTION):
            self.page.follow(result)
            self.sentence.setText(self.page.sentence)
        self._name_button(result)

    def forget(self) -> None:
        self._running.clear()
        self.sentence.hide()
        for page in self.pages.values():
            page.forget()

    def demonstrate(self) -> None:
        self.run()

    def run(self) -> None:
        if not (result := self.document.result):
            return
        page = self.page
        self._running.add(page)
        self.start(
            page.title,
            page.work(result),
            lambda study: self._end(page, study),
            title=f"Studying {page.title.lower()}",
            failed=lambda error: self._end(page, None, str(error)),
            cancelled=lambda: self._end(page, page.study),
        )
        self._show()

    def _end(self, page: StudyPage, study: object, problem: str = "") -> None:
        self._running.discard(page)
        page.study = study
        if page is self.page:
            self._show()
            if problem:
                self.show_message(problem)

    def _is_showing(self, result: Result) -> bool:
        return self.page.is_current(result) and not self.message.isVisible()

    def _show(self) -> None:
        page, result = self.page, self.document.result
        if result is None:
            return
        self._name_button(result)
        self.sentence.show()
        for owner, option in self._options.items():
            option.setVisible(owner is page and page.is_current(result))
        if not page.is_current(result):
            self.sentence.setText(page.background)
            state = "Working it out…" if page in self._running else "Press Run to find out."
            self.show_message(state, page.question)
            return
        self._stack.setCurrentWidget(page)
        page.draw(result)
        page.follow(result)
        self.sentence.setText(page.sentence)
        self.show_body()

    def _name_button(self, result: Result) -> None:
        current = self.document.selection.current
        if self.page.is_of_one_row and current is not None:
            line = no_shortcut(result.table.places.brief(current))
            self.run_button.setText(f"Run for line {line}")
        else:
            self.run_button.setText("Run")
