"""How long work reports where it is, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass


class Cancelled(Exception):
    """Raised by a progress listener to stop the work that called it."""


@dataclass(frozen=True)
class Progress:
    """Call it with the share done, from any thread, at least every tenth of a second.

    The listener gets the step's name and the share of the whole job, and may raise `Cancelled`.
    """

    listener: Callable[[str, float], None] = lambda step, done: None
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
