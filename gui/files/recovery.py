"""Keeps unsaved verdicts on disk until they are saved or discarded."""

import secrets
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QLockFile

from engine.core.errors import WriteError
from engine.project.journal import Journal, Recovered, read_journal
from engine.review import Review
from gui.files.preferences import data_folder


class Recovery:
    """Each window has its own journal, and a lock that shows that it is still running."""

    def __init__(self) -> None:
        self._journal: Journal | None = None
        self._lock: QLockFile | None = None

    def record(self, subject: Path, review: Review) -> None:
        try:
            if self._journal and self._journal.subject == subject:
                self._journal.record(review)
                return
            journal = Journal(data_folder("recovery") / f"{secrets.token_hex(8)}.journal", subject)
            lock = _lock_for(journal.path)
            lock.tryLock(0)
            journal.record(review)
        except OSError as error:
            raise WriteError(
                f"Your verdicts cannot be kept safe from a crash: {error.strerror}. "
                "Save the project somewhere else soon."
            ) from error
        self.discard()
        self._journal, self._lock = journal, lock

    def discard(self) -> None:
        if self._journal and self._lock:
            self._journal.path.unlink(missing_ok=True)
            self._lock.unlock()
        self._journal = self._lock = None


def abandoned_journals() -> Iterator[tuple[Path, Recovered]]:
    """Those of windows that are no longer running, newest first."""
    paths = data_folder("recovery").glob("*.journal")
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
        lock = _lock_for(path)
        if lock.tryLock(0):
            lock.unlock()
            if recovered := read_journal(path):
                yield path, recovered


def _lock_for(journal: Path) -> QLockFile:
    lock = QLockFile(str(journal.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only once its process has gone, however old it is.
    return lock
