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
from engine.core.errors import IsoscopeError
from engine.core.paths import user_path
from engine.core.progress import Progress
from engine.core.wording import counted, listed
from engine.project.file import SUFFIX, Project, file_hash, load_project
from engine.reading.files import SUFFIXES
from engine.samples import Sample
from engine.table.names import names_in
from gui.dialogs.files import ask_to_open
from gui.dialogs.messages import tell
from gui.files.open_request import Opened, Request, read_and_analyse
from gui.files.preferences import data_folder, recent_files, set_recent_files
from gui.files.recovery import abandoned_journals
from gui.files.saving import Saver
from gui.state.document import Document, Edits

_JOB = "open"


class Opener:
    def __init__(self, window: QWidget, document: Document, saver: Saver) -> None:
        self._window, self._document, self._saver = window, document, saver
        self._given_up = document.review  # The verdicts that the user last agreed to leave.

    def ask_to_open(self) -> None:
        ask_to_open(self._window, "Open", (*SUFFIXES, SUFFIX), self.open_path)

    def open_path(self, path: Path) -> None:
        path = user_path(path)
        if path.suffix.lower() == SUFFIX:
            self._after_asking(partial(self._open_project, path))
        else:
            self._after_asking(lambda: self._open(Request(path).with_recovered()))

    def open_sample(self, sample: Sample) -> None:
        folder = data_folder("samples")

        def open_written(path: Path) -> None:
            self._open(Request(path, settings=sample.settings).with_recovered())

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
            self._open(self._continuing(Request(path, settings=settings)))

        ask_to_open(self._window, "Run these settings on another file", SUFFIXES, refit)

    def ask_import_options(self) -> None:
        document = self._document
        if (table := document.table) is not None:
            request = Request(
                table.path, table.asked, settings=document.settings, model=document.model
            )
            self._ask_import_options(self._continuing(request))

    def close(self) -> None:
        def clear() -> None:
            self._document.jobs.drop(_JOB)
            self._saver.begin(None, Edits())
            self._document.load(None, None, Edits())

        self._saver.after_asking(clear)

    def offer_recovery(self) -> None:
        """After a crash, offer to go back to the verdicts that were not saved."""
        if not (found := next(abandoned_journals(), None)):
            return
        journal, subject, review = found[0], found[1].subject, found[1].review

        def recover_on(path: Path) -> None:
            self._open(Request(path, review=review, is_saved=False, journal=journal))

        recover = partial(self.open_path, subject)
        if not subject.is_file():
            recover = partial(
                ask_to_open, self._window, f"Locate {subject.name}", SUFFIXES, recover_on
            )
        tell(
            self._window,
            "Isoscope was not closed in the usual way.",
            f"Your review of {counted(len(review), 'row')} in {subject.name} was kept.",
            {"Recover": recover, "Discard": partial(journal.unlink, missing_ok=True)},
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

    def _open_project(self, path: Path) -> None:
        def work(progress: Progress) -> tuple[Project, list[Path], Path | None]:
            project = load_project(path, progress)
            places = project.source_places(path)
            return project, places, _unchanged(project, places, progress)

        self._document.jobs.start(
            _JOB,
            work,
            lambda found: self._open_source(path, *found),
            title="Opening",
            failed=lambda error: tell(self._window, f"{path.name} was not opened.", str(error)),
        )

    def _open_source(
        self, project_path: Path, project: Project, places: list[Path], unchanged: Path | None
    ) -> None:
        source = unchanged or (places[0] if places else Path(project.source))
        request = Request(source, review=project.review, project_path=project_path).with_recovered()
        if source.resolve() not in project.source_places(project_path):
            request = replace(request, is_saved=False)  # The project has yet to learn this place.
        if not (unchanged and project.is_fitted_on_source):
            request = replace(request, earlier=project.model.options)
        if unchanged:
            self._open(
                replace(
                    request,
                    options=project.options,
                    settings=project.settings,
                    model=project.model,
                    is_own_model=project.is_fitted_on_source,
                )
            )
            return

        def located(path: Path) -> None:
            self._document.jobs.start(
                _JOB,
                partial(_unchanged, project, [path]),
                partial(self._open_source, project_path, project, [path]),
                title="Opening",
            )

        locate = partial(ask_to_open, self._window, "Locate the table", SUFFIXES, located)
        choices: dict[str, Callable[[], object]] = {"Locate…": locate}
        heading = f"{source.name} is no longer where it was."
        text = f"It was at {project.source}. Locate it, or choose a newer file to use in its place."
        if places:
            # The other options may not suit a file saved anew, and `earlier` covers them.
            options = ImportOptions(header_row=project.options.header_row)
            request = replace(request, options=options, is_saved=False)
            settings = replace(project.settings, roles=project.model.roles)
            choices = {
                "Score it": partial(self._open, request.judged_by(project.model)),
                "Fit again": partial(self._open, replace(request, settings=settings)),
                **choices,
            }
            heading = f"{source.name} is not as it was when the project was saved."
            text = (
                "Score it with the saved model, fit again with the saved settings, or locate the "
                "original. Your verdicts follow their rows either way."
            )
        tell(self._window, heading, text, choices, closing="Cancel")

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
        if request.path.is_file():
            choices["Import options…"] = partial(self._ask_import_options, request)
        if open_anyway:
            choices["Open anyway"] = open_anyway
        tell(self._window, f"{request.path.name} was not opened.", str(error), choices)

    def _show(self, request: Request, opened: Opened) -> None:
        document, saver, table = self._document, self._saver, opened.table
        # Verdicts can be given, and the project saved, while a file is opening.
        if request.continues:
            if document.review is not request.review:
                self._open(request)
                return
            is_saved = saver.project_path is None and not saver.has_unsaved_work
            request = replace(request, project_path=saver.project_path, is_saved=is_saved)
        elif document.review is not self._given_up:
            self._after_asking(partial(self._show, request, opened))
            return
        result = opened.outcome if isinstance(opened.outcome, Result) else None
        edits = Edits(settings_for(table, request.settings), opened.review)
        if request.path.parent != data_folder("samples") or request.project_path:
            set_recent_files([request.project_path or request.path, *recent_files()])
        saver.begin(request.project_path, edits if request.is_saved else None)
        document.load(
            table, result, edits, opened.source_hash, "" if result else str(opened.outcome)
        )
        if request.journal:
            request.journal.unlink(missing_ok=True)  # This window's own journal has them now.
        found = names_in(table, request.settings.roles)
        lacking = [name for name in model_roles(request.settings.roles) if name not in found]
        if lacking and not request.model:
            tell(
                self._window,
                f"{table.path.name} was analysed without {listed(lacking)}.",
                "It has no such column.",
            )


def _unchanged(project: Project, places: list[Path], progress: Progress) -> Path | None:
    return next((p for p in places if file_hash(p, progress) == project.source_hash), None)
