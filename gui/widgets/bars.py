"""Small painted pieces for side panels: a bar to click, and a distribution."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from engine.pictures.distribution import Distribution
from gui.state.guard import guarded
from gui.widgets.painting import LEFT, RIGHT, fill_rounded, scaled_font
from gui.widgets.theme import colours, translucent

_PADDING = 5
_SMALL = 0.88


class BarButton(QAbstractButton):
    """A name, a bar and a figure on one line. `colour` names a field of the theme's colours."""

    def __init__(
        self, name: str, share: float, figure: str, colour: str, on_click: Callable[[], object]
    ) -> None:
        super().__init__()
        self.name, self.share, self.figure, self._colour = name, share, figure, colour
        self.setCheckable(True)
        self.setAccessibleName(f"{name}: {figure}")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return QSize(120, self.fontMetrics().height() + 6)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        theme, metrics, whole = colours(), self.fontMetrics(), QRectF(self.rect())
        area = whole.adjusted(_PADDING, 0, -_PADDING, 0)
        figure_width = max(metrics.horizontalAdvance(text) for text in ("100%", self.figure))
        name_width = 0.46 * area.width()
        track = QRectF(area.left() + name_width + 6, area.center().y() - 3, 0, 6)
        track.setRight(area.right() - figure_width - 6)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.isChecked() or self.underMouse():
                fill_rounded(painter, whole, theme.tint if self.isChecked() else theme.hover, 5)
            fill_rounded(painter, track, translucent(theme.faint, 0.22), 3)
            if self.share >= 0.005:
                track.setWidth(max(self.share * track.width(), 6))
                fill_rounded(painter, track, getattr(theme, self._colour), 3)
            if self.hasFocus():
                painter.setPen(QColor(theme.accent))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(whole.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            painter.setPen(QColor(theme.text))
            name = " ".join(self.name.split())
            painter.drawText(
                area, LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(name_width))
            )
            painter.setPen(QColor(theme.muted))
            painter.drawText(area, RIGHT, self.figure)


class DistributionStrip(QWidget):
    """A small histogram with its usual range shaded and a pin at one value."""

    _GUTTER = 26  # Room at one end, past a dotted break, for a value that is off the scale.

    def __init__(self, distribution: Distribution, ends: tuple[str, str], colour: str) -> None:
        super().__init__()
        self.distribution, self._ends, self._colour = distribution, ends, colour
        self.setFixedHeight(34 + self.fontMetrics().height())

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        theme, shown = colours(), self.distribution
        position = 0.5 if shown.position is None else shown.position
        whole = QRectF(_PADDING, 4, self.width() - 2 * _PADDING, 29)
        plot = whole.adjusted(self._GUTTER * (position < 0), 0, -self._GUTTER * (position > 1), 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_bars(painter, plot)
            painter.setPen(QPen(QColor(theme.edge), 1))
            base = plot.bottom() + 0.5
            painter.drawLine(QPointF(plot.left(), base), QPointF(plot.right(), base))
            painter.setPen(QPen(QColor(theme.faint), 1, Qt.PenStyle.DotLine))
            for start, end in (whole.left(), plot.left()), (plot.right(), whole.right()):
                if end > start:
                    painter.drawLine(QPointF(start, base), QPointF(end, base))
            if shown.position is not None:
                x = min(max(plot.left() + position * plot.width(), plot.left()), plot.right())
                x = whole.left() + 3 if position < 0 else whole.right() - 3 if position > 1 else x
                pin = QColor(getattr(theme, self._colour))
                painter.setPen(QPen(pin, 1.6))
                painter.setBrush(pin)
                painter.drawLine(QPointF(x, whole.top()), QPointF(x, base))
                painter.drawEllipse(QPointF(x, whole.top()), 2.4, 2.4)
            painter.setFont(scaled_font(self.font(), _SMALL))
            painter.setPen(QColor(theme.muted))
            below = QRectF(plot.left(), base + 1, plot.width(), self.height() - base - 1)
            room = int(below.width() / 2 - 4)
            for text, side in zip(self._ends, (LEFT, RIGHT), strict=True):
                short = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
                painter.drawText(below, side, short)

    def _paint_bars(self, painter: QPainter, plot: QRectF) -> None:
        theme, shown = colours(), self.distribution
        step, tallest = plot.width() / len(shown.counts), max(shown.counts.max(), 1)
        low, high = shown.usual or (0, 1)
        for place, count in enumerate(shown.counts):
            if count:
                height = max((plot.height() - 3) * count / tallest, 1.5)
                width = min(step - 1, 26)
                left = plot.left() + (place + 0.5) * step - width / 2
                is_usual = low <= (place + 0.5) / len(shown.counts) <= high
                colour = translucent(theme.normal, 0.6 if is_usual else 0.3)
                fill_rounded(
                    painter, QRectF(left, plot.bottom() - height, width, height), colour, 1
                )
