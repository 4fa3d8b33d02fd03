"""How a widget keeps up with the document."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Slot
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui.state.document import EVERYTHING, Change, Document
from gui.state.guard import guarded


class Follower(QObject):
    """Gathers a burst of changes into one refresh, and holds it back while the widget is hidden.

    The widget calls `catch_up` when it is shown.
    """

    def __init__(
        self, widget: QWidget, document: Document, refresh: Callable[[Change], None]
    ) -> None:
        super().__init__(widget)
        self._widget, self._refresh = widget, refresh
        self.waits_while_hidden = True
        self._pending = EVERYTHING
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self.catch_up)
        document.changed.connect(self.add)
        document.jobs.delivering.connect(self.catch_up)  # Or an old job's outcome could come first.

    @Slot(object)
    def add(self, changes: Change) -> None:
        self._pending |= changes
        if self._is_awake():
            self._timer.start()

    @Slot()
    @guarded
    def catch_up(self) -> None:
        if self._pending and self._is_awake():
            changes, self._pending = self._pending, Change(0)
            self._refresh(changes)

    def _is_awake(self) -> bool:
        return self._widget.isVisible() or not self.waits_while_hidden


class Panel(QWidget):
    """A widget that redraws from the document. Its first refresh brings every change."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.follower = Follower(self, document, self.refresh)

    def refresh(self, changes: Change) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.follower.catch_up()
