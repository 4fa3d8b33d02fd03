"""Two ways in which chance alone makes an excursion that dwarfs the others."""

import math
from functools import cache

import numpy as np

from engine.core.arrays import Floats
from engine.series.episodes import Episode, Scale
from engine.series.robust import Sheet, chance_limit, quantile, spread

_WANDERS = 1.0  # A series strays further from its level than it moves in a step, by this much.
_LAGS = 1, 2, 4, 8, 16, 32, 64, 128, 256, 1_024
_FEWEST_LAGS_IN_LINE = 16
_TAIL_SHARE = 0.8  # Of the limit of chance. The episode has passed a harder test already.


class Chance:
    def __init__(
        self, values: Floats, expected: Floats, adjusted: Sheet, offsets: Sheet, scale: Scale
    ) -> None:
        """`adjusted` is without the season, and `offsets` without the level as well."""
        self._values, self._expected = values, expected
        self._adjusted, self._offsets = adjusted, offsets
        self._limit = chance_limit(scale.table_cells, values.shape[1])
        self._moves, self._spread = cache(self._moves_over), cache(self._spread_of)
        self._ratio_spread = cache(self._ratio_spread_of)

    def is_a_walk(self, episode: Episode) -> bool:
        """A random walk strays far by ordinary moves. An incident has a move that is not."""
        line = self._adjusted[episode.line]
        if self._spread(episode.line) < _WANDERS * self._moves(episode.line, 1)[1]:
            return False
        for lag in (lag for lag in _LAGS if lag * _FEWEST_LAGS_IN_LINE <= len(line)):
            some = line[max(episode.first - lag, 0) : episode.last + lag + 1]
            drift, usual = self._moves(episode.line, lag)
            if np.abs(some[lag:] - some[:-lag] - drift).max() > self._limit * usual:
                return False
        return True

    def is_a_tail(self, episode: Episode) -> bool:
        """Amounts that are independent of each other have a long tail, but not as logarithms."""
        if not (usual := self._ratio_spread(episode.line)):
            return False
        ratios = self._ratios(episode.line, slice(episode.first, episode.last + 1))
        return bool(abs(ratios.sum()) / math.sqrt(len(ratios)) < _TAIL_SHARE * self._limit * usual)

    def _spread_of(self, line: int) -> float:
        return spread(self._offsets[[line]]).item()

    def _moves_over(self, line: int, lag: int) -> tuple[float, float]:
        moves = self._adjusted[[line], lag:] - self._adjusted[[line], :-lag]
        drift = quantile(moves, 0.5)
        return drift.item(), spread(moves - drift).item()

    def _ratios(self, line: int, span: slice) -> Floats:
        return np.log(self._values[line, span]) - np.log(self._expected[line, span])

    def _ratio_spread_of(self, line: int) -> float:
        is_positive = min(self._values[line].min(), self._expected[line].min()) > 0
        return spread(self._ratios(line, slice(None))[None]).item() if is_positive else 0
