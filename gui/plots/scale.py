"""Where a column's values go on an axis, and how that axis is labelled."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, sample_rows
from engine.data.features import Field, Role
from engine.wording import show_date, show_number

Tick = tuple[float, str]

_FARTHEST = 1e100  # Qt's transforms need room to multiply coordinates.
_LONGEST_LEVEL = 16
_SAMPLE = 20_000
_FIRST_DATE, _LAST_DATE = -62_135_596_800, 253_402_300_799  # The years 1 and 9999.
_MONTH = 2_629_746
_SECOND_STEPS = (1, 5, 15, 60, 300, 900, 3_600, 10_800, 21_600, 86_400, 172_800, 604_800, 1_209_600)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 2_000)))


@dataclass(frozen=True)
class Scale:
    field: Field = Field("")  # noqa: RUF009 (frozen, so it can be shared)
    # On a log scale, the size below which it turns linear, so that zero and negatives fit.
    log_unit: float | None = None
    whole: bool = False  # Ticks at whole numbers only.
    percent: bool = False  # 0.5 reads 50%.

    @classmethod
    def of(cls, field: Field, values: Floats, log: bool | None = False) -> "Scale":
        """With `log` None, logarithmic if a linear axis would squeeze most values into a corner."""
        if field.role is not Role.NUMBER:
            return cls(field)
        sample = values[sample_rows(len(values), _SAMPLE)]
        sample = np.clip(sample[np.isfinite(sample)], -_FARTHEST, _FARTHEST)
        sizes = np.abs(sample[sample != 0])
        if not sizes.size:
            return cls(field)
        if log is None:
            low, high = np.quantile(sample, [0.1, 0.9])
            lowest, highest = np.clip([np.nanmin(values), np.nanmax(values)], -_FARTHEST, _FARTHEST)
            log = bool(highest - lowest > 12 * (high - low) and highest - lowest > 10 * sizes.min())
        if not log:
            return cls(field, whole=bool((sample % 1 == 0).all() and np.ptp(sample) > 0))
        # Values on both sides of zero keep their middle linear; amounts are logarithmic throughout.
        smallest = np.quantile(sizes, 0.02 if np.mean(sample < 0) < 0.1 else 0.5)
        return cls(field, 10.0 ** math.floor(math.log10(max(smallest, 1 / _FARTHEST))))

    def position(self, values: Floats) -> Floats:
        """Axis coordinates. A blank stays NaN, and so is not drawn."""
        bounded = np.clip(values, -_FARTHEST, _FARTHEST)
        return np.arcsinh(bounded / self.log_unit) if self.log_unit else bounded

    def spread(self, values: Floats, seed: int = 0) -> Floats:
        """As `position`, with each category's rows scattered so that they do not overlap."""
        if not self.field.levels:
            return self.position(values)
        return values + np.random.default_rng(seed).uniform(-0.3, 0.3, len(values))

    def value(self, positions: Floats) -> Floats:
        if self.field.levels:
            return np.clip(np.round(positions), 0, len(self.field.levels) - 1)
        if self.log_unit:
            return np.sinh(np.clip(positions, -470, 470)) * self.log_unit
        return positions

    def ticks(self, low: float, high: float, most: int) -> list[Tick]:
        """Up to about `most` labelled positions between two positions."""
        if not low < high:
            return []
        if self.field.levels:
            return _level_ticks(self.field.levels, low, high, most)
        if self.field.role is Role.DATE:
            return _date_ticks(max(low, _FIRST_DATE), min(high, _LAST_DATE), most)
        first, last = self.value(np.array([low, high]))
        values = _round_numbers(first, last, most, self.whole)
        if self.log_unit and high - low > 2:
            values = self._log_numbers(first, last, (high - low) / most)
        show = (lambda v: f"{show_number(v * 100)}%") if self.percent else _tick_text
        return list(zip(self.position(np.array(values)), map(show, values), strict=True))

    def _log_numbers(self, first: float, last: float, least_gap: float) -> list[float]:
        assert self.log_unit
        lowest = round(math.log10(self.log_unit))
        highest = math.ceil(math.log10(max(abs(first), abs(last))))
        stride = math.ceil(least_gap / math.log(10))
        digits = (1, 2, 5) if least_gap < 0.7 else (1, 3) if least_gap < 1.1 else (1,)
        sizes = [d * 10.0**power for power in range(lowest, highest + 1, stride) for d in digits]
        sizes = [size for size in sizes if math.asinh(size / self.log_unit) >= least_gap * 0.8]
        return [v for v in (*(-size for size in sizes), 0.0, *sizes) if first <= v <= last]


def _round_numbers(low: float, high: float, most: int, whole: bool) -> list[float]:
    least = max((high - low) / most, 1 if whole else 1e-300)
    power = math.floor(math.log10(least))
    step = next(d * 10.0**power for d in (1, 2, 5, 10) if d * 10.0**power >= least)
    return [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _tick_text(value: float) -> str:
    for size, letter in (1e12, "T"), (1e9, "B"), (1e6, "M"):
        if size <= abs(value) < 1000 * size and abs(round(value / size, 2) * size - value) < 0.01:
            return f"{value / size:g}{letter}"
    return show_number(value, 13)


def _level_ticks(levels: tuple[str, ...], low: float, high: float, most: int) -> list[Tick]:
    first, last = max(math.ceil(low), 0), min(math.floor(high), len(levels) - 1)
    stride = max(math.ceil((last - first + 1) / most), 1)
    names = {k: levels[k].replace("\n", " ") for k in range(first, last + 1, stride)}
    return [
        (k, name if len(name) <= _LONGEST_LEVEL else name[: _LONGEST_LEVEL - 1] + "…")
        for k, name in names.items()
    ]


def _date_ticks(low: float, high: float, most: int) -> list[Tick]:
    least = (high - low) / most
    if least <= 0:
        return []
    if step := next((step for step in _SECOND_STEPS if step >= least), None):
        moments = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
        return [(t, show_date(t)[11:] or show_date(t)) for t in moments]
    step = next((step for step in _MONTH_STEPS if step * _MONTH >= least), _MONTH_STEPS[-1])
    months = np.arange(int(low // _MONTH) - 1, int(high // _MONTH) + 2)
    starts = months[(months + 1970 * 12) % step == 0].astype("M8[M]").astype("M8[s]").astype(int)
    length = 7 if step < 12 else 4
    return [(t, show_date(int(t))[:length]) for t in starts if low <= t <= high]
