"""Asks for some of a table's columns."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from gui.widgets.controls import column, frame, label


class ChooseColumns(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        text: str,
        names: Sequence[str],
        ticked: Sequence[str],
        then: Callable[[list[str]], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setSpacing(2)
        self.list.setAccessibleName("Columns")
        for name in names:
            state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(name, self.list).setCheckState(state)
        buttons = QDialogButtonBox()
        self._ok = buttons.addButton("OK", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self._ok.setEnabled(bool(ticked))
        self.list.itemChanged.connect(lambda _: self._ok.setEnabled(bool(self._ticked())))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: then(self._ticked()))
        card = frame(column(self.list, margin=6), "card")
        self.setLayout(column(label(text, wrap=True), card, buttons, margin=14, spacing=10))
        self.resize(320, 400)

    def _ticked(self) -> list[str]:
        items = map(self.list.item, range(self.list.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
