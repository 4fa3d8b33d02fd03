"""The first page: open a file, try a sample, or go back to a recent one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import QFrame, QGridLayout, QLayout, QPushButton, QWidget

from engine.samples import SAMPLES, Sample
from gui.files.preferences import recent_files
from gui.widgets.controls import ElidedLabel, button, clear_layout, column, frame, label, row
from gui.widgets.theme import ICONS, icon

_MOST_RECENT = 3


class WelcomePage(QWidget):
    def __init__(
        self,
        ask_to_open: Callable[[], None],
        open_path: Callable[[Path], None],
        open_sample: Callable[[Sample], None],
    ) -> None:
        super().__init__()
        self._open_path = open_path
        logo = QSvgWidget(str(ICONS / "isoscope.svg"))
        logo.setFixedSize(68, 68)
        words = column(
            label("Isoscope", "display"),
            label(
                "See which rows are unusual, and why. Your data stays on this computer.", "muted"
            ),
            spacing=0,
        )
        self.open_button = button("Open a file…", ask_to_open, "primary")
        self.open_button.setIcon(icon("open", "on_accent"))
        self.open_button.setMinimumSize(160, 34)
        invitation = label("or drop a CSV, Excel or Parquet file here", "muted")
        drop = frame(
            column(
                row(None, self.open_button, None),
                row(None, invitation, None),
                margin=20,
                spacing=10,
            ),
            "drop",
        )

        self.sample_buttons = {
            name: _tile(sample.title, sample.description, partial(open_sample, sample))
            for name, sample in SAMPLES.items()
        }
        everyday, published, self._recent = QGridLayout(), QGridLayout(), column(spacing=0)
        for name, tile in self.sample_buttons.items():
            grid, across = (everyday, 2) if SAMPLES[name].is_everyday else (published, 3)
            grid.setSpacing(0)
            grid.setColumnStretch(grid.count() % across, 1)
            grid.addWidget(tile, *divmod(grid.count(), across))
        lists = row(spacing=12)
        lists.addWidget(_card("Try a made-up table with errors in it", everyday), 2)
        lists.addWidget(_card("Recent", self._recent), 1)
        examples = _card("Examples from the thesis and from MATLAB", published)

        page = frame(column(row(logo, words, None, spacing=14), drop, lists, examples, spacing=12))
        page.setMaximumWidth(860)
        centred = row(None, page, None, margin=16)
        centred.setStretchFactor(page, 20)
        self.setLayout(column(None, centred, None))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        clear_layout(self._recent)
        paths = recent_files()[:_MOST_RECENT]
        for path in paths:
            self._recent.addWidget(
                _tile(path.name, str(path.parent), partial(self._open_path, path))
            )
        if not paths:
            nothing = label("Files that you open appear here.", "muted", wrap=True)
            self._recent.addLayout(column(nothing, margin=8))


def _card(title: str, tiles: QLayout) -> QFrame:
    heading = label(title, "heading")
    heading.setContentsMargins(8, 4, 0, 0)
    return frame(column(heading, tiles, None, margin=8), "card")


def _tile(title: str, detail: str, on_click: Callable[[], object]) -> QPushButton:
    tile = button("", on_click, "tile")
    tile.setAccessibleName(title)
    tile.setCursor(Qt.CursorShape.PointingHandCursor)
    lines = column(ElidedLabel(title, "strong"), ElidedLabel(detail, "muted"), margin=8, spacing=1)
    tile.setLayout(lines)
    tile.setStyleSheet(f"QPushButton {{ min-height: {lines.sizeHint().height() - 8}px; }}")
    return tile
