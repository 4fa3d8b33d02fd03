"""Where the rows lie, and how their scores are spread."""

from PySide6.QtWidgets import QSplitter

from engine.analysis.result import Result
from gui.state.document import Change, Document
from gui.views.base import View
from gui.views.contours import ContourMap
from gui.views.histogram import ScoreHistogram


class Overview(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.contours, self.histogram = ContourMap(document), ScoreHistogram(document)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.contours)
        splitter.addWidget(self.histogram)
        splitter.setSizes([700, 300])
        splitter.setStretchFactor(0, 2)
        splitter.setStretchFactor(1, 1)
        self.body.addWidget(self.contours.controls)  # Across both halves, it fits on one line.
        self.body.addWidget(splitter, 1)
        for view in self, self.histogram:  # They have none, and an empty bar leaves a gap.
            view.controls.hide()

    def redraw(self, result: Result, changes: Change) -> None:
        """Both halves are views, and redraw themselves."""


VIEW = Overview
