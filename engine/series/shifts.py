"""Level shifts: a sharp change that lasts, and dwarfs the series' other changes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.series.robust import (
    ORDINARY_RANK,
    Sheet,
    block_medians,
    chance_limit,
    middle,
    peaks,
    runs,
    spread,
)

_BLOCKS, _FEWEST_IN_BLOCK, _MOST_IN_BLOCK = 150, 3, 200
_LASTING_BLOCKS = 5
_DWARFS = 2.0
_LEAST_GRAINS = 1.2  # A meter that reads in steps must move by more than one.


class Shift(NamedTuple):
    line: int
    place: int  # Of the first reading at the new level.
    size: float
    strength: float
    reach: int  # The readings on each side that show it.


def find_shifts(sheet: Sheet, grains: Sheet, table_cells: int) -> Iterator[Shift]:
    """In order of line and place."""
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
        _DWARFS * peaks(np.abs(sharp))[:, [ORDINARY_RANK - 1]],
        chance_limit(table_cells // size, sharp.shape[1]) * spread(sharp),
    )
    limits = np.maximum(limits, _LEAST_GRAINS * grains)
    for line in np.flatnonzero((sizes > limits).any(1)).tolist():
        for first, end in zip(*runs(sizes[line] > limits[line]), strict=True):
            block = first + int(sizes[line, first:end].argmax())
            start = (block + lasting - 1) * size
            around = sheet[line, start : start + 3 * size]
            halfway = (levels[line, block + lasting - 1] + levels[line, block + lasting + 1]) / 2
            is_new = np.sign(around - halfway) * np.sign(lasts[line, block])
            place = start + 1 + int(np.cumsum(is_new).argmin())
            strength = float(sizes[line, block] / limits[line, 0])
            yield Shift(line, int(place), float(lasts[line, block]), strength, lasting * size)
