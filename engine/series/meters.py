"""Faults of instruments: a value that sticks, and a running total that goes back or leaps."""

import math
from collections.abc import Iterator
from functools import reduce
from operator import and_

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.series.incident import Incident, Kind
from engine.series.robust import ORDINARY_RANK, agreement, runs

_FEWEST_STUCK, _STUCK_TIMES, _STUCK_CHANCE = 6, 3, 1e-4
_MOST_FALLS, _FEWEST_RISES = 0.02, 0.3  # Shares of a running total's steps.
_SMALL_FALL = 0.25  # Of a usual rise. Such falls are the noise on a trend.
_TREND_AGREEMENT = -0.2  # Noise on a trend follows a long step with a short one.
_RESTING_SHARE = 0.1
_RESTART_SHARE = 0.1
_LEAP_TIMES = 5
_STRENGTH = 2.0


def find_stuck(values: Floats, steps: Floats, table_cells: int) -> Iterator[Incident]:
    """A run of one value that is far longer than the others, and than chance would make it."""
    is_same = steps == 0
    reach = _FEWEST_STUCK - 2
    is_run = reduce(and_, (is_same[:, k : k - reach or None] for k in range(reach + 1)))
    for line in np.flatnonzero(is_run.any(1)).tolist():
        firsts, lasts = runs(is_same[line])
        lengths = lasts - firsts + 1
        ordinary = np.sort(np.append(np.ones(ORDINARY_RANK), lengths))[-ORDINARY_RANK]
        for k in np.flatnonzero(lengths >= max(_FEWEST_STUCK, _STUCK_TIMES * ordinary)):
            first, last, value = int(firsts[k]), int(lasts[k]), float(values[line, firsts[k]])
            # A series may rest on one value, such as 0, though it seldom repeats any other.
            elsewhere = np.delete(values[line], slice(first, last + 1)) == value
            stays = ((elsewhere[1:] & elsewhere[:-1]).sum()) / (elsewhere.sum() + 1)
            chance = max(stays, (is_same[line].sum() - lengths[k] + 2) / values.shape[1])
            needed = math.log(_STUCK_CHANCE / table_cells) / math.log(min(chance, 0.999))
            rests = stays > 0.5 and elsewhere.mean() > _RESTING_SHARE
            if needed < lengths[k] < values.shape[1] / 2 and not rests:
                yield Incident(Kind.STUCK, line, first + 1, last, last, _STRENGTH, *[value] * 3)


def are_totals(steps: Floats) -> Flags:
    """For each line, whether it hardly ever falls, and then not by a little."""
    count, falls = steps.shape[1], (steps < 0).sum(1)
    found = (falls <= max(_MOST_FALLS * count, 1)) & ((steps > 0).sum(1) > _FEWEST_RISES * count)
    found[found] = agreement(steps[found]) > _TREND_AGREEMENT
    for line in np.flatnonzero(found & (falls > 0)):
        own = steps[line]
        is_small = own[own < 0] > -_SMALL_FALL * np.median(own[own > 0])
        found[line] = 2 * is_small.sum() < len(is_small)
    return found


def find_total_faults(line: int, values: Floats, pauses: Floats) -> Iterator[Incident]:
    """`pauses` are between the readings, in usual steps."""
    steps = np.diff(values)
    falls = np.flatnonzero(steps < 0).tolist()
    for fall in falls:
        before, after = values[fall : fall + 2]
        earlier = values[max(fall - 1, 0)]
        later = values[min(fall + 2, len(values) - 1)]
        if fall and earlier <= after and later < before:  # The reading before was too high.
            yield Incident(Kind.EPISODE, line, fall, fall, fall, _STRENGTH, before, earlier, after)
            continue
        is_restart = later < before and 0 <= after < _RESTART_SHARE * before and later != after
        kind = Kind.RESTART if is_restart else Kind.BACKWARDS
        yield Incident(kind, line, fall + 1, fall + 1, fall + 1, _STRENGTH, after, before, before)
    rates = steps / np.maximum(pauses, 1)
    limit = _LEAP_TIMES * np.partition(rates, -ORDINARY_RANK)[-ORDINARY_RANK]
    for leap in np.flatnonzero(rates > limit).tolist() if limit > 0 else ():
        if leap - 1 not in falls and leap + 1 not in falls:
            before, after = values[leap : leap + 2]
            at = leap + 1
            yield Incident(Kind.LEAP, line, at, at, at, _STRENGTH, after, before, before)
