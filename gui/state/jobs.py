"""Runs work off the GUI thread. This is the window's only threading."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Qt, Signal, Slot

from engine.core.errors import IsoscopeError
from engine.core.progress import CANCEL_CHECK, Cancelled, Progress

Outcome = TypeVar("Outcome")

# Redraws have their own threads, so they never queue behind long work. They are few, because with
# five threads wanting the interpreter a repaint takes seven times as long.
_REDRAW_THREADS = 2
_LONG_WORK_THREADS = 6  # With room for cancelled work that is still winding down.


class _Callbacks(NamedTuple):
    done: Callable[[Any], object]
    failed: Callable[[IsoscopeError], object]
    cancelled: Callable[[], object]


@dataclass(eq=False)
class Job:
    """Its outcome may keep it, by way of its `Progress`, so it holds no callback and no data."""

    key: Hashable
    title: str  # Empty for brief work, which shows no progress and has no Cancel.
    step: str = ""
    share_done: float = 0.0
    is_stale: bool = False

    def stop_if_stale(self) -> None:
        if self.is_stale:
            raise Cancelled

    def report(self, step: str, share_done: float) -> None:
        self.stop_if_stale()
        self.step, self.share_done = step, share_done


class Jobs(QObject):
    changed = Signal()
    failed = Signal(object)  # An IsoscopeError that its job had no place for.
    delivering = Signal()  # The last moment to drop a job that a change has outdated.
    _ended = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._redraws = ThreadPoolExecutor(_REDRAW_THREADS, "job")
        self._long_work = ThreadPoolExecutor(_LONG_WORK_THREADS, "job")
        self._running: dict[Hashable, Job] = {}
        self._callbacks: dict[Job, _Callbacks] = {}
        self._is_closed = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        key: Hashable,
        work: Callable[[Progress], Outcome],
        done: Callable[[Outcome], object],
        *,
        title: str = "",
        failed: Callable[[IsoscopeError], object] | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """Run `work`, which must not touch Qt, in place of any earlier job with this key.

        At most one of the callbacks is then called, on the GUI thread. `cancelled` is for the
        user's Cancel and for unexpected errors; a job that is replaced or dropped calls nothing.
        """
        if self._is_closed:
            return
        self.drop(key)
        job = self._running[key] = Job(key, title)
        self._callbacks[job] = _Callbacks(
            done, failed or self.failed.emit, cancelled or (lambda: None)
        )
        # In a context of its own, or the idle thread's cancel check would keep the job's data.
        (self._long_work if title else self._redraws).submit(Context().run, self._run, job, work)
        self.changed.emit()

    @property
    def is_idle(self) -> bool:
        return not self._running

    @property
    def shown(self) -> Job | None:
        """The newest job that has a title."""
        return next((job for job in reversed(self._running.values()) if job.title), None)

    @property
    def files_being_written(self) -> list[Path]:
        """A job that writes a file has its path as the key."""
        return [key for key in self._running if isinstance(key, Path)]

    def is_running(self, key: Hashable) -> bool:
        return key in self._running

    def drop(self, key: Hashable) -> None:
        if job := self._running.pop(key, None):
            job.is_stale = True
            del self._callbacks[job]
            self.changed.emit()

    def cancel_shown(self) -> None:
        if job := self.shown:
            self._end(job).cancelled()

    def close(self) -> None:
        """Stop all work and wait for it, so that no thread outlives the window."""
        self._is_closed = True
        for key in list(self._running):
            self.drop(key)
        for pool in self._redraws, self._long_work:
            pool.shutdown(cancel_futures=True)

    def _end(self, job: Job) -> _Callbacks:
        callbacks = self._callbacks[job]
        self.drop(job.key)
        return callbacks

    def _run(self, job: Job, work: Callable[[Progress], object]) -> None:
        try:
            CANCEL_CHECK.set(job.stop_if_stale)
            job.stop_if_stale()
            self._ended.emit((job, work(Progress(job.report)), None))
        except Cancelled:
            pass
        except MemoryError:
            message = (
                "There is not enough memory for this. Close other programs, or use fewer rows."
            )
            self._ended.emit((job, None, IsoscopeError(message)))
        except Exception as error:
            self._ended.emit((job, None, error))

    @Slot(object)
    def _deliver(self, ending: tuple[Job, object, Exception | None]) -> None:
        job, outcome, error = ending
        self.delivering.emit()
        if job.is_stale:
            return
        callbacks = self._end(job)
        if error is None:
            callbacks.done(outcome)
        elif isinstance(error, IsoscopeError):
            callbacks.failed(error)
        else:
            callbacks.cancelled()
            raise error  # To the application's handler, which logs it and tells the user.
