"""What is known about one row's isolation, exactly or from counted trees."""

import math
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.forest import average_path_length

_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations.


@dataclass(frozen=True, eq=False)
class Distribution:
    """The chances of a count being 0, 1, 2 and so on."""

    probabilities: Floats
    trees: int = 0  # How many were counted; 0 for an exact result.

    @classmethod
    def counted(cls, counts: Integers) -> "Distribution":
        return cls(np.bincount(counts) / len(counts), len(counts))

    @property
    def counts(self) -> Floats:
        return np.arange(len(self.probabilities), dtype=np.float64)

    @property
    def mean(self) -> float:
        return self.expect(self.counts)

    @property
    def variance(self) -> float:
        return self.expect((self.counts - self.mean) ** 2)

    def expect(self, values: Floats) -> float:
        """The mean of a value for each count."""
        return float(self.probabilities @ values)

    def margin(self, values: Floats) -> float:
        """Half the width of the 95% interval of `expect(values)`."""
        if not self.trees:
            return 0.0
        return _Z * math.sqrt(self.expect((values - self.expect(values)) ** 2) / self.trees)

    def at(self, count: int) -> float:
        return float(self.probabilities[count : count + 1].sum())

    def at_most(self, count: int) -> float:
        return min(float(self.probabilities[: count + 1].sum()), 1.0)

    def quantile(self, share: float) -> int:
        """The least count that is not exceeded at least this share of the time."""
        return int(np.searchsorted(self.probabilities.cumsum(), share - 1e-12))

    def interval(self, probability: float) -> tuple[float, float]:
        """Wilson's 95% interval of a probability counted in these trees."""
        if not self.trees:
            return probability, probability
        pull = _Z**2 / self.trees
        middle = (probability + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * probability * (1 - probability) + pull**2 / 4) / (1 + pull)
        return max(middle - reach, 0.0), min(middle + reach, 1.0)


@dataclass(frozen=True, eq=False)
class Isolation:
    splits: Distribution  # Until only the row and its copies are left.
    copies: int  # Rows identical to it, itself included.
    height_limit: int
    rows_left: Distribution  # In its leaf, when trees stop at the limit.
    why_simulated: str = ""  # The budget that an exact result would pass.

    @property
    def path_length(self) -> float:
        """The mean in fully grown trees."""
        return self.splits.mean + float(average_path_length(self.copies))

    @property
    def limited_path_length(self) -> float:
        """The mean in trees that stop at the limit."""
        return sum(part.expect(values) for part, values in self._limited_parts())

    @property
    def limited_margin(self) -> float:
        """Half the width of an interval of at least 95% for `limited_path_length`."""
        return sum(part.margin(values) for part, values in self._limited_parts())

    def _limited_parts(self) -> list[tuple[Distribution, Floats]]:
        return [
            (self.splits, np.minimum(self.splits.counts, float(self.height_limit))),
            (self.rows_left, average_path_length(self.rows_left.counts)),
        ]
