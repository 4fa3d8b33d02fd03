"""Asks for some of a table's columns."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt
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
        for word, state in ("All", Qt.CheckState.Checked), ("None", Qt.CheckState.Unchecked):
            ticker = buttons.addButton(word, QDialogButtonBox.ButtonRole.ResetRole)
            ticker.clicked.connect(lambda _, state=state: self._tick_all(state))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: then(self._ticked()))
        card = frame(column(self.list, margin=6), "card")
        self.setLayout(column(label(text, wrap=True), card, buttons, margin=14, spacing=10))
        self._ok.setDefault(True)
        self.resize(380, 400)

    def _tick_all(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.list):
            for place in range(self.list.count()):
                self.list.item(place).setCheckState(state)
        self._ok.setEnabled(state == Qt.CheckState.Checked)

    def _ticked(self) -> list[str]:
        items = map(self.list.item, range(self.list.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
