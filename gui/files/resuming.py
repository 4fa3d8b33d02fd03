"""Work that was saved, or that a crash cut off, as a request to open it again."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engine.cells.options import ImportOptions
from engine.core.errors import ReadError
from engine.core.outputs import file_hash
from engine.core.progress import Progress
from engine.project.file import Project, load_project, source_places
from engine.project.journal import Recovered
from engine.review import Review
from engine.review.merging import merge
from gui.files.open_request import Request
from gui.files.recovery import model_beside


@dataclass(frozen=True)
class Resumed:
    project: Project
    path: Path | None  # The project's, if it has been saved.
    base: Review  # The verdicts that are on disk there.
    journal: Path | None = None
    places: tuple[Path, ...] = ()  # The files that may be its source.
    unchanged: Path | None = None  # The one that is.
    is_located: bool = False  # By the user, so the project has yet to learn the place.

    def sought(self, places: list[Path], progress: Progress) -> "Resumed":
        """A journal of format 1 has no hash to go by."""
        known = self.project.work.source.sha256
        same = (place for place in places if not known or file_hash(place, progress) == known)
        return replace(self, places=tuple(places), unchanged=next(same, None))

    @property
    def source(self) -> Path:
        return self.unchanged or next(iter(self.places), self.project.work.source.path)

    def as_it_was(self) -> Request:
        """For a source that is unchanged."""
        project, work = self.project, self.project.work
        if project.problem:
            return replace(self.fitted_again(), options=work.source.options)
        is_own = project.is_fitted_on_source
        request = replace(self._request(), options=work.source.options, settings=work.settings)
        earlier = ImportOptions() if is_own else request.earlier
        return replace(request, earlier=earlier, model=project.model, is_own_model=is_own)

    def scored(self) -> Request:
        assert self.project.model is not None
        return self._changed().judged_by(self.project.model)

    def fitted_again(self) -> Request:
        work, problem = self.project.work, self.project.problem
        caveat = f"{problem} Your settings and verdicts are whole." if problem else ""
        settings = replace(work.settings, roles=work.roles or work.settings.roles)
        settings = settings if self.unchanged else replace(settings, conclusion="")
        return replace(self._changed(), settings=settings, caveat=caveat)

    def _changed(self) -> Request:
        # The other options may not suit a file saved anew, and `earlier` covers them.
        asked = self.project.work.source.options
        options = ImportOptions(header_row=asked.header_row, sheet=asked.sheet)
        return replace(self._request(), options=options, is_saved=False)

    def _request(self) -> Request:
        work, model = self.project.work, self.project.model
        return Request(
            self.source,
            earlier=model.options if model else ImportOptions(),
            review=work.review,
            earlier_files=work.earlier_files,
            project_path=self.path,
            base=self.base,
            is_saved=not self.is_located and self.journal is None,
            journal=self.journal,
        )


def resume(
    path: Path | None,
    crashed: tuple[Path, Recovered] | None,
    folders: list[Path],
    progress: Progress,
) -> Resumed:
    """A project, a journal, or both. `folders` are more places in which to seek the source."""
    if crashed is None:
        assert path is not None
        project = load_project(path, progress)
        resumed = Resumed(project, path, project.work.review)
    else:
        resumed = _recovered(*crashed, progress)
    source = resumed.project.work.source
    return resumed.sought(source_places(source, path or source.path, folders), progress)


def _recovered(journal: Path, recovered: Recovered, progress: Progress) -> Resumed:
    saved, work = None, recovered.work
    if recovered.project:
        with suppress(ReadError) if work else nullcontext():  # The journal alone has it all.
            saved = load_project(recovered.project, progress)
    review, base = recovered.review, Review()
    if saved:  # Another window may have saved it since, and those verdicts count too.
        base = saved.work.review
        review = merge(review, recovered.base, base, saved.work.cleared)
    if work is None:
        assert saved is not None
        project = replace(saved, work=replace(saved.work, review=review))
    else:
        project = Project(replace(work, review=review), None)
        if model_beside(journal).exists():
            other = load_project(model_beside(journal), progress)
            project = replace(other, work=project.work, is_fitted_on_source=False)
    return Resumed(project, recovered.project if saved else None, base, journal)
