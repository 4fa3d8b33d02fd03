"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.core.errors import WriteError


def check_destination(path: Path, sources: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, before any work is spent on it."""
    try:
        if path.is_dir():
            raise WriteError(f"{path} is a folder. Give the name of a file.")
        if not path.parent.is_dir():
            raise WriteError(f"The folder {path.parent} does not exist.")
        if path.exists() and not path.is_file():
            raise WriteError(f"{path} is not an ordinary file. Choose another name.")
        if path.exists() and any(s.exists() and path.samefile(s) for s in sources):
            raise WriteError(f"{path.name} is the file being read. Choose another name.")
        if path.exists():
            path.open("r+b").close()  # Fails if it is read-only or, on Windows, open in Excel.
    except OSError as error:
        raise _cannot_write(path, error) from error


@contextmanager
def atomic_write(path: Path, sources: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete. `sources` are never replaced."""
    check_destination(path, sources)
    target = path.resolve()  # A link keeps pointing at the file.
    draft = target.with_name(f".isoscope-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                with suppress(OSError):  # Some drives have no permissions.
                    shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _cannot_write(path: Path, error: OSError) -> WriteError:
    advice = ""
    if isinstance(error, PermissionError):
        advice = " It may be read-only, or open in another program such as Excel."
    return WriteError(f"Cannot write {path.name}: {error.strerror or error}.{advice}")
