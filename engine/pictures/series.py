"""A series with its expected band and its incidents, or all of them as small multiples."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.analysis.result import Outcome
from engine.checks.series.survey import SeriesSurvey
from engine.core.arrays import Flags, Floats, Integers
from engine.pictures.scale import Range, padded_range
from engine.pictures.series_trace import Trace
from engine.series.incident import Kind

_CELL_WIDTH, _CELL_HEIGHT, _CELL_FLOOR = 0.94, 0.66, 0.08
_ACROSS_FOR_DOWN = 2.5  # The picture is far wider than it is high.


class Focus(NamedTuple):
    column: int
    series: int | None  # None is all of them.


@dataclass(frozen=True, eq=False)
class SeriesDrawing:
    """One series is in the file's units. Of many, each has a unit square, and each row a trace."""

    traces: tuple[Trace, ...]
    heights: Floats  # (traces, 2) between which each lies.
    shades: Floats  # (incidents, 4) left, right, bottom and top.
    are_noted: Flags
    labels: tuple[tuple[float, float, str], ...]  # At the top left corners.
    rows: Integers
    x: Floats
    y: Floats
    is_marked: Flags
    home: tuple[Range, Range]


def survey_of(result: Outcome | None) -> SeriesSurvey | None:
    survey = result.judgement.surveys.get("series") if result else None
    return survey if isinstance(survey, SeriesSurvey) and survey.tracks else None


def readings_of(survey: SeriesSurvey, column: int, span: slice) -> tuple[Integers, Floats, Floats]:
    """The places that have a reading, and the band's ends, which agree with the sentences."""
    track = survey.tracks[column]
    lows, highs = track.expected + track.margins_at(np.arange(len(track.values)), survey.timeline)
    for each in track.incidents:
        if each.kind.is_episode and not np.isnan(lows[each.peak]):
            lows[each.span] += each.low - lows[each.peak]
            highs[each.span] += each.high - highs[each.peak]
    places = span.start + np.flatnonzero(~np.isnan(track.values[span]))
    return places, lows[places], highs[places]


def draw_series(survey: SeriesSurvey, focus: Focus) -> SeriesDrawing:
    timeline, track = survey.timeline, survey.tracks[focus.column]
    shown = survey.by_name if focus.series is None else [focus.series]
    span = slice(*timeline.starts[[min(shown), max(shown) + 1]].tolist())
    places, lows, highs = readings_of(survey, focus.column, span)
    own = [i for k, i in survey.incidents if k in (focus.column, survey.time)]
    own = [each for each in own if focus.series in (None, each.line)]
    lines = np.array([each.line for each in own], np.intp)
    ends = np.array([(i.first - (i.kind is Kind.GAP), i.last) for i in own], np.intp).reshape(-1, 2)
    spans = timeline.times[ends] + np.array([-0.5, 0.5]) * timeline.step
    are_noted = np.array([each.kind.is_noted for each in own], bool)
    is_marked = np.zeros(len(timeline.rows), bool)
    for each in own:
        is_marked[each.span] |= not each.kind.is_noted or each.is_brief
    x, y, rows = timeline.times[places], track.values[places], timeline.rows[places]
    if focus.series is not None:
        shades = np.hstack([spans, np.tile([-np.inf, np.inf], (len(own), 1))])
        home = padded_range(x, 0.01), padded_range(np.concatenate([y, lows, highs]))
        traces, heights = (Trace.of(x, y, lows, highs),) * bool(len(x)), np.array([home[1]])
        marks = rows, x, y, is_marked[places]
        return SeriesDrawing(traces, heights, shades, are_noted, (), *marks, home)

    grid = _Grid(shown, timeline.times)
    series = np.searchsorted(timeline.starts, places, "right") - 1
    x, (y, lows, highs) = grid.across(series, x), grid.up(series, y, lows, highs)
    floors = grid.floors[lines, None] + np.array([0, 1 - 2 * _CELL_FLOOR])
    return SeriesDrawing(
        *grid.traces(series, x, y, lows, highs),
        np.hstack([grid.across(lines[:, None], spans), floors]),
        are_noted,
        tuple((grid.lefts[k], grid.floors[k] + 1, survey.names[k]) for k in shown),
        rows,
        x,
        y,
        is_marked[places],
        ((-0.05, grid.width), (grid.floors.min(), 0)),
    )


class _Grid:
    """The cells share their span of time, and each has its own scale of values."""

    def __init__(self, shown: list[int], times: Floats) -> None:
        self.width = min(len(shown), math.ceil(math.sqrt(_ACROSS_FOR_DOWN * len(shown))))
        self._cells = np.argsort(shown)
        self.lefts, self.floors = self._cells % self.width, -1.0 - self._cells // self.width
        self._start, self._duration = times.min(), np.ptp(times) or 1

    def across(self, series: Integers, times: Floats) -> Floats:
        return np.asarray(self.lefts[series] + _CELL_WIDTH * (times - self._start) / self._duration)

    def up(self, series: Integers, *curves: Floats) -> list[Floats]:
        starts = np.flatnonzero(np.diff(series, prepend=-1))
        sizes = np.diff(starts, append=len(series))
        low = np.repeat(np.fmin.reduceat(np.fmin.reduce(curves), starts), sizes)
        high = np.repeat(np.fmax.reduceat(np.fmax.reduce(curves), starts), sizes)
        scale = _CELL_HEIGHT / np.where(high > low, high - low, 1)
        return [self.floors[series] + _CELL_FLOOR + (curve - low) * scale for curve in curves]

    def traces(
        self, series: Integers, x: Floats, *curves: Floats
    ) -> tuple[tuple[Trace, ...], Floats]:
        order = np.argsort(self._cells[series], kind="stable")
        cells = self._cells[series[order]]
        breaks = np.flatnonzero(np.diff(cells, append=-1)) + 1
        x = np.insert(x[order], breaks, x[order][breaks - 1])
        broken = [np.insert(curve[order], breaks, np.nan) for curve in curves]
        rows = np.insert(cells, breaks, cells[breaks - 1]) // self.width
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        parts = (slice(a, b) for a, b in pairwise([*starts, len(rows)]))
        traces = tuple(Trace.of(x[part], *(curve[part] for curve in broken)) for part in parts)
        return traces, np.array([-1.0, 0]) - rows[starts, None]
