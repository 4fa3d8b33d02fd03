"""Asks for a cell's right value, and for a value that means missing."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from engine.core.wording import counted, quoted
from engine.preparing.fixing import Suggestion, suggestions_in
from gui.dialogs.form import FormDialog
from gui.state import recipe_edits
from gui.state.document import Document
from gui.widgets.controls import Chooser, column, frame, label

_JOB = "suggestions"


class CellDialog(FormDialog):
    """For one column's cells in the selected rows. By default it is the blamed column."""

    def __init__(self, parent: QWidget, document: Document, name: str = "") -> None:
        super().__init__(parent, "Fix a cell")
        result, current = document.result, document.selection.current
        assert result is not None and current is not None
        self._result, self._rows = result, np.array([current])
        self._suggested: dict[str, str] = {}
        names = result.table.as_read.names
        self.columns = Chooser(self._show, {n: n for n in names}, characters=20)
        self.columns.setAccessibleName("Column")
        hits = result.judgement.findings.in_rows(self._rows)
        blamed = [n for n, k in result.cells.places.items() if k in hits.columns[hits.fail]]
        self.columns.set_value(name or next(iter(blamed), names[0]))
        self.was, self.text = label(kind="muted", wrap=True), QLineEdit()
        self.text.setAccessibleName("New value")
        count = len(document.selection)
        self._where = result.table.places.title(current)
        scope = f" in {counted(count, 'row')}" * (count > 1)
        set_cells = recipe_edits.cell_setter(document)
        self.ok = self.add_choice(
            f"Set it{scope}", lambda: set_cells(self.columns.value, self.text.text())
        )
        self.add_choice("Blank it", lambda: set_cells(self.columns.value, ""))
        self.fill(self.columns, self.was, self.text, width=420)
        self._show(self.columns.value)
        self.finished.connect(lambda: document.jobs.drop(_JOB))
        rows = self._rows
        document.jobs.start(_JOB, lambda p: suggestions_in(result, rows, p), self._suggest)

    def _suggest(self, found: list[Suggestion]) -> None:
        self._suggested = {each.column: each.text for each in found}
        if not self.text.isModified():
            self._show(self.columns.value)

    def _show(self, name: str) -> None:
        cell, suggested = (
            self._result.table.column(name).cells(self._rows)[0],
            self._suggested.get(name),
        )
        advice = f" The table suggests {quoted(suggested)}." if suggested else ""
        self.was.setText(f"{self._where} has {quoted(cell, 200) if cell else 'a blank'}.{advice}")
        self.text.setText(suggested or cell)
        self.text.selectAll()
        self.text.setFocus()


class MissingDialog(FormDialog):
    def __init__(
        self, parent: QWidget, document: Document, value: str = "", name: str = ""
    ) -> None:
        super().__init__(parent, "Missing value")
        assert document.table is not None
        ticked = {name, *(n for n, own in document.recipe.missing if own == value)}
        self.value, self.list = QLineEdit(value, placeholderText="Such as 0 or -999"), QListWidget()
        self.value.setAccessibleName("Value")
        self.list.setAccessibleName("Columns")
        self.list.setUniformItemSizes(True)
        self.list.setSpacing(2)
        for each in document.table.as_read.names:
            state = Qt.CheckState.Checked if each in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(each, self.list).setCheckState(state)
        self.ok = self.add_choice(
            "Read it as a blank",
            lambda: recipe_edits.set_missing(
                document, self.value.text().strip(), self._ticked(), value
            ),
        )
        for signal in self.value.textChanged, self.list.itemChanged:
            signal.connect(lambda _: self._check())
        self._check()
        headings = (label(text, "heading") for text in ("This value", "means missing in"))
        card = frame(column(self.list, margin=6), "card")
        self.fill(next(headings), self.value, next(headings), card, width=380, height=420)

    def _check(self) -> None:
        self.ok.setEnabled(bool(self.value.text().strip() and self._ticked()))

    def _ticked(self) -> list[str]:
        items = map(self.list.item, range(self.list.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
