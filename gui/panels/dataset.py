"""The open file and the role of each column."""

from functools import partial

from PySide6.QtCore import Signal

from engine.data.features import Role
from gui.document import Change, Document
from gui.following import Panel
from gui.widgets.controls import Chooser, ElidedLabel, clear_layout, column, row, scrolling


class DatasetPanel(Panel):
    import_options_asked = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._title = ElidedLabel(kind="title")
        self._columns = column()
        self.setLayout(column(self._title, scrolling(column(self._columns, None))))

    def refresh(self, changes: Change) -> None:
        if Change.SETTINGS in changes and self.document.table is not None:
            self._title.setText(self.document.table.path.name)
            clear_layout(self._columns)
            for name, role in self.document.roles.items():
                chooser = Chooser(partial(self.document.set_role, name), {r: r.value for r in Role})
                chooser.set_value(role)
                self._columns.addLayout(row(ElidedLabel(name), chooser))
