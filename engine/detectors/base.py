"""What every method provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.core.arrays import Floats
from engine.core.features import Features
from engine.core.parameters import Parameter
from engine.core.progress import SILENT, Progress
from engine.norms.baseline import Baseline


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

    def own_baseline(self) -> Baseline | None:
        """From a method that takes the rows as they are, and sees to peers and novelty itself."""
        return None

    def oddness(self, rows: Features) -> Floats | None:
        """(rows, fields) from 0 to 1: what it holds against each cell, beyond the checks."""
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
    takes_raw_rows: bool = False  # Its model then has an `own_baseline`.
    # Parameters that name a column which weighs the rows, and so is not compared with peers.
    weight_parameters: tuple[str, ...] = ()
