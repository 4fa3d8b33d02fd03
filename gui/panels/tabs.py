"""The views, each built when its tab is first shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from gui.plots.picture import Picture
from gui.state.document import Document
from gui.views import VIEWS, find_view
from gui.views.base import View
from gui.widgets.controls import column, frame, no_shortcut, row, tool_button


class ViewTabs(QTabWidget):
    def __init__(self, document: Document, tools: list[QAction]) -> None:
        super().__init__()
        self._document = document
        self._views: dict[str, View] = {}
        self._pages: dict[str, QWidget] = {name: frame(column()) for name in VIEWS}
        for name, page in self._pages.items():
            page.setContentsMargins(0, 6, 0, 0)
            title, question = VIEWS[name]
            self.setTabToolTip(self.addTab(page, title), question)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.setCornerWidget(frame(row(*map(tool_button, tools), spacing=0)))
        self.currentChanged.connect(lambda place: self.show_view(list(VIEWS)[place]))
        self.show_view(next(iter(VIEWS)))

    def show_view(self, name: str) -> View:
        if name not in self._views:
            view = self._views[name] = find_view(name)(self._document)
            if layout := self._pages[name].layout():
                layout.addWidget(view)
        self.setCurrentWidget(self._pages[name])
        return self._views[name]

    def pictures(self) -> list[Picture]:
        """Those on show."""
        return [p for p in self.currentWidget().findChildren(Picture) if p.isVisible()]

    def with_picture(self, use: Callable[[Picture], object]) -> None:
        """Use the picture on show or, if there are several, the one that the user picks."""
        pictures = self.pictures()
        if len(pictures) == 1:
            use(pictures[0])
        elif pictures:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for picture in pictures:
                menu.addAction(no_shortcut(picture.name), partial(use, picture))
            menu.popup(self.cornerWidget().mapToGlobal(self.cornerWidget().rect().bottomLeft()))
