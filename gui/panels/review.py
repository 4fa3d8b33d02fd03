"""The verdict and the note for the selected rows."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit

from engine.core.wording import shortened
from engine.review import Verdict
from engine.review.agenda import Standing
from engine.review.history import history_of
from gui.state.document import Change, Document
from gui.state.following import Panel
from gui.state.selection import Selection
from gui.widgets.controls import ElidedLabel, button, column, label, row

_LONGEST_NOTE = 2_000
_MOST_LINES, _LONGEST_LINE = 2, 160


class ReviewPanel(Panel):
    def __init__(self, document: Document, confirm: QAction, dismiss: QAction) -> None:
        super().__init__(document)
        self.buttons = {
            verdict: button(verdict.label, action.trigger, kind, tip)
            for verdict, action, kind, tip in (
                (Verdict.CONFIRMED, confirm, "problem", "Confirm that something is wrong (key C)"),
                (Verdict.DISMISSED, dismiss, "good", "Dismiss it, as nothing is wrong (key D)"),
            )
        }
        for each in self.buttons.values():
            each.setCheckable(True)
            each.clicked.connect(lambda: self.follower.add(Change.SELECTION))  # It has toggled.
        self.note = QLineEdit(maxLength=_LONGEST_NOTE)
        self.note.setAccessibleName("Note")
        self.note.textEdited.connect(self._on_typed)
        self.tally = ElidedLabel(kind="muted")
        self.history = label(kind="muted", wrap=True)
        self.note.returnPressed.connect(self._resume)
        self._step: tuple[Selection, Selection] | None = None  # The row judged, and the next.
        buttons = row(*self.buttons.values())
        self.setLayout(column(self.history, buttons, self.note, self.tally, spacing=5))

    def moved_on_from(self, judged: Selection) -> None:
        self._step = judged, self.document.selection

    def go_back_for_note(self) -> None:
        """A note that follows a verdict is about that row, though the table has moved on."""
        if self._step and self.document.selection is self._step[1]:
            self.document.select(self._step[0].rows)
            self._step = self.document.selection, self._step[1]
        self.follower.catch_up()

    def _resume(self) -> None:
        step, self._step = self._step, None
        if step and self.document.selection is step[0]:
            self.document.select(step[1].rows)

    def refresh(self, changes: Change) -> None:
        document = self.document
        selection, marks = document.selection, document.review.marks
        self.setEnabled(document.result is not None and len(selection) > 0)
        mark = None if selection.current is None else marks.get(selection.current)
        for verdict, each in self.buttons.items():
            each.setChecked(len(selection) == 1 and mark is not None and mark.verdict is verdict)
        many = f"Note on all {len(selection):,} selected rows"
        table, current = document.table, selection.current
        one, history = "Note", []
        if table and current is not None and len(selection) == 1:
            one, history = (
                f"Note on {table.places.name(current)}",
                history_of(document.review, table, current),
            )
        self.note.setPlaceholderText(many if len(selection) > 1 else one)
        self.history.setText(
            "\n".join(shortened(line, _LONGEST_LINE) for line in history[:_MOST_LINES])
        )
        self.history.setVisible(bool(history))
        if Change.SELECTION in changes or not self.note.hasFocus():
            self.note.setText(mark.note if mark and len(selection) == 1 else "")
        if Change.REVIEW in changes:
            verdicts = [each.verdict for each in marks.values()]
            counts = [verdicts.count(verdict) for verdict in self.buttons]
            tally = Standing(sum(counts), *counts)
            self.tally.setText(
                tally.text if tally.reviewed else "Press C for a problem, D for fine"
            )

    def _on_typed(self, text: str) -> None:
        # Each key is recorded, so that a crash loses nothing, and all are undone together.
        selection = self.document.selection
        self.document.mark(selection.rows, note=text.strip(), gesture=selection)
