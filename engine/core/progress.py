"""How long work reports where it is, and how it is stopped."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass


class Cancelled(Exception):
    """Raised by a progress listener to stop the work that called it."""


# Set by whoever runs a job, to a function that raises `Cancelled` once the job is to stop. With it,
# even the small steps that are given no `Progress` of their own can be cancelled.
CANCEL_CHECK: ContextVar[Callable[[], None]] = ContextVar("cancel_check", default=lambda: None)


def stop_if_cancelled() -> None:
    CANCEL_CHECK.get()()


@dataclass(frozen=True)
class Progress:
    """Call it with the share done, from any thread, at least every tenth of a second.

    The listener gets the step's name and the share of the whole job, and may raise `Cancelled`.
    """

    listener: Callable[[str, float], None] = lambda step, done: stop_if_cancelled()
    step: str = ""
    start: float = 0.0
    end: float = 1.0

    def __call__(self, done: float) -> None:
        self.listener(self.step, self._overall(done))

    def part(self, start: float, end: float, step: str = "") -> "Progress":
        """The progress of one step, which runs from `start` to `end` of this one."""
        return Progress(self.listener, step or self.step, self._overall(start), self._overall(end))

    def _overall(self, done: float) -> float:
        return self.start + done * (self.end - self.start)


SILENT = Progress()
