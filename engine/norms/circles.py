"""Angles and times of day, whose two ends meet."""

import re
from dataclasses import dataclass, replace

import numpy as np

from engine.core.features import Features, Field, Role
from engine.core.parts import part

_SAMPLE_ROWS = 2_000
_ARCS = 24
_GAP_ARCS = 6
_LEAST_END_SHARE = 0.03  # Of the rows, in the two arcs on each side of where the ends meet.
_MOST_GAP_SHARE = 0.02
_MOST_OUTSIDE_SHARE = 0.02
_FEWEST_DISTINCT = 6
_ANGLE = re.compile(r"dir|bearing|heading|angle|azimuth|course|aspect|deg|wind|phase|hue", re.I)
_HOUR = re.compile(r"hour(?!s)|\bhr\b", re.I)


@part("circle")
@dataclass(frozen=True)
class Circle:
    """Values below the cut, which lies where there are fewest, count as a period more."""

    column: int
    period: float
    cut: float


def find_circles(rows: Features) -> tuple[Circle, ...]:
    circles = []
    for column, field in enumerate(rows.fields):
        if not (period := _period(field)):
            continue
        values = rows.values[rows.sample(_SAMPLE_ROWS), column]
        values = values[~np.isnan(values)]
        shares = np.histogram(values, _ARCS, (0, period))[0] / max(len(values), 1)
        gaps = np.convolve(shares, np.ones(_GAP_ARCS), "valid")
        if (
            len(np.unique(values)) >= _FEWEST_DISTINCT
            and shares.sum() >= 1 - _MOST_OUTSIDE_SHARE
            and min(shares[:2].sum(), shares[-2:].sum()) >= _LEAST_END_SHARE
            and gaps.min() <= _MOST_GAP_SHARE
        ):
            middle = np.flatnonzero(gaps <= _MOST_GAP_SHARE).mean() + _GAP_ARCS / 2
            circles.append(Circle(column, period, float(middle * period / _ARCS)))
    return tuple(circles)


def unrolled(rows: Features, circles: tuple[Circle, ...]) -> Features:
    if not circles:
        return rows
    values = rows.values.copy(order="F")
    for circle in circles:
        column = values[:, circle.column]
        column[column > circle.period] += circle.period  # An impossible value stays beyond all.
        column[(column >= 0) & (column < circle.cut)] += circle.period
    return replace(rows, values=values)


def _period(field: Field) -> float:
    if field.role is not Role.NUMBER:
        return 0
    if field.is_clock or _HOUR.search(field.name):
        return 24
    return 360 if _ANGLE.search(field.name) else 0
