"""What the small dialogs have in common."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QWidget

from gui.state.document import Document
from gui.widgets.controls import Part, column, no_shortcut


class FormDialog(QDialog):
    """Some controls over a Cancel button, and others that each close it and do one thing."""

    def __init__(self, parent: QWidget, title: str, closing: str = "Cancel") -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._buttons = QDialogButtonBox()
        self._choices: list[QPushButton] = []
        cancel = self._buttons.addButton(closing, QDialogButtonBox.ButtonRole.RejectRole)
        cancel.setAutoDefault(False)
        self._buttons.rejected.connect(self.reject)

    def add_choice(self, text: str, then: Callable[[], object]) -> QPushButton:
        """The first is the default."""

        def choose() -> None:
            self.accept()
            then()

        made = self._buttons.addButton(no_shortcut(text), QDialogButtonBox.ButtonRole.AcceptRole)
        made.clicked.connect(choose)
        made.setAutoDefault(False)
        made.setDefault(not self._choices)
        self._choices.append(made)
        return made

    def close_with_files(self, document: Document) -> None:
        """Another file can finish opening beneath it, and must not get what was meant for these."""
        self._watched = document, document.shown.source
        document.changed.connect(self._close_if_outdated)

    @Slot()
    def _close_if_outdated(self) -> None:
        document, source = self._watched
        if document.shown.source is not source:
            self.reject()

    def fill(self, *parts: Part, width: int, height: int = 0) -> None:
        self.setLayout(column(*parts, self._buttons, margin=14, spacing=9))
        if self._choices:
            self._choices[0].setDefault(True)
        self.resize(width, max(height, self.heightForWidth(width)))
