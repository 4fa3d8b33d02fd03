"""Level shifts: a sharp change that lasts, and dwarfs the series' other changes."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.series.robust import (
    ORDINARY_RANK,
    Sheet,
    block_medians,
    block_tops,
    chance_limit,
    middle,
    peaks,
    quantile,
    runs,
    spread,
)
from engine.series.walks import are_walks

_BLOCKS, _FEWEST_IN_BLOCK, _MOST_IN_BLOCK = 150, 3, 200
_LASTING_BLOCKS = 5
_DWARFS = 2.0
_FLAT = 0.6  # Of the shift: how far the level may move on either side of it.
_PLATEAU_BLOCKS, _PLATEAU_SPREADS, _PLATEAU_EDGE = 40, 4.5, 0.6
_JUMP_TIMES, _JUMP_READINGS, _RUN_UP_READINGS = 4, 7, 21
_LEAST_GRAINS = 1.2  # A meter that reads in steps must move by more than one.
_RETURN_SHARE = 0.35  # A shift has come back if it is then this near to where it began.
_LEVEL_PARTS = 8  # The level is a median over one of so many parts of the series.


class Shift(NamedTuple):
    line: int
    place: int  # Of the first reading at the new level.
    size: float
    strength: float
    reach: int  # The readings on each side that show it.

    def undoes(self, other: "Shift") -> bool:
        return self.line == other.line and abs(self.size / other.size + 1) < _RETURN_SHARE


def find_shifts(sheet: Sheet, grains: Sheet, table_cells: int) -> Iterator[Shift]:
    """In order of line and place."""
    found = list(_without_edges(list(_sharp_shifts(sheet, grains, table_cells)), sheet))
    for more in _plateaus(sheet), _jumps(sheet):
        lines = {shift.line for shift in found}
        found += [shift for shift in more if shift.line not in lines]
    return iter(sorted(found))


def _sharp_shifts(sheet: Sheet, grains: Sheet, table_cells: int) -> Iterator[Shift]:
    size = min(max(sheet.shape[1] // _BLOCKS, _FEWEST_IN_BLOCK), _MOST_IN_BLOCK)
    levels, lasting = block_medians(sheet, size), _LASTING_BLOCKS
    if levels.shape[1] < 2 * lasting + 2:
        return
    # The block that holds the change is of neither level, so each is skipped in turn.
    sharp = levels[:, 2:] - levels[:, :-2]
    drift = middle(sharp)[:, None]
    sharp -= drift
    settled = middle(np.lib.stride_tricks.sliding_window_view(levels, lasting, axis=1))
    lasts = settled[:, lasting + 1 :] - settled[:, : -lasting - 1] - drift * (lasting + 1) / 2
    inner = sharp[:, lasting - 1 : 1 - lasting]
    sizes = np.minimum(np.abs(inner), np.abs(lasts)) * (inner * lasts > 0)
    limits = np.maximum(
        _DWARFS * peaks(block_tops(np.abs(sharp)))[:, [ORDINARY_RANK - 1]],
        chance_limit(table_cells // size, sharp.shape[1]) * spread(sharp),
    )
    limits = np.maximum(limits, _LEAST_GRAINS * grains)
    for line in np.flatnonzero((sizes > limits).any(1)).tolist():
        for first, end in zip(*runs(sizes[line] > limits[line]), strict=True):
            block = first + int(sizes[line, first:end].argmax())
            before, after = (levels[line, k : k + lasting] for k in (block, block + lasting + 1))
            slope = drift[line] / 2 * np.arange(lasting)
            if max(np.ptp(before - slope), np.ptp(after - slope)) > _FLAT * sizes[line, block]:
                continue
            start = (block + lasting - 1) * size
            around = sheet[line, start : start + 3 * size]
            place = start + _crossing(around, before[-1], after[0])
            strength = float(sizes[line, block] / limits[line, 0])
            yield Shift(line, place, float(lasts[line, block]), strength, lasting * size)


def _without_edges(shifts: list[Shift], sheet: Sheet) -> Iterator[Shift]:
    """One sharp side of an episode is no shift: beside it, the usual level would look like one."""
    reach = sheet.shape[1] // _LEVEL_PARTS
    for k, shift in enumerate(shifts):
        own, place = sheet[shift.line], shift.place
        change = middle(own[place : place + reach]) - middle(own[max(place - reach, 0) : place])
        is_paired = any(b.undoes(a) for a, b in pairwise(shifts[max(k - 1, 0) : k + 2]))
        if is_paired or change / shift.size > _RETURN_SHARE:
            yield shift


def _plateaus(sheet: Sheet) -> Iterator[Shift]:
    """One long stay apart from all the rest, which only means of many readings may show."""
    size = sheet.shape[1] // _PLATEAU_BLOCKS
    if size < _FEWEST_IN_BLOCK:
        return
    count = sheet.shape[1] // size
    means = sheet[:, : count * size].reshape(len(sheet), count, size).mean(2)
    is_high = means > (quantile(means, 0.05) + quantile(means, 0.95)) / 2
    crosses = is_high[:, 1:] != is_high[:, :-1]
    for line in np.flatnonzero(crosses.sum(1) == 2).tolist():
        own, (first, end) = means[line], 1 + np.flatnonzero(crosses[line])
        if (
            min(first, count - end) < _FEWEST_IN_BLOCK
            or not _LASTING_BLOCKS <= end - first < count / 2
        ):
            continue
        inside, outside = own[first + 1 : end - 1], np.delete(own, slice(first - 1, end + 1))
        change, usual = float(inside.mean() - outside.mean()), outside.mean()
        limit = _PLATEAU_SPREADS * float(np.hypot(inside.std(), outside.std())) / math.sqrt(2)
        edges = own[first + 1] - own[first - 2], own[end - 2] - own[end + 1]
        if abs(change) > limit > 0 and min(edge / change for edge in edges) > _PLATEAU_EDGE:
            for block, sign in (first, 1), (end, -1):
                start, levels = (block - 1) * size, (usual, usual + change)[::sign]
                place = start + _crossing(sheet[line, start : start + 2 * size], *levels)
                yield Shift(line, int(place), sign * change, abs(change) / limit, first * size)


def _jumps(sheet: Sheet) -> Iterator[Shift]:
    """A walk has no level to hold, so there a shift is one huge step that is not taken back."""
    sizes, reach = np.abs(np.diff(sheet)), _JUMP_READINGS
    limits = _JUMP_TIMES * peaks(block_tops(sizes))[:, ORDINARY_RANK - 1]
    lines = np.flatnonzero((sizes.max(1) > limits) & (limits > 0))
    for line in lines[are_walks(sheet[lines])].tolist():
        own = sheet[line]
        for place in (
            reach + np.flatnonzero(sizes[line, reach - 1 : -reach] > limits[line])
        ).tolist():
            step = float(own[place] - own[place - 1])
            # The end of a season's peak only takes back what the readings before it had gained.
            befores = (middle(own[max(place - k, 0) : place]) for k in (reach, _RUN_UP_READINGS))
            after = middle(own[place : place + reach])
            if min((after - before) / step for before in befores) > _FLAT:
                yield Shift(line, place, step, float(abs(step) / limits[line]), reach)


def _crossing(readings: Sheet, before: float, after: float) -> int:
    """How many of the readings belong to the level before."""
    is_new = np.sign(readings - (before + after) / 2) * np.sign(after - before)
    return 1 + int(np.cumsum(is_new).argmin())
