"""What all views share."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt, Signal, Slot
from PySide6.QtWidgets import QStackedLayout, QVBoxLayout, QWidget

from engine.analysis.result import Result
from engine.core.errors import IsoscopeError
from engine.core.progress import Progress
from gui.state.document import Change, Document
from gui.state.following import Panel
from gui.widgets.controls import column, frame, label, show_text
from gui.widgets.flow import FlowBar

Outcome = TypeVar("Outcome")


class View(Panel):
    """A bar of `controls` over a `body`, or over a message that says what the view needs."""

    view_asked = Signal(str)  # Another tab, by its name in `VIEWS`.

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.controls = FlowBar()
        self._heading = label(kind="title", wrap=True)
        self.message = label(kind="muted", wrap=True)
        for line in self._heading, self.message:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
            line.setContentsMargins(32, 0, 32, 0)
        self._notice = frame(column(None, self._heading, self.message, None))
        self._content = QWidget()
        self.body = QVBoxLayout(self._content)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(4)
        self._pages = QStackedLayout()
        self._pages.addWidget(self._content)
        self._pages.addWidget(self._notice)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.controls)
        layout.addLayout(self._pages, 1)

        self._job_keys: set[tuple[int, str]] = set()
        document.changed.connect(self._on_changed)

    def redraw(self, result: Result, changes: Change) -> None:
        """Bring the view up to date. It is called only while visible, and with a result."""
        raise NotImplementedError

    def forget(self) -> None:
        """Let go of what came from the old scores. It is called at once, even while hidden."""

    def demonstrate(self) -> None:
        """Start the slow work that otherwise waits for a button, for the self-test."""

    def refresh(self, changes: Change) -> None:
        result = self.document.result
        self.controls.setEnabled(result is not None)
        if result is None:
            self.show_message("There is nothing to show until a table has been analysed.")
            return
        if Change.SCORES in changes:
            self.show_body()
        self.redraw(result, changes)

    def show_message(self, text: str, heading: str = "") -> None:
        show_text(self._heading, heading)
        self.message.setText(text)
        self._pages.setCurrentWidget(self._notice)

    def show_body(self) -> None:
        self._pages.setCurrentWidget(self._content)

    def start(
        self,
        name: str,
        work: Callable[[Progress], Outcome],
        done: Callable[[Outcome], object],
        *,
        title: str = "",
        failed: Callable[[IsoscopeError], object] | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """As `Jobs.start`. New scores drop the job, and a problem becomes the view's message."""
        key = (id(self), name)
        self._job_keys.add(key)
        failed = failed or (lambda error: self.show_message(str(error)))
        self.document.jobs.start(key, work, done, title=title, failed=failed, cancelled=cancelled)

    def drop(self, name: str) -> None:
        self.document.jobs.drop((id(self), name))

    @Slot(object)
    def _on_changed(self, changes: Change) -> None:
        if Change.SCORES in changes:
            for key in self._job_keys:
                self.document.jobs.drop(key)
            self.forget()
