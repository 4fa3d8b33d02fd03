"""The plane in which a tree's splits are drawn: its axes, and where rows and lines fall on them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.core.arrays import Floats
from engine.core.features import Field
from engine.core.progress import SILENT, Progress
from engine.pictures.scale import FARTHEST, Scale
from engine.pictures.trees.shown_forest import ShownForest
from engine.pictures.trees.slice import NO_COLUMN, Axis
from engine.pictures.trees.terms import Category

_MARGINS = np.array([0.5, 2, 8, 50])  # Around the rows, in their range. The last is the edge.
_KNOTS = 48


@dataclass(frozen=True, eq=False)
class _Side:
    axis: Axis
    scale: Scale
    positions: Floats  # (rows,)
    knots: Floats  # Values between which the scale is as good as straight.
    has_blanks: bool

    @classmethod
    def of(cls, subject: ShownForest, column: int, seed: int) -> "_Side":
        terms = None if column == NO_COLUMN else subject.terms(column)
        places = subject.row_places(column) if terms else np.zeros(len(subject.features))
        if terms is None or isinstance(terms, Category):
            scale = Scale(terms.field if terms else Field("", levels=("",)))
            reach = float(_MARGINS[-1] * len(scale.field.levels))
            axis = Axis(column, -reach, reach, terms.values if terms else None)
            return cls(axis, scale, scale.spread(places, seed), np.empty(0), False)
        scale = Scale.for_rows(terms.field, places)
        ends = np.nan_to_num([np.fmin.reduce(places), np.fmax.reduce(places)])
        low, high = ends = np.clip(ends, -FARTHEST, FARTHEST)
        margins = _MARGINS * (high - low or abs(high) or 1)
        first, last = scale.position(ends)
        within = scale.value(np.linspace(first, last, _KNOTS))
        knots = np.concatenate([low - margins, within, high + margins])
        axis = Axis(column, float(knots.min()), float(knots.max()))
        has_blanks = bool(np.isnan(subject.features.values[:, column]).any())
        return cls(axis, scale, scale.position(places), knots, has_blanks)


@dataclass(frozen=True, eq=False)
class Plane:
    """Two columns, and every row's position in them. A lone column is scattered upwards."""

    x: _Side
    y: _Side

    @classmethod
    def of(
        cls, subject: ShownForest, columns: tuple[int, int], progress: Progress = SILENT
    ) -> "Plane":
        x = _Side.of(subject, columns[0], 0)
        progress(0.5)
        return cls(x, _Side.of(subject, columns[1], 1))

    @property
    def columns(self) -> tuple[int, int]:
        return self.x.axis.column, self.y.axis.column

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.x.axis, self.y.axis

    def traced(self, corners: Floats) -> Floats:
        """(points, x or y) positions along lines through the corners.

        A slanted line bends on a logarithmic or broken axis, so it gets points in between.
        """
        parts = [corners[:1]]
        for start, end in pairwise(corners):
            if (start != end).all():
                each = zip((self.x.knots, self.y.knots), start, end, strict=True)
                with np.errstate(over="ignore"):
                    shares = np.concatenate([(knots - a) / (b - a) for knots, a, b in each])
                shares = np.sort(shares[(shares > 0) & (shares < 1)])
                parts.append(start + shares[:, None] * (end - start))
            parts.append(end[None])
        x, y = np.concatenate(parts).T
        return np.column_stack([self.x.scale.position(x), self.y.scale.position(y)])
