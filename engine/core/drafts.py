"""Replaces a file whole or not at all, so that a killed write leaves no data lying about.

The contents go to a file without a name, which the system removes however the process ends. Only
when complete do they get a draft's name, for the moment before they take the target's. That name
is the same for every writer of one target, and so also makes them take turns.
"""

import errno
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.core.progress import stop_if_cancelled

_ABANDONED_DRAFT_SECONDS = 10
_ABANDONED_SCRATCH_SECONDS = 600
_POLL_SECONDS = 0.02
_SCRATCH_PREFIX = "isoscope-scratch-"


class Overtaken(Exception):
    """Another writer has replaced the file since it was read."""


def stamp_of(path: Path) -> object:
    """Changes whenever the file is replaced."""
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return "absent"


@contextmanager
def drafted(
    target: Path, mode: Callable[[os.stat_result], int], stamp: object
) -> Iterator[BinaryIO]:
    """`mode` gives the permissions, from the status that a new file has in that folder."""
    name = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]
    draft = target.with_name(f"isoscope-{name}.draft")
    with _nameless(target.parent) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        while not (own := _name(file, draft, mode)):
            stop_if_cancelled()
            time.sleep(_POLL_SECONDS)
    try:
        if not os.path.samestat(own, draft.stat()):
            raise OSError(errno.EBUSY, "another program is writing it")
        if stamp is not None and stamp != stamp_of(target):
            raise Overtaken
        draft.replace(target)
    finally:
        with suppress(OSError):
            if os.path.samestat(own, draft.stat()):
                draft.unlink()


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """A private one, for a library that needs files with names."""
    remove_abandoned_scratch()
    return tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, ignore_cleanup_errors=True)


def remove_abandoned_scratch() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError):
            if min(map(_age, [folder, *folder.iterdir()])) > _ABANDONED_SCRATCH_SECONDS:
                shutil.rmtree(folder)


def _nameless(folder: Path) -> BinaryIO:
    with suppress(AttributeError, OSError):  # Linux can give such a file a name later.
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")  # type: ignore[attr-defined, unused-ignore]
    return tempfile.TemporaryFile(dir=folder)  # type: ignore[return-value, unused-ignore]


def _name(
    file: BinaryIO, draft: Path, mode: Callable[[os.stat_result], int]
) -> os.stat_result | None:
    """The draft's status, or None while another writer holds its name."""
    for other in draft.parent.glob("isoscope-????????????.draft"):
        with suppress(OSError):
            if _age(other) > _ABANDONED_DRAFT_SECONDS:
                other.unlink()
    try:
        try:
            _restrict(file, mode)
            # With a folder's descriptor, even an unused one, Python follows the link to the file.
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=0, follow_symlinks=True)
            return os.fstat(file.fileno())
        except FileExistsError:
            raise
        except (OSError, NotImplementedError):
            return _copy(file, draft, mode)
    except FileExistsError:
        return None


def _copy(file: BinaryIO, draft: Path, mode: Callable[[os.stat_result], int]) -> os.stat_result:
    with draft.open("xb") as copy:
        try:
            _restrict(copy, mode)
            file.seek(0)
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())
            return os.fstat(copy.fileno())
        except BaseException:
            with suppress(OSError):
                copy.close()
            draft.unlink()
            raise


def _restrict(file: BinaryIO, mode: Callable[[os.stat_result], int]) -> None:
    if os.name == "posix":
        with suppress(OSError):  # Some drives have no permissions.
            os.fchmod(file.fileno(), mode(os.fstat(file.fileno())))  # type: ignore[attr-defined, unused-ignore]


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime)
