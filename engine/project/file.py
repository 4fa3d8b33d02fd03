"""The project file: a zip of project.json and the arrays that it names."""

import hashlib
import io
import json
import os
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine import __version__
from engine.analysis.result import Result, SavedModel
from engine.analysis.settings import Settings
from engine.cells.options import ImportOptions
from engine.core.errors import ReadError, WriteError
from engine.core.features import Features
from engine.core.outputs import atomic_write
from engine.core.progress import SILENT, Cancelled, Progress
from engine.detectors import METHOD_NAMES, find_method
from engine.project.records import Json, from_json, to_json
from engine.review.marks import Review

SUFFIX = ".isoscope"
FORMAT_VERSION = 1
MOST_BYTES = 2_000_000_000
_MOST_JSON_BYTES = 200_000_000
_INDEX = "project.json"
_HASH_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True, eq=False)
class Project:
    source: str
    source_from_project: str  # The relative path, for when both files move together.
    source_hash: str
    options: ImportOptions
    settings: Settings
    model: SavedModel
    is_fitted_on_source: bool  # Otherwise the source is a later file that the model has judged.
    review: Review

    @classmethod
    def of(cls, result: Result, source_hash: str, review: Review | None = None) -> "Project":
        return cls(
            source=str(result.table.path.absolute()),
            source_from_project="",
            source_hash=source_hash,
            options=result.table.asked,
            settings=result.settings,
            model=result.saved_model(),
            is_fitted_on_source=result.judged_by is None,
            review=review or Review(),
        )

    def source_places(self, project_path: Path) -> list[Path]:
        """The files that may be the source, likeliest first."""
        folder, name = project_path.absolute().parent, self.source.replace("\\", "/").split("/")[-1]
        places = folder / self.source_from_project, Path(self.source), folder / name
        return list(dict.fromkeys(p.resolve() for p in places if os.path.isfile(p)))  # noqa: PTH113


def file_hash(path: Path, progress: Progress = SILENT) -> str:
    """The SHA-256 of the file's bytes."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            size = max(os.fstat(file.fileno()).st_size, 1)
            while block := file.read(_HASH_BLOCK_BYTES):
                digest.update(block)
                progress(min(file.tell() / size, 1))
    except OSError as error:
        raise ReadError(f"Cannot read {path.name}: {error.strerror}.") from error
    return digest.hexdigest()


def save_project(project: Project, path: Path, progress: Progress = SILENT) -> None:
    with suppress(ValueError):  # No relative path leads to another Windows drive.
        relative = Path(os.path.relpath(project.source, path.absolute().parent))
        project = replace(project, source_from_project=relative.as_posix())
    arrays: dict[str, np.ndarray] = {}

    def store(array: np.ndarray) -> str:
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = array
        return name

    head = {"format": "isoscope", "version": FORMAT_VERSION, "written_by": __version__}
    index = json.dumps({**head, "project": to_json(project, store)}, allow_nan=False).encode()
    size = len(index) + sum(array.nbytes + 256 for array in arrays.values())
    if size > MOST_BYTES or len(index) > _MOST_JSON_BYTES:
        raise WriteError(f"This project would be too large to open again ({size / 1e9:.1f} GB).")
    with (
        atomic_write(path, [Path(project.source)]) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_INDEX, index)
        for done, (name, array) in enumerate(arrays.items()):
            progress(done / len(arrays))
            with archive.open(name, "w") as member:
                np.save(member, array, allow_pickle=False)


def load_project(path: Path, progress: Progress = SILENT) -> Project:
    try:
        with zipfile.ZipFile(path) as archive:
            data = _read_index(archive, path.name)
            for name in METHOD_NAMES:  # Importing a method makes its model's type known.
                find_method(name)
            unread = set(archive.namelist())

            def load(name: str) -> np.ndarray:
                progress(1 - len(unread) / len(archive.filelist))
                unread.remove(name)  # Each is read once, so the size limit holds.
                return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)

            project: Project = from_json(data, Project, load)
        _try_model(project.model)
    except (ReadError, Cancelled):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ReadError(f"Cannot read {path.name}: {error.strerror}.") from error
    except Exception as error:  # Damage can surface as any error, in zip, JSON or numpy.
        raise ReadError(f"{path.name} is damaged, or is not an Isoscope project.") from error
    return project


def _read_index(archive: zipfile.ZipFile, name: str) -> Json:
    size = sum(member.file_size for member in archive.filelist)
    if size > MOST_BYTES or archive.getinfo(_INDEX).file_size > _MOST_JSON_BYTES:
        raise ReadError(f"{name} unpacks to {size / 1e6:,.0f} MB, too large for a project.")
    index = json.loads(archive.read(_INDEX))
    if index["format"] != "isoscope":
        raise ValueError(index["format"])
    if index["version"] > FORMAT_VERSION:
        raise ReadError(
            f"{name} was saved by a newer Isoscope, in format {index['version']}. "
            f"This one reads up to format {FORMAT_VERSION}; update it to open the project."
        )
    return index["project"]


def _try_model(model: SavedModel) -> None:
    """Arrays that do not fit each other fail here, and not later in the middle of the work."""
    fitted = model.fitted
    find_method(model.settings.method)
    groups = None if fitted.group_field is None else np.full(1, np.nan)
    blanks = np.full((1, len(fitted.fields)), np.nan)
    fitted.reasons(Features(fitted.fields, blanks, fitted.group_field, groups))
