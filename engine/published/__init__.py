"""The results of the thesis and of MATLAB's examples, made again and set beside the originals.

The thesis is M. Sterkenburg, Theoretical and Practical Aspects of Isolation Forest, Utrecht
University, 2022.
"""

from collections.abc import Iterator, Sequence

from engine.core.errors import SettingsError
from engine.core.progress import SILENT, Progress
from engine.published import chapter3, chapter4, matlab, splits
from engine.published.tables import Experiment, ResultTable

_OF_THE_THESIS = splits.EXPERIMENTS | chapter3.EXPERIMENTS | chapter4.EXPERIMENTS

# Each under the numbers of the tables that it makes, in the thesis's order.
EXPERIMENTS: dict[tuple[str, ...], Experiment] = {
    numbers: _OF_THE_THESIS[numbers]
    for numbers in sorted(_OF_THE_THESIS, key=lambda each: tuple(map(int, each[0].split("."))))
} | matlab.EXPERIMENTS
CHOICES = "3.1 to 3.24, 4.1 to 4.9, or iris"


def reproduce(
    names: Sequence[str] = (), seeds: int = 30, progress: Progress = SILENT
) -> Iterator[ResultTable]:
    """The named tables, or all of them, each as soon as it is ready."""
    for name in names:
        if not any(name in numbers for numbers in EXPERIMENTS):
            raise SettingsError(f"There is no table {name!r}. Choose from {CHOICES}.")
    if not 2 <= seeds <= 10_000:
        raise SettingsError(f"The number of seeds must be from 2 to 10,000; got {seeds}.")
    named = dict.fromkeys(numbers for name in names for numbers in EXPERIMENTS if name in numbers)
    chosen = named or EXPERIMENTS
    for k, numbers in enumerate(chosen):
        step = progress.part(k / len(chosen), (k + 1) / len(chosen), f"Table {numbers[0]}")
        yield EXPERIMENTS[numbers](seeds, step)
