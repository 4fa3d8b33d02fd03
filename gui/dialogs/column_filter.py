"""Filters one column as a spreadsheet does: by its values, or by a range of numbers or dates."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListView, QWidget

from engine.cells import arrow
from engine.core.arrays import Flags, Integers
from engine.core.errors import SettingsError
from engine.core.features import DAY, Field, Role
from engine.core.wording import one_line, quoted, show_value
from engine.formulas import between, spell_name
from engine.pictures.filtering import Offer
from gui.dialogs.form import FormDialog
from gui.state import recipe_edits
from gui.state.document import Document
from gui.widgets.controls import Chooser, button, column, frame, label, row, show_text
from gui.widgets.models import NO_PARENT, Index

_JOB = "filter values"
_MOST_LISTED, _LONGEST_VALUE = 5_000, 80


class _Values(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.offer: Offer | None = None
        self.found: Integers = np.empty(0, np.intp)
        self.are_ticked: Flags = np.empty(0, bool)

    def show(self, offer: Offer | None, found: Integers, are_ticked: Flags) -> None:
        self.beginResetModel()
        self.offer, self.found, self.are_ticked = offer, found, are_ticked
        self.endResetModel()

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return min(len(self.found), _MOST_LISTED)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        place = self.found[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole:
            return Qt.CheckState.Checked if self.are_ticked[place] else Qt.CheckState.Unchecked
        if role == Qt.ItemDataRole.DisplayRole and self.offer:
            text = one_line(self.offer.values[place].as_py(), _LONGEST_VALUE)
            return f"{text}  ({self.offer.counts[place]:,})"
        return None

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        self.are_ticked[self.found[index.row()]] = Qt.CheckState(value) == Qt.CheckState.Checked
        self.dataChanged.emit(index, index)
        return True


class FilterDialog(FormDialog):
    def __init__(self, parent: QWidget, document: Document, name: str = "") -> None:
        super().__init__(parent, "Filter")
        self.close_with_files(document)
        assert document.table is not None
        self._document, self._table, self._formula = document, document.table, ""
        self._roles = document.roles
        self.columns = Chooser(self._load, {n: n for n in self._table.names}, characters=20)
        self.columns.setAccessibleName("Column")
        self.columns.set_value(name)
        self.low, self.high = ends = QLineEdit(), QLineEdit()
        self._range = frame(row(label("From"), self.low, label("to"), self.high))
        self.search = QLineEdit(placeholderText="Find values", clearButtonEnabled=True)
        self.values, self.list = _Values(self), QListView()
        self.list.setUniformItemSizes(True)
        self.list.setSpacing(2)
        self.list.setModel(self.values)
        ticks = (button(t, partial(self.tick_all, t == "All"), "link") for t in ("All", "None"))
        card = frame(column(self.list, margin=6), "card")
        self._cut_short = label(f"Only {_MOST_LISTED:,} are listed. Find the others.", "muted")
        self._listing = frame(column(row(self.search, *ticks), card, self._cut_short))
        self.blanks, self.problem = QCheckBox(), label(kind="problem", wrap=True)
        for widget, name_ in zip((*ends, self.list), ("From", "To", "Values"), strict=True):
            widget.setAccessibleName(name_)
        self.search.textChanged.connect(self._find)
        for signal in *(e.textChanged for e in ends), self.values.dataChanged, self.blanks.toggled:
            signal.connect(lambda *_: self._check())
        self.ok = self.add_choice("Filter", partial(self._finish, recipe_edits.set_filter))
        only = partial(self._finish, recipe_edits.analyse_filtered)
        self.only = self.add_choice("Analyse only these rows", only)
        self.fill(self.columns, self._range, self._listing, self.blanks, self.problem, width=440)
        self.finished.connect(lambda: document.jobs.drop(_JOB))
        self._load(self.columns.value)

    def tick_all(self, is_ticked: bool) -> None:
        values = self.values
        values.are_ticked[values.found] = is_ticked
        values.show(values.offer, values.found, values.are_ticked)
        self.blanks.setChecked(is_ticked and not self.search.text())
        self._check()

    def _load(self, name: str) -> None:
        document = self._document
        self.values.show(None, np.empty(0, np.intp), np.empty(0, bool))
        self._check()
        formula = dict(document.recipe.filters).get(name, "")
        work = partial(Offer.of, self._table, name, self._roles, formula)
        document.jobs.start(_JOB, lambda _: work(), self._show)

    def _show(self, offer: Offer) -> None:
        has_list = len(offer.values) > 0 or offer.span is None
        self._range.setVisible(not has_list)
        self._listing.setVisible(has_list)
        self.blanks.setText(f"Blanks  ({offer.blank_count:,})")
        self.blanks.setVisible(offer.blank_count > 0)
        self.search.clear()
        ends = zip(offer.span or (), offer.passing_span or offer.span or (), strict=True)
        for field, (end, passing) in zip((self.low, self.high), ends, strict=False):
            field.setPlaceholderText(self._spelled(offer, end))
            field.setText("" if passing == end else self._spelled(offer, passing))
        is_filtered = offer.name in dict(self._document.recipe.filters)
        self.blanks.setChecked(
            offer.blanks_pass and (has_list or is_filtered) and offer.blank_count > 0
        )
        self.values.show(offer, np.arange(len(offer.values)), offer.are_passing.copy())
        self._check()
        self.adjustSize()
        self.resize(440, 440 if has_list else self.minimumSizeHint().height())
        (self.search if has_list else self.low).setFocus()

    def _find(self, text: str) -> None:
        """As in a spreadsheet, what is found is ticked, and nothing else."""
        if offer := self.values.offer:
            found, are_ticked = offer.containing(text), np.zeros(len(offer.values), bool)
            self.values.show(offer, found, are_ticked)
            self.tick_all(True)

    def _check(self) -> None:
        offer, problem = self.values.offer, ""
        try:
            self._formula = self._written(offer) if offer else ""
        except SettingsError as error:
            problem = str(error)
        self._cut_short.setVisible(len(self.values.found) > _MOST_LISTED)
        show_text(self.problem, problem)
        self.ok.setEnabled(bool(offer) and not problem)
        self.only.setEnabled(self.ok.isEnabled() and bool(self._formula))

    def _written(self, offer: Offer) -> str:
        has_blanks = self.blanks.isChecked()
        if not self._listing.isHidden():
            are_ticked = self.values.are_ticked
            if not (are_ticked.any() or (has_blanks and offer.blank_count)):
                raise SettingsError("Tick a value.")
            return offer.formula(are_ticked, has_blanks)
        low, high = (self._read(offer, field.text()) for field in (self.low, self.high))
        if high is not None and offer.has_times and ":" not in self.high.text():
            high += DAY - 1  # Up to a date means all of that day.
        formula = "" if low is None and high is None else between(offer.name, low, high, offer.role)
        blank = f"isblank({spell_name(offer.name)})"
        return " or ".join(filter(None, [formula, blank * has_blanks]))

    def _read(self, offer: Offer, text: str) -> float | None:
        """As the column's own cells are read."""
        if not text.strip():
            return None
        spelling = self._table.column(offer.name).spelling
        parse = spelling.parse_dates if offer.role is Role.DATE else spelling.parse_numbers
        if not np.isfinite(value := float(parse(arrow.strings([text])).values[0])):
            raise SettingsError(f"{quoted(text)} is not a {offer.role.lower()}.")
        return value

    def _spelled(self, offer: Offer, value: float) -> str:
        text = show_value(Field("", offer.role), value, 15).replace(",", "")
        return text.replace(".", self._table.column(offer.name).spelling.found_mark or ".")

    def _finish(self, edit: Callable[[Document, str, str], None]) -> None:
        edit(self._document, self.columns.value, self._formula)
