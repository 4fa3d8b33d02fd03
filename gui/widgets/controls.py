"""Small controls, made so that a file's text is never read as markup."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui.state.guard import guarded
from gui.widgets.painting import scaled_font
from gui.widgets.theme import icon

_LONGEST_TOOLTIP = 600
_TYPE_SCALES = {"display": 2.3, "headline": 1.35, "title": 1.1, "strong": 1.0, "heading": 0.95}


def rich(text: str) -> str:
    """Text that is safe where Qt or pyqtgraph would read HTML."""
    return html.escape(text).replace("\n", "<br>")


def tooltip(text: str) -> str:
    short = text if len(text) <= _LONGEST_TOOLTIP else text[:_LONGEST_TOOLTIP] + "…"
    if not text:
        return ""
    wrap = max(map(len, short.split("\n"))) > 60
    return f"<p style='white-space:{'pre-wrap' if wrap else 'pre'}'>{rich(short)}</p>"


def no_shortcut(text: str) -> str:
    """Text for a button or menu, where & would otherwise mark a shortcut."""
    return text.replace("&", "&&")


def _style_label(made: QLabel, kind: str) -> None:
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("kind", kind)
    if kind in _TYPE_SCALES:
        made.setFont(scaled_font(made.font(), _TYPE_SCALES[kind], bold=True))


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    """Kinds: display, headline, title, strong, heading, muted, note, advice and problem."""
    made = QLabel(text, wordWrap=wrap)
    _style_label(made, kind)
    if wrap:
        made.setMinimumWidth(40)  # One long word must not widen the panel.
    return made


def show_text(line: QLabel, text: str) -> None:
    """With no text, it takes no room."""
    line.setText(text)
    line.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line that ends in … when it does not fit, with all of it in the tooltip."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__()
        _style_label(self, kind)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text.replace("\n", " "))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)


def button(text: str, on_click: Callable[[], object], kind: str = "", tip: str = "") -> QPushButton:
    """Kinds: primary, link, warning and tile, and problem and good for the verdicts."""
    made = QPushButton(no_shortcut(text), autoDefault=False)
    made.setProperty("kind", kind)
    made.setToolTip(tooltip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if kind == "link":
        made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.clicked.connect(lambda: on_click())
    return made


def tool_button(action: QAction) -> QToolButton:
    made = QToolButton()
    made.setIconSize(QSize(17, 17))
    made.setDefaultAction(action)
    return made


def fold(text: str, on_toggled: Callable[[bool], object]) -> QToolButton:
    """A heading that opens and closes what is under it."""
    made = QToolButton()
    made.setText(text)
    made.setCheckable(True)
    made.setProperty("kind", "fold")
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.setIcon(icon("right"))
    made.toggled.connect(lambda is_open: made.setIcon(icon("down" if is_open else "right")))
    made.toggled.connect(on_toggled)
    return made


MenuEntry = QAction | tuple[str, Callable[[], object]] | None


def popup_menu(parent: QWidget, entries: Iterable[MenuEntry], at: QPoint) -> None:
    """None is a dividing line."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QAction):
            menu.addAction(entry)
        else:
            menu.addAction(no_shortcut(entry[0]), entry[1])
    menu.popup(at)


class Chooser(QComboBox):
    """A drop-down list of values with labels. `on_choice` hears only what the user chooses."""

    def __init__(
        self,
        on_choice: Callable[[Any], object],
        choices: Mapping[Any, str] | None = None,
        tip: str = "",
        characters: int = 0,
    ) -> None:
        """Give a width in `characters` where the labels come from the file."""
        super().__init__(maxVisibleItems=18)
        self._choices: dict[Any, str] = {}
        self.setToolTip(tooltip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        policy = QComboBox.SizeAdjustPolicy
        self.setSizeAdjustPolicy(
            policy.AdjustToMinimumContentsLengthWithIcon if characters else policy.AdjustToContents
        )
        self.setMinimumContentsLength(characters)
        self.set_choices(choices or {})
        self.activated.connect(lambda _: on_choice(self.value))

    @property
    def value(self) -> Any:
        return list(self._choices)[self.currentIndex()] if self._choices else None

    def set_value(self, value: Any) -> None:
        if value in self._choices:
            self.setCurrentIndex(list(self._choices).index(value))

    def set_choices(self, choices: Mapping[Any, str]) -> None:
        """The chosen value stays, if it is still among them."""
        if list(choices.items()) != list(self._choices.items()):
            value, self._choices = self.value, dict(choices)
            self.clear()
            self.addItems(list(self._choices.values()))
            self.set_value(value)

    def choose(self, value: Any) -> None:
        """As if the user had chosen it."""
        self.set_value(value)
        self.activated.emit(self.currentIndex())

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long choice off in the middle of a letter."""
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideMiddle, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 28, 480))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling a panel must not change the analysis on the way.


Part = QWidget | QLayout | None


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """Side by side. None stands for a stretching gap."""
    layout = QHBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    """One above the other. None stands for a stretching gap."""
    layout = QVBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], margin: int, spacing: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def frame(layout: QLayout | None = None, kind: str = "") -> QFrame:
    """A widget around a layout. Kinds: card, chip, caution, drop, and rule for a dividing line."""
    made = QFrame()
    made.setProperty("kind", kind)
    if layout is not None:
        made.setLayout(layout)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    """Scrolls up and down when the layout does not fit."""
    content = frame(layout)
    content.setObjectName("scrolled")
    content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear_layout(inner)
