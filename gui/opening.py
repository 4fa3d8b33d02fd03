"""Opens tables and samples. Whatever is open stays as it was until the new one is ready."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.analysis import Result, Settings, analyse, settings_for
from engine.data.options import ImportOptions
from engine.data.reading import SUFFIXES, read_table
from engine.data.table import Table
from engine.errors import AnalysisError, IsoscopeError, SettingsError
from engine.progress import Progress
from engine.samples import Sample
from gui.dialogs.files import ask_to_open
from gui.dialogs.messages import tell
from gui.document import Document, Edits
from gui.storage import data_folder, recent_files, set_recent_files


class Opener:
    def __init__(self, window: QWidget, document: Document) -> None:
        self._window, self._document = window, document

    def ask_to_open(self) -> None:
        ask_to_open(self._window, "Open", SUFFIXES, self.open_path)

    def open_path(self, path: Path) -> None:
        self._open_table(path, ImportOptions(), Settings())

    def open_sample(self, sample: Sample) -> None:
        folder = data_folder("samples")
        self._document.jobs.start(
            "open",
            lambda _: sample.write(folder),
            lambda path: self._open_table(path, ImportOptions(), sample.settings),
            title="Opening",
        )

    def ask_import_options(self) -> None:
        if (table := self._document.table) is not None:
            self._ask_import_options(table.path, table.options, self._document.settings)

    def close(self) -> None:
        self._document.load(None, None, Edits())

    def _ask_import_options(self, path: Path, options: ImportOptions, settings: Settings) -> None:
        from gui.dialogs.import_options import ask_import_options

        ask_import_options(
            self._window,
            self._document.jobs,
            path,
            options,
            lambda chosen: self._open_table(path, chosen, settings),
        )

    def _open_table(self, path: Path, options: ImportOptions, settings: Settings) -> None:
        def work(progress: Progress) -> tuple[Table, Result | IsoscopeError]:
            table = read_table(path, options, progress.part(0, 0.5, "Reading"))
            try:
                return table, analyse(table, settings_for(table, settings), progress.part(0.5, 1))
            except (AnalysisError, SettingsError) as error:
                return table, error

        def refuse(error: IsoscopeError, table: Table | None = None) -> None:
            choices = {"Import options…": lambda: self._ask_import_options(path, options, settings)}
            if table is not None:
                edits = Edits(settings_for(table, settings))
                choices["Open anyway"] = lambda: self._document.load(table, None, edits, str(error))
            tell(
                self._window,
                f"{path.name} was not opened.",
                str(error),
                choices if path.is_file() else {},
            )

        def show(opened: tuple[Table, Result | IsoscopeError]) -> None:
            table, outcome = opened
            if isinstance(outcome, IsoscopeError):
                refuse(outcome, table)
                return
            if path.parent != data_folder("samples"):
                set_recent_files([path, *recent_files()])
            self._document.load(table, outcome, Edits(outcome.settings))

        self._document.jobs.start("open", work, show, title="Opening", failed=refuse)
