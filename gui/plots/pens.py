"""Pens that look alike on every screen."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPen


def sharpness() -> float:
    return QGuiApplication.primaryScreen().devicePixelRatio()


def line_pen(colour: str | QColor, width: float = 2, dotted: bool = False) -> QPen:
    """pyqtgraph counts widths in the screen's own pixels, so its lines are thin on HiDPI."""
    style = Qt.PenStyle.DotLine if dotted else Qt.PenStyle.SolidLine
    return pg.mkPen(colour, width=width * sharpness(), style=style)
