"""Opens tables, samples and projects. What is open stays as it was until the new one is ready."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QWidget

from engine.analysis.result import Result
from engine.analysis.run import (
    model_roles,
    settings_for,
)
from engine.cells.options import ImportOptions
from engine.core.errors import IsoscopeError, MalformedRowError
from engine.core.outputs import PROJECT_SUFFIX, Input
from engine.core.paths import user_path
from engine.core.wording import counted, listed
from engine.project.file import other_files
from engine.project.journal import Recovered
from engine.reading.files import SUFFIXES
from engine.review import Review
from engine.samples import Sample
from engine.table.names import names_in
from gui.dialogs.files import ask_to_open
from gui.dialogs.messages import tell
from gui.files.open_request import Opened, Request, read_and_analyse
from gui.files.preferences import (
    data_folder,
    recent_files,
    remember_source,
    set_recent_files,
    source_folders,
)
from gui.files.recovery import abandoned_journals, journal_of, remove_journal
from gui.files.resuming import Resumed, resume
from gui.files.saving import Saver
from gui.state.document import Document, Edits

_JOB = "open"


class Opener:
    def __init__(self, window: QWidget, document: Document, saver: Saver) -> None:
        self._window, self._document, self._saver = window, document, saver
        self._given_up = document.review  # The verdicts that the user last agreed to leave.

    def ask_to_open(self) -> None:
        ask_to_open(self._window, "Open", (*SUFFIXES, PROJECT_SUFFIX), self.open_path)

    def open_path(self, path: Path) -> None:
        path = user_path(path)
        self._after_asking(partial(self._open_or_resume, Request(path)))

    def open_sample(self, sample: Sample) -> None:
        folder = data_folder("samples")

        def open_written(path: Path) -> None:
            self._open_or_resume(Request(path, settings=sample.settings))

        self._after_asking(
            lambda: self._document.jobs.start(_JOB, lambda _: sample.write(folder), open_written)
        )

    def ask_to_score(self) -> None:
        """Judge another file by the model and the cut that are open."""

        def score(path: Path) -> None:
            if result := self._document.result:
                self._open(self._continuing(Request(path).judged_by(result.saved_model())))

        ask_to_open(self._window, "Score another file", SUFFIXES, score)

    def ask_to_refit(self) -> None:
        def refit(path: Path) -> None:
            settings = replace(self._document.settings, roles=self._document.roles)
            self._open(self._continuing(Request(path, settings=replace(settings, conclusion=""))))

        ask_to_open(self._window, "Run these settings on another file", SUFFIXES, refit)

    def ask_import_options(self) -> None:
        document = self._document
        if (table := document.table) is not None:
            request = Request(
                table.path, table.source.asked, settings=document.settings, model=document.model
            )
            self._ask_import_options(self._continuing(request))

    def close(self) -> None:
        def clear() -> None:
            self._document.jobs.drop(_JOB)
            self._saver.begin(None, Edits(), Review())
            self._document.load(None, None, Edits())

        self._saver.after_asking(clear)

    def offer_recovery(self) -> None:
        """After a crash, offer to go back to the work that was not saved."""
        if not (crashed := next(abandoned_journals(), None)):
            return
        journal, recovered = crashed
        count, name = len(recovered.review), recovered.subject.name
        kept = f"review of {counted(count, 'row')} in" if count else "work on"
        recover = partial(self._after_asking, partial(self._resume, recovered.project, crashed))
        tell(
            self._window,
            "Isoscope was not closed in the usual way.",
            f"Your {kept} {name} was kept.",
            {"Recover": recover, "Discard": partial(remove_journal, journal)},
            closing="Later",
            icon=QMessageBox.Icon.Information,
        )

    def _after_asking(self, then: Callable[[], object]) -> None:
        def agreed() -> None:
            self._given_up = self._document.review
            then()

        self._saver.after_asking(agreed)

    def _continuing(self, request: Request) -> Request:
        if (result := self._document.result) and (
            result.judged_by or request.path != result.table.path
        ):
            request = replace(request, earlier=result.saved_model().options)
        return replace(request, continues=True)

    def _open_or_resume(self, request: Request) -> None:
        path, crashed = request.path, journal_of(request.path)
        if path.suffix.lower() == PROJECT_SUFFIX:
            self._resume(path, crashed)
        elif crashed:
            self._resume(None, crashed)
        else:
            self._open(request)

    def _resume(self, path: Path | None, crashed: tuple[Path, Recovered] | None) -> None:
        name = path.name if path else "Your work"
        self._document.jobs.start(
            _JOB,
            partial(resume, path, crashed, source_folders()),
            self._open_source,
            title="Opening",
            failed=lambda error: tell(self._window, f"{name} was not opened.", str(error)),
        )

    def _open_source(self, resumed: Resumed) -> None:
        if resumed.unchanged:
            self._open(resumed.as_it_was())
            return

        def located(path: Path) -> None:
            seek = partial(replace(resumed, is_located=True).sought, [path])
            self._document.jobs.start(_JOB, seek, self._open_source, title="Opening")

        locate = partial(ask_to_open, self._window, "Locate the table", SUFFIXES, located)
        choices: dict[str, Callable[[], object]] = {}
        heading = f"{resumed.source.name} is no longer where it was."
        text = "Locate it, or choose a newer file to use in its place."
        if resumed.places:
            if resumed.project.model:
                choices["Score it"] = partial(self._open, resumed.scored())
            choices["Fit again"] = partial(self._open, resumed.fitted_again())
            heading = f"{resumed.source.name} is not as it was when you last worked on it."
            text = (
                "Score it with the saved model, fit again with the saved settings, or locate the "
                "original. Your verdicts stay with the rows that are unchanged."
            )
        tell(self._window, heading, text, {**choices, "Locate…": locate}, closing="Cancel")

    def _ask_import_options(self, request: Request) -> None:
        from gui.dialogs.import_options import ask_import_options

        def reopen(options: ImportOptions) -> None:
            self._open(replace(request, options=options))

        ask_import_options(self._window, self._document.jobs, request.path, request.options, reopen)

    def _open(self, request: Request) -> None:
        if request.continues:
            request = replace(request, review=self._document.review)

        def on_read(opened: Opened) -> None:
            show = partial(self._show, request, opened)
            if isinstance(opened.outcome, IsoscopeError):
                self._refuse(request, opened.outcome, show)
            else:
                show()

        self._document.jobs.start(
            _JOB,
            partial(read_and_analyse, request),
            on_read,
            title="Opening",
            failed=partial(self._refuse, request),
        )

    def _refuse(
        self,
        request: Request,
        error: IsoscopeError,
        open_anyway: Callable[[], object] | None = None,
    ) -> None:
        choices: dict[str, Callable[[], object]] = {}
        if isinstance(error, MalformedRowError):
            options = replace(request.options, skip_malformed=True)
            choices["Open without malformed rows"] = partial(
                self._open, replace(request, options=options)
            )
        if request.path.is_file():
            choices["Import options…"] = partial(self._ask_import_options, request)
        if open_anyway:
            choices["Open anyway"] = open_anyway
        tell(self._window, f"{request.path.name} was not opened.", str(error), choices)

    def _show(self, request: Request, opened: Opened) -> None:
        document, saver, table = self._document, self._saver, opened.table
        # Verdicts can be given, and the project saved, while a file is opening.
        if request.continues:
            if document.table is None:
                return
            if document.review is not request.review:
                self._open(request)
                return
            is_saved = saver.project_path is None and not saver.has_unsaved_work
            earlier = (
                Input(document.table.path.absolute(), document.source_hash),
                *document.earlier_files,
            )
            request = replace(
                request,
                project_path=saver.project_path,
                base=saver.base,
                is_saved=is_saved,
                earlier_files=other_files(table.inputs, earlier),
            )
        elif document.review is not self._given_up:
            self._after_asking(partial(self._show, request, opened))
            return
        result = opened.outcome if isinstance(opened.outcome, Result) else None
        edits = Edits(settings_for(table, request.settings), opened.review)
        if request.path.parent != data_folder("samples") or request.project_path:
            set_recent_files([request.project_path or request.path, *recent_files()])
        saver.begin(request.project_path, edits if request.is_saved else None, request.base)
        if request.project_path:
            remember_source(table.path)
        problem = "" if result else str(opened.outcome)
        document.load(table, result, edits, opened.source_hash, problem, request.earlier_files)
        if request.journal and saver.recovery.is_recording:
            remove_journal(request.journal)  # This window's own journal has it all now.
        if request.caveat:
            tell(self._window, f"{table.path.name} was fitted again.", request.caveat)
        found = names_in(table, request.settings.roles)
        lacking = [name for name in model_roles(request.settings.roles) if name not in found]
        if lacking and not request.model:
            tell(
                self._window,
                f"{table.path.name} was analysed without {listed(lacking)}.",
                "It has no such column.",
            )
