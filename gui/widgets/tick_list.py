"""A list of names to tick."""

from collections.abc import Collection, Iterable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget


class TickList(QListWidget):
    changed = Signal()

    def __init__(self, title: str, names: Iterable[str], ticked: Collection[str]) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setUniformItemSizes(True)
        self.setSpacing(2)
        self.addItems(list(names))
        self.tick(ticked)
        self.itemChanged.connect(self.changed)

    @property
    def ticked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]

    def tick(self, names: Collection[str]) -> None:
        """These, and no others."""
        wanted, state = set(names), Qt.CheckState
        with QSignalBlocker(self):
            for item in map(self.item, range(self.count())):
                item.setCheckState(state.Checked if item.text() in wanted else state.Unchecked)
        self.changed.emit()
