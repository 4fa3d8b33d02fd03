"""Shares the room among the viewer's four panes."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QTabBar, QWidget

from gui.widgets.controls import column, frame

_ROOMY_HEIGHT = 480


class Panes(QSplitter):
    """All four where there is room. Otherwise the diagram, and tabs for the pane beside it."""

    def __init__(self, diagram: QWidget, cuts: QWidget, rules: QWidget, lengths: QWidget) -> None:
        super().__init__(childrenCollapsible=False)
        self._beside = [cuts, rules, lengths]
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for title in "Splits", "Rules", "Path lengths":
            self.tabs.addTab(title)
        self.tabs.setAccessibleName("Beside the tree")
        self.tabs.currentChanged.connect(self._arrange)
        self._left, self._right = (
            QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False) for _ in range(2)
        )
        self._left.addWidget(diagram)
        for pane in self._beside:
            self._right.addWidget(pane)
        self.addWidget(self._left)
        self.addWidget(frame(column(self.tabs, self._right, spacing=4)))
        self.setSizes([5_800, 4_200])
        self._is_roomy = False
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_roomy != (self.height() >= _ROOMY_HEIGHT):
            self._is_roomy = not self._is_roomy
            self._arrange()

    def _arrange(self) -> None:
        (self._left if self._is_roomy else self._right).addWidget(self._beside[-1])
        self.tabs.setVisible(not self._is_roomy)
        for place, pane in enumerate(self._beside):
            pane.setVisible(self._is_roomy or place == self.tabs.currentIndex())
        self._left.setSizes([7_000, 3_000])
        self._right.setSizes([6_400, 3_600, 3_600])
