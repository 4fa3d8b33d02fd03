"""Saves the project, and sees to it that unsaved work is never lost without asking."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtWidgets import QMessageBox, QWidget

from engine.core.errors import WriteError
from engine.core.outputs import PROJECT_SUFFIX
from engine.core.progress import Progress
from engine.core.wording import counted
from engine.preparing.recipe import Fix
from engine.project.file import Project, save_project
from engine.project.work import Work, source_files
from engine.review import Review
from gui.dialogs.files import ask_to_save
from gui.dialogs.messages import tell
from gui.files.preferences import recent_files, remember_source, set_recent_files
from gui.files.recovery import Recovery
from gui.state.document import Change, Document
from gui.state.edits import Edits


def _nothing() -> None:
    pass


class Saver(QObject):
    saved = Signal(object)  # What to tell the user.
    asking = Signal()  # Whether or where to save.

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.project_path: Path | None = None
        self.base = Review()  # The project's verdicts when this window last read or wrote them.
        self.base_fixes: tuple[Fix, ...] = ()
        self.recovery = Recovery()
        self._unprotected: Review | None = None
        self._saved: Edits | None = Edits()  # None if nothing that is open has been saved so.
        document.changed.connect(self._on_changed)

    @property
    def has_unsaved_work(self) -> bool:
        edits, saved = self._document.history.state, self._saved
        if self._document.table is None:
            return False
        if saved and self.project_path is None:
            # Moving the cut or filtering is looking around, and not worth a question.
            settings = replace(saved.settings, threshold=edits.settings.threshold)
            recipe = replace(saved.recipe, filters=edits.recipe.filters)
            saved = replace(saved, settings=settings, recipe=recipe)
        return edits != saved

    def begin(
        self,
        project_path: Path | None,
        saved: Edits | None,
        base: Review,
        fixes: tuple[Fix, ...] = (),
    ) -> None:
        """Call before the document loads other work, with what of it is already on disk."""
        self.project_path, self._saved, self.base = project_path, saved, base
        self.base_fixes = fixes

    def after_asking(self, then: Callable[[], object]) -> None:
        """Do something that ends the present work, unless the user would rather keep it."""
        if not self.has_unsaved_work:
            then()
            return
        self.asking.emit()
        choices = {"Save…": lambda: self.save(then)} if self._document.result else {}
        tell(
            self._window,
            "Save this work as a project first?",
            "Otherwise the verdicts, notes, fixes and settings that you have not saved are lost.",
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
            stem, kinds = (self.project_path or table).stem, {PROJECT_SUFFIX: "Isoscope project"}
            self.asking.emit()
            ask_to_save(self._window, "Save project", stem, kinds, lambda p: self._warn(p, then))

    def _warn(self, path: Path, then: Callable[[], object]) -> None:
        result, save = self._document.result, partial(self.save_to, path, then)
        if result and (caution := Project.of(result).caution):
            heading = "This project gives its rows away."
            tell(self._window, heading, caution, {"Save": save}, closing="Cancel")
        else:
            save()

    def save_to(self, path: Path, then: Callable[[], object] = _nothing) -> None:
        document = self._document
        if (result := document.result) is None:
            return
        edits = document.shown
        project = Project.of(result, edits.review, document.earlier_files, edits.recipe)
        is_same = self.project_path is not None and self.project_path.resolve() == path.resolve()
        base = (self.base, self.base_fixes) if is_same else (Review(), ())

        def save(progress: Progress) -> tuple[Work, Review]:
            work = save_project(project, path, progress, *base)
            is_ours = work.review == edits.review
            return work, edits.review if is_ours else work.review.on(result.table.as_read)

        def on_saved(outcome: tuple[Work, Review]) -> None:
            work, review = outcome
            now = document.history.state
            is_current = now.review is edits.review and now.recipe is edits.recipe
            set_recent_files([path, *recent_files()])
            for source in result.table.places.sources:
                remember_source(source.path)
            if now.source is edits.source:
                document.earlier_files = work.earlier_files
                # What others saved stays on disk either way, and is shown after the next save.
                kept = replace(edits, review=review, recipe=work.recipe) if is_current else edits
                self.begin(path, kept, kept.review, kept.recipe.fixes)
                if kept != edits:
                    document.take_over(kept.review, kept.recipe)
                self._keep_work()
            others = len(work.review.by_key.keys() - edits.review.by_key.keys())
            joined = f", with {counted(others, 'verdict')} that it already had" * bool(others)
            self.saved.emit(f"Saved {path}{joined}. {project.caution}".strip())
            if then is not _nothing:  # Some work may be newer, or not analysed yet.
                self.after_asking(then)

        document.jobs.start(path, save, on_saved, title="Saving")

    @Slot(object)
    def _on_changed(self, changes: Change) -> None:
        if changes & (Change.REVIEW | Change.SETTINGS | Change.RECIPE):
            self._keep_work()

    def _keep_work(self) -> None:
        document, edits = self._document, self._document.history.state
        if edits.source is None or not self.has_unsaved_work:
            self.recovery.discard()
            return
        sources, earlier = source_files(edits.source), document.earlier_files
        work = Work(sources, edits.settings, {}, edits.review, earlier, recipe=edits.recipe)
        project = self.project_path and self.project_path.absolute()
        try:
            self.recovery.record(work, document.model, project, self.base, self.base_fixes)
        except WriteError as error:
            if work.review is not self._unprotected:  # Not on every frame while the cut is dragged.
                self._unprotected = work.review
                document.jobs.failed.emit(error)
