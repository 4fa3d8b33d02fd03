"""A mistake in a formula, and where it is."""

from engine.core.errors import SettingsError
from engine.core.wording import one_line

_SHOWN = 30


class FormulaError(SettingsError):
    """`text[start:end]` is at fault. That is empty where something is missing."""

    def __init__(self, cause: str, start: int, end: int, text: str = "") -> None:
        super().__init__(cause, start, end, text)
        self.cause, self.start, self.end, self.text = cause, start, end, text

    def __str__(self) -> str:
        """With the place in words, for where it cannot be pointed at."""
        if not self.text.strip():
            return self.cause
        place = "the end" if self.start >= len(self.text) else f"character {self.start + 1:,}"
        return f"At {place} of `{one_line(self.text, 2 * _SHOWN)}`: {self.cause}"

    def within(self, text: str) -> "FormulaError":
        return FormulaError(self.cause, self.start, self.end, text)
