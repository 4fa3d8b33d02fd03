"""Daily, weekly and yearly patterns, and what else recurs on schedule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import DAY
from engine.core.progress import stop_if_cancelled
from engine.series.robust import Sheet, group_medians, quantile, sampled, slow_level, spread

WEEK, YEAR = 7 * DAY, 365.25 * DAY
PERIODS = {DAY: "daily", WEEK: "weekly", YEAR: "yearly"}
FEWEST_CYCLES = 3
_FEWEST_SLOTS, _MOST_SLOTS = 4, 2_016
_MOST_IN_SLOT = 200
_MOST_LEFT = 0.92  # Of the error, for a pattern to be believed.
_WORST_ERROR = 4  # Spreads. An incident must not decide whether there is a pattern.
_BULK = 0.98  # For a series that mostly rests, and so has no spread.
_ECHO_SHARE, _MOST_ECHOES = 0.45, 6
_SCHEDULES = {DAY: 3, WEEK: 1, YEAR / 12: 3, YEAR: 1}  # With the echoes that each needs.
_SLACK = {DAY: DAY / 24, WEEK: DAY / 24, YEAR / 12: 2 * DAY, YEAR: 0}  # Beyond one step.
_WEEKENDS_FROM, _EPOCH_WEEKDAY = 12 * DAY, 3  # Too short for a week's pattern, but not a weekend's.
_FEWEST_SHARING, _DAYS_TO_ANNIVERSARY = 5, (-365, -364, 364, 365)
_LEAST_FACTOR = 0.1  # Dividing by less would make too much of the noise.
_GROWTH = 1.2  # From this change of level, a pattern may be in proportion to it.


class Seasons(NamedTuple):
    offsets: Sheet
    periods: Floats  # Each line's, or 0.
    factors: dict[int, Sheet]  # For the lines whose pattern is a multiple of their level.

    def removed(self, sheet: Sheet, zeros: Sheet) -> Sheet:
        rest = sheet - self.offsets
        for line, factors in self.factors.items():
            rest[line] = (sheet[line] - zeros[line]) / factors + zeros[line]
        return rest

    def fit_to(self, levels: Sheet, zeros: Sheet) -> None:
        """A multiple follows the level through its shifts."""
        for line, factors in self.factors.items():
            self.offsets[line] = (factors - 1) * (levels[line] - zeros[line])


def slot_count(period: float, step: float) -> int:
    return min(round(period / step), _MOST_SLOTS)


def slots_of(times: Floats, period: float, count: int) -> Integers:
    """A quarter of a slot's slack keeps readings on the hour and the half hour off its edges."""
    slots = times * (count / period)
    slots += 0.25
    whole = np.floor(slots, out=slots).astype(np.int64)
    whole -= whole // count * count  # Far faster than the remainder.
    return whole.astype(np.int32)


def find_seasons(sheet: Sheet, zeros: Sheet, times: Floats, step: float) -> Seasons:
    """For each line the period whose medians explain it best, if they do better than chance.

    `zeros` is (lines, 1): where the file's 0 lies in the sheet.
    """
    lines = len(sheet)
    offsets, periods, best = np.zeros_like(sheet), np.zeros(lines), np.ones(lines)
    factors: dict[int, Sheet] = {}
    plain = sampled(sheet - slow_level(sheet))
    worst = _WORST_ERROR * np.maximum(spread(plain), quantile(np.abs(plain), _BULK) / 2)
    before = np.minimum(np.abs(plain), worst).mean(1)
    for period, slots in _cycles(times, step):
        stop_if_cancelled()
        level, count = slow_level(sheet, round(period / step)), int(slots.max()) + 1
        slots = slots + count * np.arange(lines, dtype=np.int32)[:, None]
        some_slots, moves = (
            sampled(each, _MOST_IN_SLOT * count) for each in (slots, sheet - level)
        )
        # A median of few readings also fits their noise.
        chance = 1 - np.count_nonzero(np.bincount(some_slots.ravel())) / sheet.size
        for gains in _gains(level - zeros):
            shares = moves / sampled(gains, _MOST_IN_SLOT * count)
            medians = group_medians(shares, some_slots, lines * count)
            pattern = medians.astype(sheet.dtype).take(slots)
            found = pattern * gains
            rest = sheet - found
            after = np.minimum(np.abs(sampled(rest) - sampled(slow_level(rest))), worst).mean(1)
            left = after / np.maximum(before * chance, 1e-30)
            is_better = left < _MOST_LEFT * best
            offsets[is_better], periods[is_better] = found[is_better], period
            best[is_better] = left[is_better]
            for line in np.flatnonzero(is_better).tolist():
                factors.pop(line, None)
                if gains[line % len(gains)].max() != 1 and pattern[line].min() > _LEAST_FACTOR - 1:
                    factors[line] = 1 + pattern[line]
            if not (periods > 0).any():
                break
    return Seasons(offsets, periods, factors)


