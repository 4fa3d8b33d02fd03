"""Lays out the panels around an open table."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QSplitter, QWidget

from gui.files.preferences import preferences
from gui.panels.dataset import DatasetPanel
from gui.panels.headline import Headline
from gui.panels.method import MethodPanel
from gui.panels.review import ReviewPanel
from gui.panels.rows.panel import RowsPanel
from gui.panels.tabs import ViewTabs
from gui.panels.why import WhyPanel
from gui.state.document import Document
from gui.widgets.controls import column, frame

_GAP = 6
_SIDE_WIDTH, _LEAST_SIDE_WIDTH = 262, 220


class Workspace(QWidget):
    def __init__(self, document: Document, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        others = "export_all", "export_shown", "export_selected", "report", "save", "score"
        exports = [actions[name] for name in others]
        self.headline = Headline(document, actions["open"], actions["export_flagged"], exports)
        self.dataset, self.method = DatasetPanel(document), MethodPanel(document)
        self.tabs = ViewTabs(document, [actions[n] for n in ("lasso", "save_picture", "enlarge")])
        self.rows, self.why = RowsPanel(document), WhyPanel(document)
        self.review = ReviewPanel(document, actions["confirm"], actions["dismiss"])
        self.dataset.import_options_asked.connect(actions["import_options"].trigger)
        self.review.note.returnPressed.connect(self.rows.view.setFocus)

        left_parts = column(_card(self.dataset), _card(self.method), spacing=_GAP)
        left_parts.setStretch(0, 1)
        right_parts = column(_card(self.why), _card(self.review), spacing=_GAP)
        right_parts.setStretch(0, 1)
        left, right, table = frame(left_parts), frame(right_parts), _card(self.rows, 6)
        self._around_views = left, right, table
        down = _splitter(Qt.Orientation.Vertical, {_card(self.tabs, 6): 400, table: 230})
        down.setStretchFactor(0, 3)
        down.setStretchFactor(1, 2)
        centre = frame(column(self.headline, down, spacing=_GAP))
        down.setSizePolicy(self.tabs.sizePolicy())
        widths = {left: _SIDE_WIDTH, centre: 740, right: _SIDE_WIDTH}
        across = _splitter(Qt.Orientation.Horizontal, widths)
        across.setStretchFactor(1, 1)
        for side in left, right:
            side.setMinimumWidth(_LEAST_SIDE_WIDTH)
        self.setLayout(column(across))
        self.setContentsMargins(_GAP, 2, _GAP, 0)

        self._splitters = {"layout/across": across, "layout/down": down}
        for key, splitter in self._splitters.items():
            if isinstance(state := preferences().value(key), QByteArray):
                splitter.restoreState(state)

    def enlarge_view(self, is_enlarged: bool) -> None:
        for part in self._around_views:
            part.setVisible(not is_enlarged)

    def remember_layout(self) -> None:
        for key, splitter in self._splitters.items():
            preferences().setValue(key, splitter.saveState())


def _card(panel: QWidget, margin: int = 9) -> QFrame:
    return frame(column(panel, margin=margin), "card")


def _splitter(orientation: Qt.Orientation, sizes: Mapping[QFrame, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=_GAP)
    for part in sizes:
        splitter.addWidget(part)
    splitter.setSizes(list(sizes.values()))
    return splitter
