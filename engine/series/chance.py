"""The ways in which chance alone makes an excursion that dwarfs the others."""

import math
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.series.episodes import Episode
from engine.series.robust import Sheet, chance_limit, quantile, sample_places, sampled, spread

_WIDTHS = 1, 2, 4, 8, 16, 32, 64, 128, 256, 1_024
_FEWEST_WINDOWS, _NEARBY_WINDOWS = 16, 40
_MOST_TIMES = 1e12
_PROPORTION = 1.25
_SHARE_OF_LIMIT = 0.85  # The episode has passed a harder test already.


def log_ratios(values: Floats, expected: Floats) -> Sheet:
    with np.errstate(over="ignore"):
        ratios = np.divide(values, expected, out=np.empty(values.shape, np.float32))
    return np.log(ratios.clip(1 / _MOST_TIMES, _MOST_TIMES, out=ratios), out=ratios)


class Chance:
    """For one line. `adjusted` is its values without the season, in any unit."""

    def __init__(self, values: Floats, expected: Floats, adjusted: Sheet, table_cells: int) -> None:
        self._values, self._expected, self._adjusted = values, expected, adjusted
        self._limit = _SHARE_OF_LIMIT * chance_limit(table_cells, len(values))
        self._usual_moves: dict[int, tuple[float, float]] = {}

    def is_a_walk(self, episode: Episode) -> bool:
        """A random walk or a slow wave strays far by ordinary moves, and an incident does not.

        Moves are measured against those nearby too, since a series has calm times and rough ones.
        """
        count = len(self._values)
        for width in (width for width in _WIDTHS if width * _FEWEST_WINDOWS <= count):
            drift, usual = self._usual_move(width)
            own = np.abs(self._moves(self._around(episode, width, 1), width) - drift).max(initial=0)
            if own > self._limit * usual:
                nearby = self._around(episode, width, _NEARBY_WINDOWS)[:: width // 2 or 1]
                if own > self._limit * spread(self._moves(nearby, width)[None] - drift).item():
                    return False
        return True

    def is_a_tail(self, episode: Episode) -> bool:
        """Amounts that are independent of each other have a long tail, but not as logarithms."""
        return self._is_ordinary_ratio(episode, np.positive)

    def is_in_proportion(self, episode: Episode) -> bool:
        """Where noise grows with the expected value, the same share of a high one is no news."""
        as_shares = np.expm1 if episode.side > 0 else np.positive
        return self._noise_grows and self._is_ordinary_ratio(episode, as_shares)

    def _is_ordinary_ratio(self, episode: Episode, measure: np.ufunc) -> bool:
        if self._ratios is None:
            return False
        ratios, usual = self._ratios
        own = measure(ratios[episode.first : episode.last + 1])
        return bool(abs(own.sum()) / math.sqrt(len(own)) < self._limit * usual)

    @cached_property
    def _noise_grows(self) -> bool:
        values, expected = sampled(self._values[None])[0], sampled(self._expected[None])[0]
        errors = np.abs(values - expected)[np.argsort(expected, kind="stable")]
        low, high = map(np.median, np.array_split(errors, 2))
        return bool(high > _PROPORTION * low)

    @cached_property
    def _totals(self) -> Floats:
        totals = np.zeros(len(self._adjusted) + 1)
        np.cumsum(self._adjusted, dtype=float, out=totals[1:])
        return totals

    @cached_property
    def _ratios(self) -> tuple[Sheet, float] | None:
        if min(self._values.min(), self._expected.min()) <= 0:
            return None
        ratios = log_ratios(self._values, self._expected)
        return ratios, spread(ratios[None]).item()

    def _around(self, episode: Episode, width: int, windows: int) -> Integers:
        first = max(episode.first - windows * width, width)
        return np.arange(first, min(episode.last + windows * width, len(self._values) - width) + 1)

    def _moves(self, places: Integers, width: int) -> Floats:
        """From the mean of the readings before each place to that of those from it on."""
        totals = self._totals
        return (totals[places + width] - 2 * totals[places] + totals[places - width]) / width

    def _usual_move(self, width: int) -> tuple[float, float]:
        if width not in self._usual_moves:
            moves = self._moves(width + sample_places(len(self._values) - 2 * width + 1), width)
            drift = quantile(moves[None], 0.5).item()
            usual = spread(moves[None] - drift).item()
            self._usual_moves[width] = drift, usual
        return self._usual_moves[width]
