"""Asks for the analyst's own words, which open the report."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from gui.state.document import Document
from gui.widgets.controls import column, label

_LONGEST = 10_000
_ADVICE = (
    "What did you find, and what should be done about it? This goes on the first page of the "
    "report and in the Excel summary, and is saved with the project. It may be left empty."
)


class ConclusionDialog(QDialog):
    def __init__(
        self, parent: QWidget, document: Document, then: Callable[[], object] | None = None
    ) -> None:
        """`then` goes on to the report."""
        super().__init__(parent)
        self.setWindowTitle("Your conclusion")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = document
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setPlainText(document.settings.conclusion)
        self.text.setAccessibleName("Conclusion")
        self.text.textChanged.connect(self._check_length)
        self._advice, buttons = label(_ADVICE, wrap=True), QDialogButtonBox()
        role = QDialogButtonBox.ButtonRole
        self.ok = buttons.addButton("Save the report…" if then else "OK", role.AcceptRole)
        buttons.addButton("Cancel", role.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(self._keep)
        if then:
            self.accepted.connect(then)
        self.setLayout(column(self._advice, self.text, buttons, margin=14, spacing=10))
        self.ok.setDefault(True)
        self.resize(520, 300)

    def _check_length(self) -> None:
        fits = len(self.text.toPlainText()) <= _LONGEST
        self.ok.setEnabled(fits)
        self._advice.setText(_ADVICE if fits else f"Keep it within {_LONGEST:,} characters.")

    def _keep(self) -> None:
        conclusion = self.text.toPlainText().strip()
        self._document.edit(replace(self._document.settings, conclusion=conclusion))
