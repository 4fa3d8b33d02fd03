"""Angles and times of day, whose two ends meet."""

from dataclasses import dataclass, replace

import numpy as np

from engine.cells.headers import words_of
from engine.core.features import Features, Role
from engine.core.parts import part

_SAMPLE_ROWS = 2_000
_ARCS = 24
_GAP_ARCS = 6
_MOST_GAP_SHARE = _MOST_OUTSIDE_SHARE = 0.02
_LEAST_END_SHARE = 0.02  # Of the rows, in the two arcs on one side of where the ends meet.
_FEWEST_ARCS = 3  # Lap times and small angles lie in one or two, and never come round.
_FEWEST_ACROSS = 2
_ANGLES = {"direction", "dir", "bearing", "heading", "azimuth", "wdir", "winddir", "hue"}
_PERHAPS_ANGLES = {"angle", "course", "aspect", "phase", "deg", "degrees", "wind"}
_HOURS = {"hour", "hr"}


@part("circle")
@dataclass(frozen=True)
class Circle:
    """Values below the cut, which lies where there are fewest, count as a period more."""

    column: int
    period: float
    cut: float


def find_circles(rows: Features) -> tuple[Circle, ...]:
    circles, gapless_clocks = [], []
    for column, field in enumerate(rows.fields):
        words = set(words_of(field.name))
        period = (
            24
            if field.is_clock or words & _HOURS
            else 360 * bool(words & (_ANGLES | _PERHAPS_ANGLES))
        )
        if field.role is not Role.NUMBER or not period:
            continue
        values = rows.values[rows.sample(_SAMPLE_ROWS), column]
        values = values[~np.isnan(values)]
        counts = np.histogram(values, _ARCS, (0, period))[0]
        shares, ends = counts / max(len(values), 1), (counts[:2].sum(), counts[-2:].sum())
        gaps = np.convolve(shares, np.ones(_GAP_ARCS), "valid")
        if (
            np.count_nonzero(shares > _MOST_GAP_SHARE) >= _FEWEST_ARCS
            and shares.sum() >= 1 - _MOST_OUTSIDE_SHARE
            and max(ends) >= _LEAST_END_SHARE * len(values)
            and (words & _ANGLES or min(ends) >= _FEWEST_ACROSS)
        ):
            if gaps.min() > _MOST_GAP_SHARE:
                gapless_clocks += [column] * field.is_clock
                continue
            middle = (
                np.median(np.flatnonzero(gaps <= gaps.min() + _MOST_GAP_SHARE / 4)) + _GAP_ARCS / 2
            )
            circles.append(Circle(column, period, float(middle * period / _ARCS)))
    # Clocks are compared with each other, so one with no quiet hours starts its day with the rest.
    if clocks := [circle for circle in circles if rows.fields[circle.column].is_clock]:
        circles += [replace(clocks[0], column=column) for column in gapless_clocks]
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
