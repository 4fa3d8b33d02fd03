"""Draws the problems found against the rows reviewed. Where the line levels off, few are left."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from engine.review import Review
from engine.review.course import RECENT_ROWS, Course
from gui.state.guard import guarded
from gui.widgets.controls import tooltip
from gui.widgets.painting import fill_rounded
from gui.widgets.theme import colours

_WIDTH, _HEIGHT, _MARGIN = 62, 34, 4
_MOST_POINTS = 200
_FEWEST_PROBLEMS = 5  # On the scale, so that one problem does not fill the height.
_TIP = (
    "Problems found against rows reviewed one by one. "
    "Once the line levels off, more review finds little."
)


class CourseChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.course = Course.of(Review())
        self.setFixedSize(_WIDTH, _HEIGHT)
        self.setToolTip(tooltip(_TIP))
        self.setAccessibleName("Problems found against rows reviewed")

    def show_course(self, course: Course) -> None:
        self.course = course
        self.setAccessibleDescription(f"{course.text}. {course.lately}")
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        theme, count = colours(), len(self.course)
        area = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        reviewed = np.linspace(0, count, min(count, _MOST_POINTS) + 1).round().astype(int)
        heights = self.course.found[reviewed] / max(self.course.problems, _FEWEST_PROBLEMS)
        across = area.left() + area.width() * reviewed / max(count, RECENT_ROWS)
        line = list(map(QPointF, across, area.bottom() - area.height() * heights))
        floor = QPointF(line[-1].x(), area.bottom())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill_rounded(painter, self.rect(), theme.hover)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.flagged_tint))
            painter.drawPolygon(QPolygonF([*line, floor]))
            colour = QColor(theme.problem if self.course.problems else theme.faint)
            painter.setPen(QPen(colour, 1.5))
            painter.drawPolyline(QPolygonF(line))
            painter.setBrush(colour)
            painter.drawEllipse(line[-1], 1.5, 1.5)