def find_shared_year(offsets: Sheet, times: Floats) -> Sheet | None:
    """What moves all the lines at once, and did so a year before or after. Two years show it."""
    if len(offsets) < _FEWEST_SHARING or times[:, -1].max() - times[:, 0].min() < YEAR:
        return None
    moments, places = np.unique(times, return_inverse=True)
    if len(moments) * _FEWEST_SHARING > times.size:
        return None
    spreads, places = np.maximum(spread(offsets), 1e-9), places.reshape(times.shape)
    shared = group_medians(offsets / spreads, places, len(moments))
    recurs = np.zeros(len(moments), bool)
    for days in _DAYS_TO_ANNIVERSARY:
        echo = np.interp(moments + days * DAY, moments, shared, left=0, right=0)
        recurs |= echo * np.sign(shared) > _ECHO_SHARE * np.abs(shared)
    moves = (shared * recurs * (np.bincount(places.ravel()) >= _FEWEST_SHARING))[places]
    gains = (moves * offsets).sum(1) / np.maximum((moves * moves).sum(1), 1e-9)
    return np.asarray(moves * gains[:, None].clip(0, _WORST_ERROR * spreads), offsets.dtype)


def _cycles(times: Floats, step: float) -> Iterator[tuple[float, Integers]]:
    """Each period that the times cover often enough, with their slots in it."""
    length, duration = times.shape[1], (times[:, -1] - times[:, 0]).min() + step
    for period in PERIODS:
        count = slot_count(period, step)
        if count >= _FEWEST_SLOTS and length >= FEWEST_CYCLES * round(period / step):
            slots = slots_of(times, period, count)
            yield period, slots
            if (
                period == DAY
                and duration >= _WEEKENDS_FROM
                and length < FEWEST_CYCLES * WEEK / step
            ):
                yield WEEK, slots + count * ((times // DAY + _EPOCH_WEEKDAY) % 7 >= 5)


def _gains(levels: Sheet) -> Iterator[Sheet]:
    """A pattern is of one size throughout, or grows with the level."""
    yield np.ones((1, 1), levels.dtype)
    least = levels.min(1, keepdims=True)
    if (grows := (least > 0) & (levels.max(1, keepdims=True) > _GROWTH * least)).any():
        yield np.where(grows, levels, 1)


def is_on_schedule(offsets: Sheet, times: Floats, span: slice, side: int, step: float) -> bool:
    """Whether a line's `offsets` move as they do in `span` on most other days, weeks or years."""
    start, end = times[span][[0, -1]]
    width = span.stop - span.start

    def height(first: int, stop: int) -> float:
        totals = np.append(0, np.cumsum(side * offsets[first:stop], dtype=float))
        some = min(width, stop - first)
        return float((totals[some:] - totals[:-some]).max() / some)

    def is_echo(first: int, stop: int) -> bool:
        top = offsets[first:stop].max() if side > 0 else -offsets[first:stop].min()
        return bool(top > least) and height(first, stop) > least

    least = _ECHO_SHARE * height(span.start, span.stop)
    turns = np.delete(np.arange(-_MOST_ECHOES, _MOST_ECHOES + 1), _MOST_ECHOES)
    for period, fewest in _SCHEDULES.items():
        slack = 1.1 * step + _SLACK[period]
        if end - start + 2 * slack > period / 3:
            continue
        firsts = np.searchsorted(times, start - slack + turns * period)
        ends = np.searchsorted(times, end + slack + turns * period, "right")
        seen = [(a, b) for a, b in zip(firsts, ends, strict=True) if a < b]
        echoes = sum(is_echo(a, b) for a, b in seen)
        if echoes >= fewest and 2 * echoes >= len(seen):
            return True
    return False
