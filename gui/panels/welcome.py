"""The first page: open a file, try a sample, or go back to a recent one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from engine.samples import SAMPLES, Sample
from gui.files.preferences import recent_files
from gui.widgets.controls import ElidedLabel, button, clear_layout, column, frame, label, row
from gui.widgets.theme import ICONS, icon

_MOST_RECENT = 4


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
                margin=30,
                spacing=10,
            ),
            "drop",
        )

        self.sample_buttons = {
            name: _tile(sample.title, sample.description, partial(open_sample, sample))
            for name, sample in SAMPLES.items()
        }
        samples = QGridLayout()
        samples.setSpacing(0)
        for place, tile in enumerate(self.sample_buttons.values()):
            samples.addWidget(tile, place % 4, place // 4)
            samples.setColumnStretch(place // 4, 1)
        self._recent = column(spacing=0)
        lists = row(spacing=12)
        for title, tiles, stretch in ("Try a sample", samples, 2), ("Recent", self._recent, 1):
            heading = label(title, "heading")
            heading.setContentsMargins(8, 4, 0, 0)
            lists.addWidget(frame(column(heading, tiles, None, margin=8), "card"), stretch)

        page = frame(column(row(logo, words, None, spacing=14), drop, lists, spacing=16))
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


def _tile(title: str, detail: str, on_click: Callable[[], object]) -> QPushButton:
    tile = button("", on_click, "tile")
    tile.setAccessibleName(title)
    tile.setCursor(Qt.CursorShape.PointingHandCursor)
    lines = column(ElidedLabel(title, "strong"), ElidedLabel(detail, "muted"), margin=8, spacing=1)
    tile.setLayout(lines)
    tile.setStyleSheet(f"QPushButton {{ min-height: {lines.sizeHint().height() - 8}px; }}")
    return tile
