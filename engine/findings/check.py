"""What every check provides. docs/architecture.md says how to add one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.parts import part
from engine.findings.cells import Cells
from engine.findings.hits import Hit, Hits
from engine.findings.phrases import Phrases
from engine.findings.survey import Survey
from engine.norms.norms import Norms


class Clause(NamedTuple):
    text: str  # It names the blamed column first, and quotes the cell.
    suggestion: str = ""  # The value that the cell should have had, if the table itself says so.


class Check(ABC):
    """A frozen dataclass of what it has learnt, which a project stores as a part.

    It judges each row alone, so a row gets the same hits in any file and in any batch.
    """

    key: ClassVar[str]  # Its module's name, and its name in commands and projects.
    label: ClassVar[str]
    help: ClassVar[str]
    titles: ClassVar[tuple[str, ...]]  # A finding's, for each cause. {} is the column's name.
    picture: ClassVar[str] = "column"  # Its evidence: one of `engine.pictures.evidence.KINDS`.
    version: ClassVar[int] = 1
    is_about_size: ClassVar[bool] = False  # Then a part's hit also explains its total's.
    is_in_reasons: ClassVar[bool] = True  # Or else a hit's sentence is its row's whole reason.
    is_stated: ClassVar[bool] = False  # By the user, so it flags under any method.
    lists_all: ClassVar[bool] = False  # Its findings keep a cell that another describes better.
    suggests_by_text: ClassVar[bool] = False  # A cell's text alone decides what it should be.

    def __init_subclass__(cls) -> None:
        if "key" in vars(cls):
            part(f"check.{cls.key}", cls.version)(cls)

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self | None:
        """From all the fitted rows. None if the check does not apply to this table."""
        return cls()

    @abstractmethod
    def find(self, cells: Cells, norms: Norms) -> Hits:
        """In one block of rows, while other threads see to other blocks."""

    @abstractmethod
    def explain(self, hit: Hit, say: Phrases) -> Clause:
        """Called only for what is shown or exported."""

    def related(self, hit: Hit) -> list[int]:
        """The other columns that the hit involves."""
        return []

    def peer_column(self, hit: Hit) -> int | None:
        """The column whose value the row shares with the rows that it was compared with."""
        return None

    def expected(self, hit: Hit, cells: Cells) -> Floats | None:
        """For the picture: what each row's cell should equal, or keep to one side of."""
        return None

    def means_missing(self, hit: Hit) -> bool:
        """Whether the cell's text stands for "no value"."""
        return False

    def as_rule(self, hit: Hit, cells: Cells) -> str:
        """A formula that is false for such hits, where their cells' values alone do not say it."""
        return ""

    def novelties(self, cells: Cells, norms: Norms) -> Hits:
        """Hits of kinds that no fitted row had, which count under every method."""
        return Hits.join()

    def at_stake(self, hits: Hits) -> Flags:
        """The hits whose rows' amounts add up to a finding's total."""
        return np.ones(len(hits), bool)


@dataclass(frozen=True)
class Choices:
    """What the user has said about the open file, as numbers of columns."""

    amount: int | None = None
    match_on: tuple[int, ...] = ()
    has_time: bool = True  # False if the table is not to be read as a series.
    time: int | None = None  # None leaves this, and the next, as they were inferred.
    series_by: tuple[int, ...] | None = None
    rules: tuple[str, ...] = ()


class TableCheck(Check):
    """Compares the rows of whichever file is open, which may come in batches."""

    @abstractmethod
    def gather(self, cells: Cells, norms: Norms, choices: Choices) -> dict[str, np.ndarray]:
        """What to keep of a block of rows: a few arrays, which are joined block to block."""

    @abstractmethod
    def compare(self, gathered: dict[str, np.ndarray], scores: Floats) -> Hits | Survey:
        """From all the file's rows, and the method's scores for them."""

    def find(self, cells: Cells, norms: Norms) -> Hits:
        return Hits.join()
