"""Exports the rows that are on screen when the user asks."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.analysis import Result
from engine.arrays import Integers
from engine.storage.export import export_rows
from engine.wording import counted
from gui.dialogs.files import ask_to_save
from gui.document import Document

_KINDS = {".csv": "CSV", ".xlsx": "Excel workbook", ".parquet": "Parquet"}


class Exporter:
    def __init__(
        self, window: QWidget, document: Document, announce: Callable[[str], None]
    ) -> None:
        self._window, self._document, self._announce = window, document, announce

    def ask_to_export(self, kind: str, pick_rows: Callable[[Result], Integers]) -> None:
        """The rows are picked once the file is named, as a running analysis may end meanwhile."""
        if (table := self._document.table) is not None:
            stem = f"{table.path.stem}-{kind}"
            title = f"Export {kind} rows"
            ask_to_save(
                self._window, title, stem, _KINDS, lambda path: self._export(path, pick_rows)
            )

    def _export(self, path: Path, pick_rows: Callable[[Result], Integers]) -> None:
        if (result := self._document.result) is None:
            return
        rows = pick_rows(result)
        self._document.jobs.start(
            ("write", path),
            lambda progress: export_rows(result, path, rows, progress),
            lambda _: self._announce(f"Exported {counted(len(rows), 'row')} to {path}"),
            title="Exporting",
        )
