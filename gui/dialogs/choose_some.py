"""Asks for some of a list: columns, sheets or files."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from gui.dialogs.form import FormDialog
from gui.widgets.controls import button, column, frame, label, row
from gui.widgets.tick_list import TickList


class ChooseSome(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        text: str,
        names: Sequence[str],
        ticked: Sequence[str],
        then: Callable[[list[str]], object],
    ) -> None:
        super().__init__(parent, title)
        self.list = TickList(title, names, ticked)
        self.ok = self.add_choice("OK", lambda: then(self.list.ticked))
        self.ok.setEnabled(bool(ticked))
        self.list.changed.connect(lambda: self.ok.setEnabled(bool(self.list.ticked)))
        every = button("All", lambda: self.list.tick(names), "link")
        none = button("None", lambda: self.list.tick(()), "link")
        card = frame(column(self.list, margin=6), "card")
        self.fill(label(text, wrap=True), row(every, none, None), card, width=380, height=420)
        self.list.setFocus()
