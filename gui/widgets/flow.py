"""A bar of controls that wraps onto more lines when the window is narrow."""

from PySide6.QtCore import QCoreApplication, QEvent, QSize
from PySide6.QtWidgets import QSizePolicy, QWidget

from gui.widgets.controls import frame, label, row

_GAP, _LINE_GAP = 12, 4


class FlowBar(QWidget):
    def __init__(self, gap: int = _GAP) -> None:
        super().__init__()
        self._gap = gap
        self._parts: list[QWidget] = []
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(0)

    def add(self, *controls: QWidget | str) -> QWidget:
        """Add controls and captions that stay together. Hide what is returned to hide them."""
        widgets = [label(c, "muted") if isinstance(c, str) else c for c in controls]
        if isinstance(controls[0], str) and len(widgets) > 1:
            widgets[1].setAccessibleName(controls[0])
        part = frame(row(*widgets, spacing=5))
        part.setParent(self)
        part.show()
        self._parts.append(part)
        QCoreApplication.postEvent(self, QEvent(QEvent.Type.LayoutRequest))
        return part

    def clear(self) -> None:
        while self._parts:
            part = self._parts.pop()
            part.hide()
            part.deleteLater()

    def minimumSizeHint(self) -> QSize:
        return QSize(120, self.height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self._arrange()
        return super().event(event)

    def _arrange(self) -> None:
        parts = [part for part in self._parts if not part.isHidden()]
        height = max((part.sizeHint().height() for part in parts), default=0)
        x = y = 0
        for part in parts:
            width = min(part.sizeHint().width(), self.width())
            if x and x + width > self.width():
                x, y = 0, y + height + _LINE_GAP
            part.setGeometry(x, y, width, height)
            x += width + self._gap
        self.setFixedHeight(y + height)
