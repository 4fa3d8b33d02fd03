"""Opens tables, samples and projects. What is open stays as it was until the new one is ready."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QWidget

from engine.analysis.result import Result
from engine.analysis.run import model_roles
from engine.cells.options import ImportOptions
from engine.core.errors import (
    DamagedModel,
    IsoscopeError,
    MalformedRowError,
    MissingColumns,
    ReadError,
)
from engine.core.outputs import PROJECT_SUFFIX, Input
from engine.core.paths import user_path
from engine.core.thresholds import Threshold
from engine.core.wording import counted, listed, quoted
from engine.project.file import other_files
from engine.project.journal import Recovered
from engine.project.work import source_files
from engine.reading.files import SUFFIXES
from engine.reading.several import Part, parts_in, parts_of
from engine.review import Review
from engine.samples import Sample
from engine.table.names import names_in, renames_among
from gui.dialogs.choose_columns import ChooseColumns
from gui.dialogs.files import ask_files_to_open, ask_folder, ask_to_open
from gui.dialogs.messages import tell
from gui.files.open_request import Opened, Request, read_and_analyse
from gui.files.preferences import (
    data_folder,
    remember_opened,
    remember_source,
    source_folders,
)
from gui.files.recovery import abandoned_journals, journal_of, remove_journal
from gui.files.resuming import Resumed, resume
from gui.files.saving import Saver
from gui.state.document import Document
from gui.state.edits import Edits

_JOB = "open"


class Opener:
    def __init__(self, window: QWidget, document: Document, saver: Saver) -> None:
        self._window, self._document, self._saver = window, document, saver
        self._given_up: Edits | None = None  # What the user last agreed to leave.
        saver.asking.connect(lambda: setattr(self, "_given_up", None))  # They may think again.

    def ask_to_open(self) -> None:
        ask_files_to_open(self._window, "Open", (*SUFFIXES, PROJECT_SUFFIX), self.open_paths)

    def ask_for_folder(self) -> None:
        ask_folder(self._window, "Open a folder's tables as one", self.open_path)

    def open_path(self, path: Path) -> None:
        self.open_paths([path])

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A project, or else files and folders as one table."""
        try:
            request = Request(parts_of(list(map(user_path, paths))))
        except ReadError as error:
            tell(self._window, "Nothing was opened.", str(error))
        else:
            self._after_asking(partial(self._open_or_resume, request))

    def ask_to_add(self) -> None:
        def add(paths: Sequence[Path]) -> None:
            if request := self._again():
                added = replace(request, parts=(*request.parts, *parts_of(paths)))
                self._open(added.with_renames(()))

        ask_files_to_open(self._window, "Add files to this table", SUFFIXES, add)

    def ask_for_sheets(self) -> None:
        """Of the first workbook among the files."""
        if (table := self._document.table) is None:
            return
        book = next(source for source in table.places.sources if len(source.sheets) > 1)
        open_now = [s.options.sheet or "" for s in table.places.sources if s.path == book.path]

        def choose(sheets: list[str]) -> None:
            if request := self._again():
                others = (part for part in request.parts if part.path != book.path)
                chosen = (Part(book.path, replace(book.asked, sheet=sheet)) for sheet in sheets)
                self._open(replace(request, parts=(*chosen, *others)))

        text = f"Which sheets of {book.path.name} make up the table?"
        ChooseColumns(self._window, "Sheets", text, book.sheets, open_now, choose).open()

    def ask_for_files(self) -> None:
        if (table := self._document.table) is None:
            return
        labels = table.places.labels

        def keep(chosen: list[str]) -> None:
            if (request := self._again()) and len(request.parts) == len(labels):
                parts = (p for p, name in zip(request.parts, labels, strict=True) if name in chosen)
                self._open(replace(request, parts=tuple(parts)))

        text = "Which files stay in the table?"
        ChooseColumns(self._window, "Files", text, labels, labels, keep).open()

    def ask_to_match(self) -> None:
        """Offer to take the columns that some files name differently for one."""
        if (table := self._document.table) is None or not (offers := renames_among(table)):
            return
        lines = {f"{quoted(old)} is {quoted(new)}": (old, new) for old, new in offers}

        def match(chosen: list[str]) -> None:
            if request := self._again():
                self._open(request.with_renames(tuple(lines[line] for line in chosen)))

        text = "The files do not name all their columns alike. Which are the same column?"
        ChooseColumns(self._window, "Match columns", text, list(lines), list(lines), match).open()

    def open_sample(self, sample: Sample) -> None:
        folder = data_folder("samples")

        def open_written(path: Path) -> None:
            self._open_or_resume(Request((Part(path),), settings=sample.settings))

        self._after_asking(
            lambda: self._document.jobs.start(_JOB, lambda _: sample.write(folder), open_written)
        )

    def ask_to_score(self) -> None:
        """Judge another file by the model and the cut that are open."""

        def score(paths: Sequence[Path]) -> None:
            if result := self._document.result:
                request = Request(parts_of(paths)).judged_by(result.saved_model())
                self._open(self._continuing(request))

        ask_files_to_open(self._window, "Score another file", SUFFIXES, score)

    def ask_to_refit(self) -> None:
        def refit(paths: Sequence[Path]) -> None:
            settings = replace(self._document.settings, roles=self._document.roles, conclusion="")
            self._open(self._continuing(Request(parts_of(paths), settings=settings)))

        ask_files_to_open(self._window, "Run these settings on another file", SUFFIXES, refit)

    def ask_import_options(self) -> None:
        """For the file of the current row."""
        table, row = self._document.table, self._document.selection.current
        if table is not None and (request := self._again()):
            self._ask_import_options(request, int(table.places.source_numbers[row or 0]))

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
        count, name = len(recovered.review), recovered.subjects[0].name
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
            self._given_up = self._own_work
            then()

        self._saver.after_asking(agreed)

    @property
    def _own_work(self) -> Edits:
        """What can be added to while a file is opening. Moving the cut is no work."""
        edits = self._document.history.state
        return replace(edits, settings=replace(edits.settings, threshold=Threshold()))

    def _again(self) -> Request | None:
        """The open files with the present settings, as a step that can be undone."""
        document = self._document
        if (table := document.table) is None:
            return None
        request = Request(parts_in(table), model=document.model)
        return self._continuing(replace(request, can_undo=True))

    def _continuing(self, request: Request) -> Request:
        if (result := self._document.result) and (
            result.judged_by or request.parts[0].path != result.table.path
        ):
            request = replace(request, earlier=result.saved_model().options)
        return replace(request, continues=True)

    def _open_or_resume(self, request: Request) -> None:
        paths = [part.path for part in request.parts]
        crashed = journal_of(paths)
        if paths[0].suffix.lower() == PROJECT_SUFFIX and len(paths) == 1:
            self._resume(paths[0], crashed)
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
        if resumed.is_unchanged:
            self._open(resumed.as_it_was())
            return

        def located(path: Path) -> None:
            seek = partial(resumed.located, path)
            self._document.jobs.start(_JOB, seek, self._open_source, title="Opening")

        locate = partial(ask_to_open, self._window, "Locate the table", SUFFIXES, located)
        choices: dict[str, Callable[[], object]] = {}
        heading = f"{resumed.amiss} is no longer where it was."
        text = "Locate it, or choose a newer file to use in its place."
        if any(resumed.places) and not all(resumed.places):
            choices["Fit again on the other files"] = partial(self._open, resumed.fitted_again())
        elif all(resumed.places):
            if resumed.project.model:
                choices["Score it"] = partial(self._open, resumed.scored())
            choices["Fit again"] = partial(self._open, resumed.fitted_again())
            heading = f"{resumed.amiss} is not as it was when you last worked on it."
            text = (
                "Score it with the saved model, fit again with the saved settings, or locate the "
                "original. Your verdicts stay with the rows that are unchanged."
            )
        tell(self._window, heading, text, {**choices, "Locate…": locate}, closing="Cancel")

    def _ask_import_options(self, request: Request, number: int = 0) -> None:
        from gui.dialogs.import_options import ImportDialog

        parts = list(request.parts)
        path, asked = parts[number]

        def reopen(options: ImportOptions) -> None:
            parts[number] = Part(path, replace(options, renames=asked.renames))
            self._open(replace(request, parts=tuple(parts)))

        shown = replace(asked, renames=None)
        ImportDialog(self._window, self._document.jobs, path, shown, reopen).open()

    def _open(self, request: Request) -> None:
        begun = self._own_work
        if request.continues:
            request = request.going_on_from(self._document.history.state)

        def on_read(opened: Opened) -> None:
            show = partial(self._show, request, opened, begun)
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
            skipping = request.with_options(skip_malformed=True)
            choices["Open without malformed rows"] = partial(self._open, skipping)
        if isinstance(error, MissingColumns) and error.offers:
            choices["Match the columns"] = partial(self._open, request.with_renames(error.offers))
        if isinstance(error, DamagedModel):
            choices["Fit again"] = partial(self._open, request.without_model())
        number = next((k for k, p in enumerate(request.parts) if p.path.name in str(error)), 0)
        if request.parts[number].path.is_file():
            choices["Import options…"] = partial(self._ask_import_options, request, number)
        if open_anyway:
            choices["Open anyway"] = open_anyway
        tell(self._window, f"{request.title} was not opened.", str(error), choices)

    def _show(self, request: Request, opened: Opened, begun: Edits) -> None:
        document, saver, table = self._document, self._saver, opened.table
        # Verdicts can be given, and the project saved, while a file is opening.
        if request.continues:
            if document.table is None:
                return
            if self._own_work != begun:
                self._open(request)
                return
            is_saved = saver.project_path is None and not saver.has_unsaved_work
            files = (Input(each.path, each.sha256) for each in source_files(document.table))
            earlier = *files, *document.earlier_files
            request = replace(
                request,
                project_path=saver.project_path,
                base=saver.base,
                base_fixes=saver.base_fixes,
                is_saved=is_saved,
                earlier_files=other_files(table.inputs, earlier),
            )
        elif self._own_work != self._given_up:
            self._after_asking(partial(self._show, request, opened, begun))
            return
        result = opened.outcome if isinstance(opened.outcome, Result) else None
        edits, paths = opened.edits, list(dict.fromkeys(part.path for part in request.parts))
        if request.project_path or (len(paths) == 1 and paths[0].parent != data_folder("samples")):
            remember_opened(request.project_path or paths[0])
        saved = edits if request.is_saved else None
        saver.begin(request.project_path, saved, request.base, request.base_fixes)
        for path in paths if request.project_path else ():
            remember_source(path)
        has_new_files = not {*paths} <= {each.path for each in document.inputs}
        problem = "" if result else str(opened.outcome)
        document.load(table, result, edits, problem, request.earlier_files, request.can_undo)
        if request.journal and saver.recovery.is_recording:
            remove_journal(request.journal)  # This window's own journal has it all now.
        if request.caveat:
            tell(self._window, f"{table.title} was fitted again.", request.caveat)
        found = names_in(table, request.settings.roles)
        lacking = [name for name in model_roles(request.settings.roles) if name not in found]
        if lacking and not request.model:
            tell(
                self._window,
                f"{table.title} was analysed without {listed(lacking)}.",
                "It has no such column.",
            )
        if has_new_files and (request.continues or not request.project_path):
            self.ask_to_match()
