"""One line for a formula, which completes names and points at errors."""

from collections.abc import Mapping

from PySide6.QtCore import QModelIndex, QRect, QRectF, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QListView, QWidget

from engine.core.features import Role
from engine.formulas import Formula, FormulaError
from engine.formulas.completion import Offer, enclosing_function, offers
from engine.formulas.syntax import MOST_CHARACTERS
from engine.table.table import Table
from gui.state.guard import guarded
from gui.widgets.controls import column, label, show_text
from gui.widgets.theme import colours, translucent

_NARROWEST_MARK = 7
_WIDEST_POPUP = 420
_CURSOR_KEYS = Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End
_LIST_KEYS = Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown
_ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter


class FormulaEdit(QWidget):
    changed = Signal()  # The text has, or whether it is valid.
    accepted = Signal()  # Enter was pressed on a valid formula.

    def __init__(self) -> None:
        super().__init__()
        self._table: Table | None = None
        self._roles: Mapping[str, Role] = {}
        self._is_condition = True
        self._error: FormulaError | None = None
        self.line = _Line()
        self.message, self.hint = label(kind="problem", wrap=True), label(kind="muted", wrap=True)
        self.setLayout(column(self.line, self.message, self.hint, spacing=4))
        self.setFocusProxy(self.line)
        self.line.textChanged.connect(self._check)
        self.line.cursorPositionChanged.connect(self._explain)
        self.line.offering.connect(self._explain)
        self.line.entered.connect(self._enter)
        self._check()

    def set_table(self, table: Table, roles: Mapping[str, Role], *, condition: bool) -> None:
        """A `condition` must be true or false of each row, as a filter or a rule is."""
        self._table, self._roles, self._is_condition = table, roles, condition
        self.line.names = table.names
        self._check()

    def text(self) -> str:
        return self.line.text()

    def set_text(self, text: str) -> None:
        self.line.setText(text)

    @property
    def is_valid(self) -> bool:
        return self._table is not None and self._error is None

    def _check(self) -> None:
        self._error = None
        try:
            formula = Formula.parse(self.text())
            if self._table is not None:
                formula.check(self._table, self._roles, condition=self._is_condition)
        except FormulaError as error:
            self._error = error
        self._explain()
        self.changed.emit()

    def _explain(self) -> None:
        """A word that is being completed is no error yet."""
        text = self.text()
        error = self._error if text.strip() and not self.line.is_offering else None
        function = enclosing_function(text, self.line.position)
        self.line.mark((error.start, error.end) if error else None)
        for shown, words in (
            (self.message, error.cause if error else ""),
            (self.hint, f"{function.signature}: {function.help}" if function else ""),
        ):
            show_text(shown, words)

    def _enter(self) -> None:
        if self.is_valid:
            self.accepted.emit()
        elif self._error:
            self.line.position = self._error.end


class _Popup(QListView):
    closed = Signal()  # Also by a click elsewhere.

    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.closed.emit()


class _Line(QLineEdit):
    """Its places count characters as Python does. Qt counts an emoji as two."""

    entered = Signal()
    offering = Signal()

    def __init__(self) -> None:
        super().__init__(maxLength=2 * MOST_CHARACTERS + 2)  # Past the limit: none is cut unseen.
        self.setAccessibleName("Formula")
        self.names: list[str] = []
        self.marked: tuple[int, int] | None = None
        self._offers: list[Offer] = []
        self._labels = QStringListModel(self)
        self._completer = QCompleter(self._labels, self, maxVisibleItems=10)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self)
        self.popup = _Popup()
        self.popup.closed.connect(self.offering)
        self._completer.setPopup(self.popup)
        self.popup.clicked.connect(self._complete)
        self.textEdited.connect(self._on_edited)

    @property
    def position(self) -> int:
        return len(_units(self.text())[: 2 * self.cursorPosition()].decode("utf-16-le", "replace"))

    @position.setter
    def position(self, place: int) -> None:
        self.setCursorPosition(self._qt_place(place))

    @property
    def is_offering(self) -> bool:
        return self.popup.isVisible()

    def mark(self, span: tuple[int, int] | None) -> None:
        self.marked = span
        self.update()

    def mark_area(self) -> QRectF:
        """Measured from the cursor, since Qt does not say how far the text has scrolled."""
        start, end = map(self._x_of, self.marked or (0, 0))
        caret = self.cursorRect()
        return QRectF(start, caret.top(), max(end - start, _NARROWEST_MARK), caret.height())

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.marked:
            area = self.mark_area()
            with QPainter(self) as painter:
                painter.setClipRect(self.rect().adjusted(3, 1, -3, -1))
                painter.fillRect(area, translucent(colours().flagged, 0.18))
                painter.fillRect(
                    area.adjusted(0, area.height() - 2, 0, 0), QColor(colours().flagged)
                )

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Qt offers Tab here first, and to `keyPressEvent` only if the focus stays."""
        return not self.is_offering and super().focusNextPrevChild(forwards)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, has_control = event.key(), event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if self.is_offering and key in (*_ENTER_KEYS, Qt.Key.Key_Tab):
            chosen = self.popup.currentIndex()
            self._complete(chosen)
            if key in _ENTER_KEYS and not chosen.isValid():
                self.entered.emit()
        elif self.is_offering and key == Qt.Key.Key_Escape:
            self._show_offers([])
        elif key in _ENTER_KEYS:
            self.entered.emit()
        elif self.is_offering and key in _LIST_KEYS:
            event.ignore()  # The completer then moves in its list.
        elif key == Qt.Key.Key_Down or (key == Qt.Key.Key_Space and has_control):
            self._show_offers(offers(self.text(), self.position, self.names, is_asked=True))
        else:
            if key in _CURSOR_KEYS:
                self.popup.hide()
            super().keyPressEvent(event)

    def _on_edited(self) -> None:
        text = self.text()
        found = offers(text, self.position, self.names)
        is_whole = any(text[each.start : each.end].lower() == each.text.lower() for each in found)
        self._show_offers(found if not is_whole or len(found) > 1 else [], is_whole)

    def _show_offers(self, found: list[Offer], is_whole: bool = False) -> None:
        """If the word `is_whole` already, Enter must not turn it into a longer one."""
        self._offers = found
        self._labels.setStringList([offer.label for offer in found])
        if found:
            self.popup.setStyleSheet(
                f"{self.window().styleSheet()} QListView {{ border: 1px solid {colours().edge}; }}"
                "QListView::item { padding: 3px 6px; }"
            )
            widest = max(self.fontMetrics().horizontalAdvance(offer.label) for offer in found)
            left = int(min(max(self._x_of(found[0].start) - 9, 0), self.width()))
            area = QRect(left, 0, min(widest + 44, _WIDEST_POPUP), self.height() + 3)
            self._completer.complete(area)
            first = self._completer.completionModel().index(0, 0)
            self.popup.setCurrentIndex(QModelIndex() if is_whole else first)
        else:
            self.popup.hide()
        self.offering.emit()

    def _complete(self, index: QModelIndex) -> None:
        if index.isValid():
            offer = self._offers[index.row()]
            start, end = self._qt_place(offer.start), self._qt_place(offer.end)
            self.setSelection(start, end - start)
            self.insert(offer.text)
        self._show_offers([])

    def _qt_place(self, place: int) -> int:
        return len(_units(self.text()[:place])) // 2

    def _x_of(self, place: int) -> float:
        low, high = sorted((place, self.position))
        width = self.fontMetrics().horizontalAdvance(self.displayText()[low:high])
        return self.cursorRect().center().x() + 1 + (width if place > low else -width)


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
