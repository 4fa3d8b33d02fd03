"""A table of published figures beside ours, and the verdict on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engine.core.progress import Progress
from engine.core.wording import counted
from engine.published.figures import Figure

# The chance that a table which is reproduced gets a mark all the same.
SIGNIFICANCE = 0.01

Cell = Sequence[Figure]  # A second figure is shown in brackets.
Row = tuple[str, Sequence[Cell]]


@dataclass(frozen=True)
class ResultTable:
    name: str
    subject: str
    header: Sequence[str]
    rows: Sequence[Row]
    note: str = ""

    @cached_property
    def compared(self) -> list[Figure]:
        figures = (figure for _, cells in self.rows for cell in cells for figure in cell)
        return [figure for figure in figures if figure.p_value is not None]

    @cached_property
    def _level(self) -> float:
        """Bonferroni's correction for the number of random figures."""
        return SIGNIFICANCE / max(sum(figure.is_random for figure in self.compared), 1)

    def differs(self, figure: Figure) -> bool:
        return figure.p_value is not None and figure.p_value < self._level

    @property
    def is_reproduced(self) -> bool:
        return bool(self.compared) and not any(map(self.differs, self.compared))

    @property
    def verdict(self) -> str:
        if not self.compared:
            return "Not reproduced."
        if differing := sum(map(self.differs, self.compared)):
            return f"Not reproduced in {differing} of {len(self.compared)} figures, marked †."
        random = sum(figure.is_random for figure in self.compared)
        kinds = {"equal": len(self.compared) - random, "within chance": random}
        parts = (f"{counted(count, 'figure')} {kind}" for kind, count in kinds.items() if count)
        return f"Reproduced: {', '.join(parts)}."

    def uncompared(self) -> "ResultTable":
        """With no figure tested, for a table whose data we lack."""
        rows = [
            (label, [[replace(figure, p_value=None) for figure in cell] for cell in cells])
            for label, cells in self.rows
        ]
        return replace(self, rows=rows)

    def markdown(self) -> list[str]:
        """Padded, so that it reads as well on a terminal."""
        rows = [[label, *map(self._text, cells)] for label, cells in self.rows]
        widths = [max(map(len, column)) for column in zip(self.header, *rows, strict=True)]
        rule = ["-" * width for width in widths]
        lines = [
            "| " + " | ".join(map(str.ljust, cells, widths)) + " |"
            for cells in (self.header, rule, *rows)
        ]
        verdict = f"{self.verdict} {self.note}".strip()
        return [f"### {self.name}: {self.subject}", "", *lines, "", verdict]

    def _text(self, cell: Cell) -> str:
        sides = [figure.theirs for figure in cell], [figure.ours for figure in cell]
        texts = (first + "".join(f" ({r})" for r in rest) for first, *rest in sides if first)
        return " / ".join(texts) + " †" * any(map(self.differs, cell))


Experiment = Callable[[int, Progress], ResultTable]  # From the number of seeds.


def each_seed(seeds: int, progress: Progress) -> Iterator[int]:
    for seed in range(seeds):
        progress(seed / seeds)
        yield seed
