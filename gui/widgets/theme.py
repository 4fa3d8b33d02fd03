"""The light and dark looks: colours, the style sheet and icons."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from gui.state.guard import guarded
from resources import FOLDER

ICONS = FOLDER / "icons"
THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str  # Panels and plots.
    field: str
    hover: str
    border: str
    edge: str  # A stronger border, for controls and axes.
    text: str
    muted: str
    faint: str
    accent: str  # Also the selection, in every picture.
    on_accent: str
    tint: str
    warning: str
    warning_tint: str
    good: str
    normal: str  # Rows that are not flagged.
    flagged: str
    flagged_tint: str  # Behind a blamed cell.
    noted: str
    problem: str  # Rows that the user has found to be wrong.
    known: str  # Rows labelled as outliers.
    series: tuple[str, ...]  # For telling lines apart, also with colour blindness.
    score_ramp: tuple[str, ...]  # From usual to unusual, quiet enough to draw rows over.


LIGHT = Colours(
    window="#f1f3f6",
    surface="#ffffff",
    field="#ffffff",
    hover="#f1f3f6",
    border="#e1e5eb",
    edge="#c9cfd9",
    text="#1b2130",
    muted="#5d6677",
    faint="#9aa2b1",
    accent="#2b5fe0",
    on_accent="#ffffff",
    tint="#e3ebfd",
    warning="#854a00",
    warning_tint="#fdf1da",
    good="#14804f",
    normal="#5c6b85",
    flagged="#d9431a",
    flagged_tint="#fcd9cc",
    noted="#b87400",
    problem="#a3122f",
    known="#8a3fd1",
    series=("#2b5fe0", "#e08a00", "#0f9d83", "#b8479b", "#4aa8dd", "#7a6a3a", "#6c5bd4", "#667085"),
    score_ramp=("#c9dcf3", "#e4eef8", "#fbf7ec", "#fce3c3", "#f6c19f"),
)
DARK = Colours(
    window="#14171d",
    surface="#1d212a",
    field="#252a35",
    hover="#2d3340",
    border="#2c323e",
    edge="#424a5a",
    text="#e7eaf0",
    muted="#a0a9ba",
    faint="#6b7486",
    accent="#78a2ff",
    on_accent="#0e1526",
    tint="#283857",
    warning="#f3c374",
    warning_tint="#3a2f1b",
    good="#52c993",
    normal="#a3b1c9",
    flagged="#ff8257",
    flagged_tint="#6b3020",
    noted="#f3c374",
    problem="#ff6b8b",
    known="#c79bff",
    series=("#78a2ff", "#f5b24a", "#45cdb1", "#e88ad0", "#8fd3f7", "#c4b57f", "#a79bf5", "#a0a9ba"),
    score_ramp=("#2c5c9c", "#233c62", "#20232c", "#553626", "#8f4f28"),
)
_current = LIGHT


def colours() -> Colours:
    """The colours in force. Ask at each redraw, as they change with the theme."""
    return _current


def translucent(colour: str, opacity: float) -> QColor:
    mixed = QColor(colour)
    mixed.setAlphaF(opacity)
    return mixed


def apply_theme(name: str, window: QWidget) -> None:
    global _current
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    hints = application.styleHints()
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints.setColorScheme(schemes.get(name, Qt.ColorScheme.Unknown))  # Title bars follow this.
    _current = DARK if schemes.get(name, hints.colorScheme()) == Qt.ColorScheme.Dark else LIGHT
    template = Template((FOLDER / "window.qss").read_text("utf-8"))
    sheet = template.safe_substitute(asdict(_current), icons=ICONS.as_posix())
    if application.style().name() != "fusion":
        application.setStyle("Fusion")
    if sheet != window.styleSheet():
        application.setPalette(_palette(_current))
        window.setStyleSheet(sheet)  # Eight times as fast as on the application.


def _palette(chosen: Colours) -> QPalette:
    palette = QPalette(QColor(chosen.field), QColor(chosen.window))
    role = QPalette.ColorRole
    for colour, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.surface, (role.Base, role.ToolTipBase)),
        (chosen.hover, (role.AlternateBase,)),
        (chosen.accent, (role.Highlight, role.Link, role.Accent)),
        (chosen.on_accent, (role.HighlightedText,)),
        (chosen.faint, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in role.WindowText, role.Text, role.ButtonText:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    return palette


def icon(name: str, colour: str = "muted") -> QIcon:
    """A line icon that is drawn in the named field of the current colours."""
    return QIcon(_TintedIcon((ICONS / f"{name}.svg").read_text("utf-8"), colour))


class _TintedIcon(QIconEngine):
    def __init__(self, svg: str, colour: str) -> None:
        super().__init__()
        self._svg, self._colour = svg, colour

    def clone(self) -> QIconEngine:
        return _TintedIcon(self._svg, self._colour)

    @guarded
    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        colour = getattr(_current, "faint" if mode == QIcon.Mode.Disabled else self._colour)
        QSvgRenderer(self._svg.replace("currentColor", colour).encode()).render(painter, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap
