"""Says what the whole forest makes of the selected row, above the one tree on show."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.pictures.trees.standing import Standing
from gui.widgets.controls import button, column, label, row, show_text


class StandingBar(QWidget):
    def __init__(self, show_evidence: Callable[[], object]) -> None:
        super().__init__()
        self.other_cause, self.ranking = label(kind="strong", wrap=True), label(wrap=True)
        self.evidence_link = button("See the evidence", show_evidence, "link")
        second = row(self.ranking, self.evidence_link)
        second.setStretch(0, 1)
        self.setLayout(column(self.other_cause, second, spacing=0))
        self.show_standing(Standing())

    def show_standing(self, standing: Standing) -> None:
        show_text(self.ranking, standing.ranking)
        show_text(self.other_cause, standing.other_cause)
        self.evidence_link.setVisible(bool(standing.other_cause))
