"""What a check worked out from a whole file, where that is more than its hits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from engine.core.features import Field
from engine.findings.hits import Hits

if TYPE_CHECKING:
    from engine.findings.check import Check


class Survey(ABC):
    """It lasts as long as the result, for sentences and pictures, and is never saved."""

    @abstractmethod
    def hits(self) -> Hits: ...

    @abstractmethod
    def split(self, hits: Hits, fields: Sequence[Field]) -> list[tuple[str, Hits]]:
        """Some of its hits as findings, each with a title."""

    def overruled(self, hits: Hits, checks: Sequence["Check"]) -> Hits:
        """All checks' hits, with those that it knows better only noted."""
        return hits

    def notes(self, fields: Sequence[Field]) -> tuple[str, ...]:
        """What it assumed."""
        return ()

    def learnt(self) -> "Check | None":
        """Its check as a project is to keep it, if that differs and this is the fitted file."""
        return None


Surveys = Mapping[str, Survey]  # By the check's key.
