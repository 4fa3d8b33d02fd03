"""What every method provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.arrays import Floats
from engine.data.features import Features
from engine.parameters import Parameter
from engine.progress import SILENT, Progress


class Model(ABC):
    """A fitted method.

    Subclasses are frozen dataclasses of numbers, text, enums, tuples, arrays and other such
    dataclasses, which is all that a project file stores. Anything else is a `cached_property`.
    """

    @abstractmethod
    def score(self, rows: Features, progress: Progress = SILENT) -> Floats:
        """(rows,) finite scores, higher for more unusual. No row's score depends on the others."""

    def contributions(self, rows: Features) -> Floats | None:
        """(rows, fields) non-negative parts of each score, from a method that knows them."""
        return None

    def automatic_cut(self, scores: Floats) -> float | None:
        """The score above which a row stands out, from a method with a rule of its own."""
        return None


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    scores: Floats | None = None  # The fitted rows' scores, if fitting has already found them.
    notes: tuple[str, ...] = ()  # Sentences for the user, such as that a sample was used.


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    help: str
    parameters: tuple[Parameter, ...]
    # Takes the rows, every parameter's checked value, the seed and the progress.
    fit: Callable[[Features, Mapping[str, Any], int, Progress], Fit]
