"""One row's cells, each beside its column's name."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QFrame, QTextBrowser

from engine.core.wording import shortened
from engine.pictures.row_details import RecordCell
from gui.widgets.controls import rich
from gui.widgets.theme import colours

_FIRST_CELLS, _LONGEST_CELL, _LONGEST_NAME = 60, 400, 80
_BREAKABLE = "_&#8203;"  # A long name wraps at an underscore, and not within a word.


class Record(QTextBrowser):
    """As tall as its text, which wraps, so nothing is cut off."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.cells: Sequence[RecordCell] = ()
        self.setAccessibleName("The whole row")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self.document().documentLayout().documentSizeChanged.connect(
            lambda size: self.setFixedHeight(int(size.height()) + 2)
        )
        self.anchorClicked.connect(lambda: self.show_cells(self.cells, len(self.cells)))

    def show_cells(self, cells: Sequence[RecordCell], most: int = _FIRST_CELLS) -> None:
        self.cells, theme = cells, colours()
        tints = {True: theme.flagged_tint, False: theme.warning_tint, None: "transparent"}
        lines = "".join(
            f"<tr style='background:{tints[cell.is_flagged]}'>"
            f"<td width='44%' style='color:{theme.muted}'>"
            f"{rich(shortened(cell.name, _LONGEST_NAME)).replace('_', _BREAKABLE)}</td>"
            f"<td>{rich(shortened(cell.text, _LONGEST_CELL))}</td></tr>"
            for cell in cells[:most]
        )
        more = f"<a href='#all'>Show all {len(cells):,} columns</a>" * (len(cells) > most)
        self.setHtml(f"<table width='100%' cellspacing='0' cellpadding='2'>{lines}</table>{more}")
