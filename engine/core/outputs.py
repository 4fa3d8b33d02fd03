"""The one guard of every file that Isoscope writes: what it may replace, and who may read it."""

import hashlib
import os
import stat
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from engine.core.drafts import KeptAside, drafted, stamp_of
from engine.core.errors import ReadError, WriteError
from engine.core.progress import SILENT, Progress

PROJECT_SUFFIX, PROJECT_INDEX = ".isoscope", "project.json"
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
PAGE_START = "<!DOCTYPE html>"
_HASH_BLOCK_BYTES = 1 << 22


class Kind(Enum):
    TABLE = (".csv", ".xlsx", ".parquet", ".tsv", ".txt", ".xls", ".xlsm", ".dat", *PACKED_SUFFIXES)
    PROJECT = (PROJECT_SUFFIX,)
    REPORT = (".html", ".htm")
    PICTURE = (".png", ".svg")


@dataclass(frozen=True)
class Input:
    """A file that the work comes from. With its hash, it is also known after it has moved."""

    path: Path
    sha256: str = ""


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


def check_destination(path: Path, kind: Kind, inputs: Sequence[Input] = ()) -> None:
    """Refuse a path that cannot or must not be written, before any work is spent on it."""
    try:
        if path.is_dir():
            raise WriteError(f"{path} is a folder. Give the name of a file.")
        if not path.parent.is_dir():
            raise WriteError(f"The folder {path.parent} does not exist.")
        if path.exists():
            _check_replacing(path, kind, inputs)
    except OSError as error:
        raise _cannot_write(path, error) from error
    if (named := _kind_by_name(path)) not in (None, kind):
        assert named is not None
        raise WriteError(
            f"{path.name} is the name of a {named.name.lower()}. "
            f"End the {kind.name.lower()}'s name in {kind.value[0]}."
        )


@contextmanager
def atomic_write(
    path: Path, kind: Kind, inputs: Sequence[Input] = (), stamp: object = None
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete.

    Given the `stamp_of` the path, it raises `Overtaken` if another writer has got there since.
    """
    check_destination(path, kind, inputs)
    target = path.resolve()  # A link keeps pointing at the file.
    try:
        with drafted(target, lambda draft: _mode(draft, target, inputs), stamp) as file:
            yield file
    except KeptAside as kept:
        raise WriteError(
            f"Cannot replace {path.name}: it is protected, or another program is using it. "
            f"The new file is saved as {kept.path}."
        ) from kept
    except OSError as error:
        raise _cannot_write(path, error) from error


def _check_replacing(path: Path, kind: Kind, inputs: Sequence[Input]) -> None:
    if not path.is_file():
        raise WriteError(f"{path} is not an ordinary file. Choose another name.")
    hashes = {each.sha256 for each in inputs if each.sha256 and kind is Kind.TABLE}
    is_input = any(each.path.exists() and path.samefile(each.path) for each in inputs)
    if is_input or (hashes and _hash_at(path, stamp_of(path)) in hashes):
        raise WriteError(f"{path.name} is a file being read for this work. Choose another name.")
    if path.stat().st_size and _kind_held(path.resolve()) is not kind:
        raise WriteError(
            f"{path.name} exists and is not a {kind.name.lower()}. Choose another name."
        )
    path.open("r+b").close()  # Fails if it is read-only or, on Windows, open in Excel.


@lru_cache(4)  # A destination is checked more than once.
def _hash_at(path: Path, stamp: object) -> str:
    return file_hash(path)


def _kind_by_name(path: Path) -> Kind | None:
    return next((kind for kind in Kind if path.suffix.lower() in kind.value), None)


def _kind_held(path: Path) -> Kind | None:
    """Projects and reports may have been given any name."""
    if zipfile.is_zipfile(path) and PROJECT_INDEX.encode() in _start(path):
        return Kind.PROJECT
    return Kind.REPORT if _start(path).startswith(PAGE_START.encode()) else _kind_by_name(path)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _mode(draft: os.stat_result, target: Path, inputs: Sequence[Input]) -> int:
    """No more readable than the file that it replaces, nor than any that it comes from."""
    mode = stat.S_IMODE((target.stat() if target.exists() else draft).st_mode)
    for source in (each.path.stat() for each in inputs if each.path.exists()):
        is_public = source.st_mode & stat.S_IROTH
        is_shared = source.st_mode & stat.S_IRGRP and source.st_gid == draft.st_gid
        if not is_public:
            mode &= ~stat.S_IRWXO if is_shared else stat.S_IRWXU
    return mode


def _cannot_write(path: Path, error: OSError) -> WriteError:
    advice = ""
    if isinstance(error, PermissionError):
        advice = " It or its folder may be read-only, or another program may have it open."
    return WriteError(f"Cannot write {path.name}: {error.strerror or error}.{advice}")
