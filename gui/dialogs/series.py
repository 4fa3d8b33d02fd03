"""Asks whether the table is a series in time, and what tells its series apart."""

from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QWidget

from engine.analysis.result import Result
from engine.core.features import Role
from engine.pictures.series import survey_of
from gui.dialogs.form import FormDialog
from gui.state.document import Document
from gui.widgets.controls import Chooser, label

_NAME_CHARACTERS = 22


class SeriesDialog(FormDialog):
    def __init__(self, parent: QWidget, document: Document, result: Result) -> None:
        super().__init__(parent, "Series in time")
        self.close_with_files(document)
        self._document, fields = document, result.fitted.all_fields
        dates = {f.name: f.name for f in fields if f.role is Role.DATE}
        others = {f.name: f.name for f in fields if f.role is not Role.DATE}
        self.time = self._chooser({None: "Find out", "": "It is no series"} | dates)
        self.key = self._chooser({None: "Find out", "": "It is one series"} | others)
        self.second_key = self._chooser({"": "Nothing else"} | others)
        settings, form = document.settings, QFormLayout()
        self.time.set_value(settings.time)
        if settings.series_by is not None:
            for chooser, name in zip(
                (self.key, self.second_key), (*settings.series_by, ""), strict=False
            ):
                chooser.set_value(name)
        form.addRow("Time", self.time)
        form.addRow("A series for each", self.key)
        form.addRow("And for each", self.second_key)
        self._enable()

        survey = survey_of(result)
        now = survey.assumption(fields) if survey else "The table is not read as a series."
        text = f"{now}\n\nIn a series, each number is judged against its own past and future."
        self.ok = self.add_choice("OK", self._apply)
        self.fill(label(text, wrap=True), form, width=420)

    def _chooser(self, choices: dict) -> Chooser:
        return Chooser(lambda _: self._enable(), choices, characters=_NAME_CHARACTERS)

    def _enable(self) -> None:
        self.key.setEnabled(self.time.value != "")
        self.second_key.setEnabled(self.time.value != "" and bool(self.key.value))

    def _apply(self) -> None:
        keys = self.key.value and dict.fromkeys(
            filter(None, [self.key.value, self.second_key.value])
        )
        series_by = None if keys is None else tuple(keys)
        settings = replace(self._document.settings, time=self.time.value, series_by=series_by)
        self._document.edit(settings)
