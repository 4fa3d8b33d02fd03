"""Lets the user say how a file is to be read, beside a preview that follows each choice."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QHeaderView, QTableView, QWidget

from engine.cells.options import DATE_ORDERS, DECIMAL_MARKS, DELIMITERS, ENCODINGS, ImportOptions
from engine.reading.files import Preview
from gui.dialogs.form import FormDialog
from gui.dialogs.import_preview import PreviewModel, Sheet, read_preview
from gui.state.jobs import Jobs
from gui.widgets.controls import Chooser, ElidedLabel, button, column, frame, label, row, scrolling

_JOB = "import preview"
_WIDEST_COLUMN = 240
_EXAMPLES = {
    ".": "1,234.5",
    ",": "1.234,5",
    "dmy": "31/12/25",
    "mdy": "12/31/25",
    "ymd": "25/12/31",
}
# Each option's caption and tooltip.
_OPTIONS = {
    "sheet": ("Sheet", "The workbook's sheet that holds the table."),
    "encoding": ("Encoding", "Change it if letters with accents look wrong."),
    "delimiter": ("Delimiter", "The character between the cells of a row."),
    "header_row": ("Header row", "The row with the columns' names. Those above it are left out."),
    "decimal_mark": ("Decimal mark", "Decides whether 1,234 is a little over one, or a thousand."),
    "date_order": ("Date order", "Decides whether 03/04/2025 is in April or in March."),
    "skip_malformed": ("Malformed rows", "Those with too many fields, or a quote left open."),
}


class ImportDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        jobs: Jobs,
        path: Path,
        options: ImportOptions,
        then: Callable[[ImportOptions], object],
    ) -> None:
        super().__init__(parent, "Import options")
        self._jobs, self._path, self.options = jobs, path, options
        self.choosers: dict[str, Chooser] = {}
        self._fields: dict[str, QWidget] = {}
        for name, (caption, tip) in _OPTIONS.items():
            chooser = Chooser(partial(self._on_choice, name), tip=tip, characters=22)
            chooser.setAccessibleName(caption)
            self.choosers[name] = chooser
            self._fields[name] = frame(column(label(caption, "heading"), chooser, spacing=3))
        self.reset = button("Set all to Automatic", lambda: self._read(ImportOptions()), "link")

        self.preview = PreviewModel(self)
        self.status = ElidedLabel(kind="muted")
        self.as_written = QCheckBox("Show cells as written")
        self.as_written.toggled.connect(lambda _: self._show_sheet(self.preview.sheet))
        self._table = self._make_table()
        self.notes = label(kind="problem", wrap=True)
        self._notes_area = scrolling(column(self.notes))

        self.open_button = self.add_choice("Open", lambda: then(self.options))
        self.finished.connect(lambda _: jobs.drop(_JOB))

        choices = column(*self._fields.values(), row(self.reset, None), None, margin=12, spacing=10)
        shown = column(
            row(self.status, None, self.as_written), self._table, self._notes_area, margin=12
        )
        shown.setStretchFactor(self._table, 1)
        sides = row(frame(choices, "card"), frame(shown, "card"), spacing=8)
        sides.setStretch(1, 1)
        width = min(1000, max(parent.width() - 60, 700))
        self.fill(ElidedLabel(path.name, "title"), sides, width=width, height=580)
        self._show_choices(Preview(options))
        self._notes_area.hide()
        self._read(options)

    def _make_table(self) -> QTableView:
        table = QTableView(wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setAccessibleName("Preview")
        table.setModel(self.preview)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        table.horizontalHeader().setHighlightSections(False)
        lines = table.verticalHeader()
        lines.setHighlightSections(False)
        lines.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        lines.setDefaultSectionSize(self.fontMetrics().height() + 8)
        lines.setMinimumWidth(self.fontMetrics().horizontalAdvance("000000"))
        return table

    def _on_choice(self, name: str, value: Any) -> None:
        options = replace(self.options, **{name: value})
        self._read(replace(options, header_row=None) if name == "sheet" else options)

    def _read(self, options: ImportOptions) -> None:
        self.options = options
        self.status.setText("Reading…")
        self.reset.setEnabled(options != ImportOptions())
        self._jobs.start(_JOB, partial(read_preview, self._path, options), self._show)

    def _show(self, outcome: tuple[Preview, Sheet]) -> None:
        preview, sheet = outcome
        table = preview.table
        self._show_choices(preview)
        self._show_sheet(sheet)
        self.open_button.setEnabled(table is not None)
        self.as_written.setVisible(table is not None)
        if table is None:
            self.status.setText("The start of the file" if sheet.lines else "")
        else:
            columns = f" of the first {len(sheet.columns)} columns" * (
                len(sheet.columns) < len(table.columns)
            )
            self.status.setText(
                f"The first rows{columns}, by their {table.source.row_noun} in the file"
            )
        text = preview.problem if table is None else "\n".join(table.notes[:50])
        self.notes.setText(text)
        self._notes_area.setVisible(bool(text))
        needed = self.notes.heightForWidth(max(self._table.width(), 400))
        self._notes_area.setFixedHeight(max(min(needed, 7 * self.fontMetrics().height()), 0))

    def _show_sheet(self, sheet: Sheet) -> None:
        as_written, metrics = self.as_written.isChecked(), self.fontMetrics()
        self.preview.show_sheet(sheet, as_written)
        for k, shown in enumerate(sheet.columns):
            cells = [
                *(shown.written if as_written else shown.understood),
                *shown.heading.split("\n"),
            ]
            widest = max(metrics.horizontalAdvance(c[:60]) for c in sorted(cells, key=len)[-3:])
            self._table.setColumnWidth(k, min(widest + 22, _WIDEST_COLUMN))

    def _show_choices(self, preview: Preview) -> None:
        noun = preview.row_noun.capitalize()
        rows = {
            line: f"{noun} {line}: {' '.join(', '.join(filter(None, cells[:9])).split())[:50]}"
            for line, cells in preview.head
            if "".join(cells).strip()
        }
        choices: dict[str, Mapping[Any, str]] = {
            "sheet": {name: name for name in preview.sheets},
            "encoding": ENCODINGS,
            "delimiter": {mark: word.capitalize() for mark, word in DELIMITERS.items()},
            "header_row": {0: "None", **rows},
            "decimal_mark": _with_examples(DECIMAL_MARKS),
            "date_order": _with_examples(DATE_ORDERS),
            "skip_malformed": {True: "List them and leave them out"},
        }
        detected: dict[str, Mapping[Any, str]] = {
            **choices,
            "delimiter": DELIMITERS,
            "header_row": {0: "none", **{line: f"{preview.row_noun} {line}" for line in rows}},
            "decimal_mark": DECIMAL_MARKS,
            "date_order": DATE_ORDERS,
        }
        for name, chooser in self.choosers.items():
            asked, found = getattr(self.options, name), getattr(preview.options, name)
            is_detected = asked is None and found is not None
            automatic = (
                f"Automatic ({detected[name].get(found, found)})" if is_detected else "Automatic"
            )
            automatic = "Refuse the file" if name == "skip_malformed" else automatic
            other = {} if asked is None or asked in choices[name] else {asked: str(asked)}
            chooser.set_choices({None: automatic, **choices[name], **other})
            chooser.set_value(asked)
        is_text = preview.row_noun == "line" and not preview.sheets
        self._fields["sheet"].setVisible(bool(preview.sheets))
        for name in "encoding", "delimiter", "skip_malformed":
            self._fields[name].setVisible(is_text)
        self._fields["header_row"].setVisible(is_text or bool(preview.sheets))


def _with_examples(words: Mapping[str, str]) -> dict[str, str]:
    return {value: f"{word.capitalize()}: {_EXAMPLES[value]}" for value, word in words.items()}
