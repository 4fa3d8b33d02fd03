"""Why the selected row is unusual."""

from gui.document import Change, Document
from gui.following import Panel
from gui.widgets.controls import column, label


class WhyPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.setLayout(column(label("Why this row", "title"), None))

    def refresh(self, changes: Change) -> None:
        pass
