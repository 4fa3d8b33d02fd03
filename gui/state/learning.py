"""Keeps what the verdicts teach up to date, off the GUI thread."""

from PySide6.QtCore import QObject, Signal, Slot

from engine.review.examples import has_examples
from engine.review.learning import Learner, Lesson
from engine.review.matching import prepare_to_judge
from gui.state.document import EVERYTHING, Change, Document

_JOB, _PREPARING = "learning", "preparing for verdicts"


class Learning(QObject):
    changed = Signal()

    def __init__(self, document: Document, parent: QObject, is_on: bool = True) -> None:
        super().__init__(parent)
        self._document, self.is_on = document, is_on
        self.lesson: Lesson | None = None  # Always of the document's scores.
        self._learner: Learner | None = None
        self._verdicts: object = None
        document.changed.connect(self._on_changed)
        self._on_changed(EVERYTHING)

    @property
    def is_busy(self) -> bool:
        return self._document.jobs.is_running(_JOB)

    def switch(self, is_on: bool) -> None:
        self.is_on = is_on
        self._learn()

    @Slot(object)
    def _on_changed(self, changes: Change) -> None:
        if Change.TABLE in changes:
            self._prepare()
        if not changes & (Change.FLAGS | Change.REVIEW):
            return
        result, review = self._document.result, self._document.review
        if not (result and self._learner and result.judgement is self._learner.result.judgement):
            derived = self._document.shown.recipe.derived
            self._learner = Learner(result, derived) if result else None
            self.lesson = self._verdicts = None
        # Neither a note nor the cut teaches anything.
        verdicts = {key: mark.verdict for key, mark in review.by_key.items() if mark.verdict}
        if verdicts != self._verdicts:
            self._verdicts = verdicts
            self._learn()

    def _prepare(self) -> None:
        jobs, result = self._document.jobs, self._document.result
        jobs.drop(_PREPARING)
        if result:
            jobs.start(
                _PREPARING,
                lambda _: prepare_to_judge(result.table.as_read, result.roles),
                lambda _: None,
            )

    def _learn(self) -> None:
        learner, review, jobs = self._learner, self._document.review, self._document.jobs
        if learner and self.is_on and has_examples(review):
            jobs.start(_JOB, lambda _: learner.lesson(review), self._set_lesson)
        else:
            jobs.drop(_JOB)
            self._set_lesson(None)

    def _set_lesson(self, lesson: Lesson | None) -> None:
        self.lesson = lesson
        self.changed.emit()
