"""The results of the thesis and of MATLAB's examples, made again and set beside the originals.

The thesis is M. Sterkenburg, Theoretical and Practical Aspects of Isolation Forest, Utrecht
University, 2022.
"""

from collections.abc import Iterator, Sequence

from engine.core.errors import SettingsError
from engine.core.progress import SILENT, Progress
from engine.published import chapter3, chapter4, matlab
from engine.published.tables import Experiment, ResultTable

EXPERIMENTS: dict[str, Experiment] = {
    **chapter3.EXPERIMENTS,
    **chapter4.EXPERIMENTS,
    **matlab.EXPERIMENTS,
}


def reproduce(
    names: Sequence[str] = (), seeds: int = 30, progress: Progress = SILENT
) -> Iterator[ResultTable]:
    """The named tables, or all of them, each as soon as it is ready."""
    for name in names:
        if name not in EXPERIMENTS:
            raise SettingsError(
                f"There is no table {name!r}. Choose from {', '.join(EXPERIMENTS)}."
            )
    if not 2 <= seeds <= 10_000:
        raise SettingsError(f"The number of seeds must be from 2 to 10,000; got {seeds}.")
    names = names or list(EXPERIMENTS)
    for k, name in enumerate(names):
        step = progress.part(k / len(names), (k + 1) / len(names), f"Table {name}")
        yield EXPERIMENTS[name](seeds, step)
