"""Whether 28/07/48 is in 1948 or in 2048, going by the rest of its column."""

from collections.abc import Callable, Iterable
from datetime import date

import numpy as np

from engine.cells import arrow
from engine.cells.arrow import Strings
from engine.cells.dates import USUAL_FIRST_YEAR, parse_dates
from engine.cells.headers import names_a_birth

_ENOUGH_CELLS = 100_000
_LONGEST_PAUSE = 10  # In years, within one run of dates.


def decide_first_year(name: str, pieces: Iterable[Strings], order: Callable[[], str]) -> int:
    """The first of the hundred years that the column's two digits stand for."""
    if names_a_birth(name):
        return date.today().year - 99
    found, count = [np.zeros(0, int)], 0
    for piece in pieces:
        distinct = piece.unique()
        short = arrow.where(distinct, ~arrow.matches(distinct, "[0-9]{4}"))
        seconds = parse_dates(short, order).values
        found.append(seconds[np.isfinite(seconds)].astype("M8[s]").astype("M8[Y]").astype(int))
        if (count := count + len(piece)) >= _ENOUGH_CELLS:
            break
    years = np.unique(np.concatenate(found)) + 1970
    if not years.size or years[0] + 100 - years[-1] > _LONGEST_PAUSE:
        return USUAL_FIRST_YEAR
    # The usual century would cut a run in two. The shorter part joins the longer.
    gap = int(np.diff(years).argmax())
    middle = int(years[gap] + years[gap + 1] + 1) // 2
    is_future = years[gap + 1] <= date.today().year and 2 * (gap + 1) < len(years)
    return middle if is_future else middle - 100
