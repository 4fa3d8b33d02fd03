"""Why the verdicts have moved the selected row, with a way to the rows that did it."""

from functools import partial

import numpy as np
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QFrame

from engine.review.moves import Move, move_of
from gui.panels.rows.queue import ReviewQueue
from gui.state.document import Change, Document
from gui.widgets.controls import button, column, label, row

_JOB = "why it moved"


class MoveNote(QFrame):
    def __init__(self, document: Document, queue: ReviewQueue) -> None:
        super().__init__()
        self._document, self._queue = document, queue
        self._rows = document.selection.rows
        self.sentence = label(kind="muted", wrap=True)
        self.link = button("Show with those rows", self._compare, "link")
        self.setLayout(column(self.sentence, row(self.link, None), spacing=0))
        self.hide()
        queue.rearranged.connect(self._explain)
        document.changed.connect(self._on_changed)

    @Slot(object)
    def _on_changed(self, changes: Change) -> None:
        if changes & (Change.SELECTION | Change.REVIEW):
            self._explain()

    @Slot()
    def _explain(self) -> None:
        document, lesson = self._document, self._queue.applied
        current = document.selection.current
        if lesson is not self._queue.learning.lesson:  # It may be of another table.
            lesson = None
        if lesson is None or current is None or current in document.review.reviewed_rows:
            document.jobs.drop(_JOB)
            self.hide()
        else:
            work = partial(move_of, lesson, current, self._queue.places_gained(current))
            document.jobs.start(_JOB, lambda _: work(), partial(self._show, current))

    def _show(self, current: int, move: Move | None) -> None:
        self.setVisible(move is not None)
        if move:
            self._rows = np.append(current, move.like_rows)
            self.sentence.setText(move.sentence)
            self.link.setVisible(len(move.like_rows) > 0)

    def _compare(self) -> None:
        self._document.compare("The reviewed rows that it is like", self._rows, keeps_order=True)
