"""Saves the project, and sees to it that unsaved work is never lost without asking."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtWidgets import QMessageBox, QWidget

from engine.core.errors import WriteError
from engine.project.file import SUFFIX, Project, save_project
from gui.dialogs.files import ask_to_save
from gui.dialogs.messages import tell
from gui.files.preferences import recent_files, set_recent_files
from gui.files.recovery import Recovery
from gui.state.document import Change, Document, Edits


def _nothing() -> None:
    pass


class Saver(QObject):
    saved = Signal(object)  # The project's path.

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.project_path: Path | None = None
        self.recovery = Recovery()
        self._saved: Edits | None = Edits()  # None if nothing that is open has been saved so.
        document.changed.connect(self._on_changed)

    @property
    def has_unsaved_work(self) -> bool:
        edits, saved = self._document.history.state, self._saved
        if self._document.table is None:
            return False
        if saved and self.project_path is None:
            # Moving the cut is looking around, and not worth a question.
            saved = replace(
                saved, settings=replace(saved.settings, threshold=edits.settings.threshold)
            )
        return edits != saved

    def begin(self, project_path: Path | None, saved: Edits | None) -> None:
        """Call before the document loads other work, with what of it is already on disk."""
        self.project_path, self._saved = project_path, saved

    def after_asking(self, then: Callable[[], object]) -> None:
        """Do something that ends the present work, unless the user would rather keep it."""
        if not self.has_unsaved_work:
            then()
            return
        choices = {"Save…": lambda: self.save(then)} if self._document.result else {}
        tell(
            self._window,
            "Save this work as a project first?",
            "Otherwise the verdicts, notes and settings that you have not saved are lost.",
            {**choices, "Discard": then},
            closing="Cancel",
            icon=QMessageBox.Icon.Question,
        )

    def save(self, then: Callable[[], object] = _nothing) -> None:
        if self.project_path:
            self.save_to(self.project_path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = _nothing) -> None:
        if (table := self._document.table) is not None:
            stem, kinds = (self.project_path or table.path).stem, {SUFFIX: "Isoscope project"}
            ask_to_save(self._window, "Save project", stem, kinds, lambda p: self.save_to(p, then))

    def save_to(self, path: Path, then: Callable[[], object] = _nothing) -> None:
        document = self._document
        if (result := document.result) is None:
            return
        edits, source_hash = Edits(result.settings, document.review), document.source_hash

        def on_saved(_: None) -> None:
            set_recent_files([path, *recent_files()])
            if document.table is result.table:
                self.begin(path, edits)
                self._keep_verdicts()
            self.saved.emit(path)
            if document.review is edits.review:
                then()
            elif then is not _nothing:  # More verdicts were given while it was saving.
                self.after_asking(then)

        document.jobs.start(
            path,
            lambda progress: save_project(
                Project.of(result, source_hash, edits.review), path, progress
            ),
            on_saved,
            title="Saving",
        )

    @Slot(object)
    def _on_changed(self, changes: Change) -> None:
        if Change.REVIEW in changes:
            self._keep_verdicts()

    def _keep_verdicts(self) -> None:
        table, review = self._document.table, self._document.review
        if table is None or (review is self._saved.review if self._saved else not len(review)):
            self.recovery.discard()
            return
        try:
            self.recovery.record((self.project_path or table.path).resolve(), review)
        except WriteError as error:
            self._document.jobs.failed.emit(error)
