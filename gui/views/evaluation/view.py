"""The measures, the confusion matrix and both curves, all following the cut."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtWidgets import QHBoxLayout

from engine.analysis.result import Result
from engine.core.arrays import Integers
from engine.core.features import Role
from engine.core.thresholds import Rule, Threshold
from engine.core.wording import counted
from engine.evaluation.labels import Labels, labels_of
from engine.evaluation.measures import Curves, Evaluation, show_measure
from gui.plots.picture import Picture
from gui.plots.tiles import Tile, TileGrid
from gui.state.document import Change, Document
from gui.state.selection import RowFilter
from gui.views.base import View
from gui.views.evaluation.curve import CurvePicture, points_to_draw
from gui.widgets.controls import Chooser, ElidedLabel, column, frame, label, tooltip
from gui.widgets.theme import colours

_MEASURE_TIPS = {
    "Accuracy": "The share of labelled rows judged rightly. With few outliers, flagging nothing "
    "scores high too.",
    "Precision": "The share of flagged rows that are known outliers.",
    "Recall": "The share of known outliers that are flagged.",
    "F1": "The harmonic mean of precision and recall.",
    "ROC-AUC": "The chance that an outlier scores above a normal row, whatever is flagged. "
    "Guessing gives 0.5.",
    "Average precision": "The precision at each known outlier's rank, averaged. Guessing gives "
    "the share of outliers.",
    "Trapezoid PR area": "The area under the precision-recall curve by the trapezoid rule, as "
    "MATLAB's example takes it.",
}
_RECALL, _PRECISION = "Outliers found (recall)", "Right flags (precision)"
_ONE_KIND = "A curve needs both outliers and rows labelled as normal. Blank is unlabelled."
# By the matrix's row (outliers first) and column (flagged first).
_KINDS = (("Found", "Missed"), ("False alarm", "Passed"))
_KIND_ROWS = (("Outliers found", "Outliers missed"), ("False alarms", "Normal rows passed"))
_KIND_TERMS = (("True positives", "False negatives"), ("False positives", "True negatives"))


@dataclass(frozen=True, eq=False)
class _Measured:
    evaluation: Evaluation
    roc_points: Integers
    precision_points: Integers


def _measure(result: Result) -> tuple[Labels | None, _Measured | None]:
    labels = labels_of(result)
    if labels is None or labels.problem:
        return labels, None
    curves = Curves.of(result.scores, result.ranking.order, labels)
    evaluation = Evaluation(labels, curves, result.cut.score)
    evaluation.measures  # noqa: B018 (the areas are kept, and are slow for the window's thread)
    return labels, _Measured(
        evaluation,
        points_to_draw(curves.false_positive_rates, curves.recalls),
        points_to_draw(curves.recalls, curves.precisions),
    )


class EvaluationView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.column = Chooser(
            self._choose_column,
            tip="The column that says which rows are outliers. It never enters the model.",
            characters=10,
        )
        self.value = Chooser(self._choose_value, tip="The label of an outlier.", characters=10)
        self.counts = ElidedLabel(kind="muted")
        self.controls.add("Label column", self.column)
        self._value_part = self.controls.add("Outlier is", self.value)
        self._counts_part = self.controls.add(self.counts)

        self.sentence = label(kind="note", wrap=True)
        self.measures = {name: label(kind="title") for name in _MEASURE_TIPS}
        figures = QHBoxLayout()
        figures.setContentsMargins(4, 4, 4, 2)
        for name, figure in self.measures.items():
            figure.setAccessibleName(name)
            caption = ElidedLabel(name, "muted")
            for line in figure, caption:
                line.setToolTip(tooltip(f"{name}. {_MEASURE_TIPS[name]}"))
            part = frame(column(figure, caption, spacing=0))
            figures.addWidget(part, len(name) + 8)
        self.body.addWidget(self.sentence)
        self.body.addLayout(figures)

        self.matrix_picture = Picture(document, "Confusion matrix")
        self.matrix = TileGrid()
        self.matrix.clicked.connect(self._list_rows)
        self.matrix_picture.grid.addItem(self.matrix)
        self.matrix_picture.set_caption("Click a count to list its rows.")
        self.roc = CurvePicture(document, "ROC", "False alarm rate", _RECALL)
        self.precision_recall = CurvePicture(document, "Precision-recall", _RECALL, _PRECISION)
        pictures = QHBoxLayout()
        for picture, share in (self.matrix_picture, 9), (self.roc, 9), (self.precision_recall, 10):
            pictures.addWidget(picture, share)
        self.roc.point_chosen.connect(self._move_cut)
        self.precision_recall.point_chosen.connect(self._move_cut)
        self.body.addLayout(pictures, 1)
        self._measured: _Measured | None = None

    def redraw(self, result: Result, changes: Change) -> None:
        if changes & (Change.SCORES | Change.LABELS):
            self._measured = None
            self.start("measure", lambda progress: _measure(result), self._show)
        elif self._measured:
            if Change.THEME in changes:
                self._draw_curves(self._measured)
            if changes & (Change.FLAGS | Change.THEME):
                self._draw_cut(self._measured.evaluation.at(result.cut.score))

    def forget(self) -> None:
        self._measured = None
        self.roc.empty()
        self.precision_recall.empty()

    def _show(self, outcome: tuple[Labels | None, _Measured | None]) -> None:
        labels, self._measured = outcome
        result = self.document.result
        assert result
        names = {name: name for name in result.table.names}
        self.column.set_choices(names if labels else {None: "Choose…", **names})
        self.column.set_value(labels.column if labels else None)
        self._value_part.setVisible(bool(labels and labels.values))
        self._counts_part.setVisible(self._measured is not None)
        if labels is None:
            self.show_message(
                "If a column marks rows that you know to be outliers, choose it above.\n"
                "It is kept out of the analysis, and only used to check the result.",
                "How many of the known outliers are found?",
            )
            return
        values: dict[str | None, str] = {None: "Choose…"} if labels.problem else {}
        self.value.set_choices(values | {value: value for value in labels.values})
        self.value.set_value(labels.outlier_value)
        if self._measured is None:
            self.show_message(labels.problem)
            return
        self.show_body()
        self.counts.setText(self._measured.evaluation.counts)
        self._draw_curves(self._measured)
        self._draw_cut(self._measured.evaluation.at(result.cut.score))

    def _draw_curves(self, measured: _Measured) -> None:
        curves = measured.evaluation.curves
        share = float(curves.precisions[-1])
        self.roc.draw(curves.false_positive_rates, curves.recalls, measured.roc_points, (0, 1))
        self.precision_recall.draw(
            curves.recalls, curves.precisions, measured.precision_points, (share, share)
        )
        for picture in self.roc, self.precision_recall:
            picture.plot.setVisible(curves.has_both_kinds)
            picture.set_caption("" if curves.has_both_kinds else _ONE_KIND)

    def _draw_cut(self, evaluation: Evaluation) -> None:
        for name, value in evaluation.measures.items():
            self.measures[name].setText("–" if value is None else show_measure(value))
        point = evaluation.curves.point_of(evaluation.cut)
        self.roc.mark(point)
        self.precision_recall.mark(point)
        found = evaluation.confusion
        self.sentence.setText(
            f"The flags find {found.true_positives:,} of "
            f"{counted(found.true_positives + found.false_negatives, 'known outlier')}, "
            f"with {counted(found.false_positives, 'false alarm')}."
        )
        counts = (
            (found.true_positives, found.false_negatives),
            (found.false_positives, found.true_negatives),
        )
        tiles = [
            [
                Tile(
                    f"{counts[r][c]:,}",
                    colours().good if r == c else colours().flagged,
                    counts[r][c] / max(sum(counts[r]), 1) * 0.7,
                    _KINDS[r][c],
                    _KIND_TERMS[r][c],
                )
                for c in (0, 1)
            ]
            for r in (0, 1)
        ]
        self.matrix.fill(["Outlier", "Normal"], ["Flagged", "Not flagged"], tiles)

    def _move_cut(self, point: int, gesture: object) -> None:
        if self._measured and (result := self.document.result):
            scores = self._measured.evaluation.curves.scores
            # Unlabelled rows above this score are flagged too.
            count = result.ranking.count_above(np.nextafter(scores[point - 1], -np.inf))
            self.document.set_threshold(Threshold(Rule.TOP, count if point else 0), gesture)

    def _list_rows(self, is_normal: int, is_passed: int) -> None:
        if self._measured and (result := self.document.result):
            labels = self._measured.evaluation.labels
            wanted = (labels.is_outlier != bool(is_normal)) & (result.flags != bool(is_passed))
            rows = np.flatnonzero(wanted & labels.is_labelled)
            title = _KIND_ROWS[is_normal][is_passed]
            self.document.set_row_filter(RowFilter(title, rows, follows_flags=True))

    def _choose_column(self, name: str | None) -> None:
        if name is not None:
            self.document.set_role(name, Role.LABEL)

    def _choose_value(self, value: str | None) -> None:
        self.document.edit(replace(self.document.settings, outlier_label=value))
