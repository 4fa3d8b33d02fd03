"""Pens that look alike on every screen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPen


def sharpness() -> float:
    return QGuiApplication.primaryScreen().devicePixelRatio()


def line_pen(colour: str | QColor, width: float = 2, dotted: bool = False) -> QPen:
    """pyqtgraph counts widths in the screen's own pixels, so its lines are thin on HiDPI."""
    style = Qt.PenStyle.DotLine if dotted else Qt.PenStyle.SolidLine
    return pg.mkPen(colour, width=width * sharpness(), style=style)


@contextmanager
def pens_scaled(items: Sequence[object], scale: float) -> Iterator[None]:
    """While a picture is drawn at another scale than the screen's, its lines keep their weight."""
    pens = [item.opts["pen"] for item in items if isinstance(item, pg.PlotCurveItem)]
    pens += [item.currentPen for item in items if isinstance(item, pg.InfiniteLine)]
    widths = [(pen, pen.widthF()) for pen in pens if pen is not None and pen.isCosmetic()]
    for pen, width in widths:
        pen.setWidthF(width * scale / sharpness())
    try:
        yield
    finally:
        for pen, width in widths:
            pen.setWidthF(width)
