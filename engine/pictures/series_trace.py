"""A line of any length with its band, reduced to what one view of it can show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats
from engine.pictures.raster import Frame

_BLOCK = 32
_DENSE = 2  # Readings to a pixel, from which only each pixel's extremes are drawn.


class Strokes(NamedTuple):
    """Upright strokes, one for each column of pixels. A NaN is no stroke."""

    x: Floats
    bottoms: Floats
    tops: Floats


class Seen(NamedTuple):
    line: Strokes | tuple[Floats, Floats]  # Or the readings themselves, to be joined up.
    band: Strokes


@dataclass(frozen=True, eq=False)
class Trace:
    x: Floats  # Ascending.
    bottoms: Floats  # (2, points) of the line and of the band. NaN breaks either.
    tops: Floats
    coarser: "Trace | None"  # The extremes of blocks of these.

    @classmethod
    def of(cls, x: Floats, y: Floats, lows: Floats, highs: Floats) -> "Trace":
        return cls._layered(x, np.array([y, lows]), np.array([y, highs]))

    @classmethod
    def _layered(cls, x: Floats, bottoms: Floats, tops: Floats) -> "Trace":
        if len(x) < _BLOCK**2:
            return cls(x, bottoms, tops, None)
        starts = np.arange(0, len(x), _BLOCK)
        ends = np.fmin.reduceat(bottoms, starts, axis=1), np.fmax.reduceat(tops, starts, axis=1)
        return cls(x, bottoms, tops, cls._layered(x[starts], *ends))

    def seen(self, frame: Frame, sharpness: float = 1, is_whole: bool = True) -> Seen:
        """`sharpness` is the screen's pixels for each of the frame's."""
        edges = np.linspace(frame.left, frame.right, int(frame.width * sharpness) + 2)
        places = np.searchsorted(self.x, edges)
        first, end = max(places[0] - 1, 0), min(places[-1] + 1, len(self.x))
        is_filled = np.diff(places) > 0
        crowding = (end - first) / max(is_filled.sum(), 1)
        if self.coarser and crowding > 2 * _DENSE * _BLOCK:
            return self.coarser.seen(frame, sharpness, is_whole=False)
        x, bottoms, tops = self.x[first:end], self.bottoms[:, first:end], self.tops[:, first:end]
        if not is_filled.any() or (is_whole and end - first <= _DENSE * len(edges)):
            ends = (np.interp(edges, x, side[1], np.nan, np.nan) for side in (bottoms, tops))
            return Seen((x, tops[0]), Strokes(edges, *ends))
        starts = places[:-1][is_filled] - first
        after = np.append(starts[1:], len(x) - 1)  # Each stroke reaches to where the next begins.
        lows = np.fmin(np.fmin.reduceat(bottoms, starts, axis=1), tops[:, after])
        highs = np.fmax(np.fmax.reduceat(tops, starts, axis=1), bottoms[:, after])
        at = edges[:-1][is_filled]
        return Seen(Strokes(at, lows[0], highs[0]), Strokes(at, lows[1], highs[1]))
