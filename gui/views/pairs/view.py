"""Which columns the matrix shows."""

from functools import partial

from engine.analysis.result import Result
from engine.core.arrays import Flags
from engine.core.progress import Progress
from engine.pictures.columns import laplacian_columns, revealing_columns
from engine.pictures.plane import Dimension, known_outliers
from gui.state.document import Change, Document
from gui.views.base import View
from gui.views.pairs.diagonal import Binned
from gui.views.pairs.matrix import Matrix
from gui.widgets.controls import Chooser

_MOST_COLUMNS, _USUAL_COLUMNS = 6, 4
_PICKERS = {"flagged": revealing_columns, "laplacian": laplacian_columns}
_RULES = {
    "flagged": "That show the flagged rows",
    "laplacian": "That show the most structure",
    "own": "My own choice",
}
_RULE_TIP = (
    "Either the columns that account for the flagged rows, or those with the best Laplacian "
    "score, which keep similar rows together."
)
_CAPTION = "In the histograms, flagged rows have a height scale of their own."


class Pairs(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.count = Chooser(self._on_count)
        self.rule = Chooser(lambda _: self._choose(), _RULES, _RULE_TIP)
        self.rule.setAccessibleName("Which columns")
        self.controls.add("Columns", self.count, self.rule)
        self.columns = [
            Chooser(partial(self._on_column, k), characters=7) for k in range(_MOST_COLUMNS)
        ]
        self._column_controls = [self.controls.add(chooser) for chooser in self.columns]
        for k, chooser in enumerate(self.columns):
            chooser.setAccessibleName(f"Column {k + 1}")
        self.matrix: Matrix | None = None
        self.names: list[str] = []
        self._wanted_count = _USUAL_COLUMNS

    def redraw(self, result: Result, changes: Change) -> None:
        if Change.TABLE in changes:
            self.names = []
            if self.rule.value == "own":
                self.rule.set_value("flagged")
        if changes & (Change.SCORES | Change.LABELS):
            self._choose()

    def forget(self) -> None:
        if self.matrix:
            self.matrix.empty()

    def _on_count(self, count: int) -> None:
        self._wanted_count = count
        self._choose()

    def _on_column(self, place: int, name: str) -> None:
        if place >= len(self.names):  # The list is still that of the table before.
            return
        if name in self.names:  # The two change places.
            self.names[self.names.index(name)] = self.names[place]
        self.names[place] = name
        self._choose()

    def _choose(self) -> None:
        if (result := self.document.result) is None:
            return
        names, rule = result.features.names, self.rule.value
        self.controls.setEnabled(len(names) > 1)
        for part in self._column_controls if len(names) < 2 else ():
            part.hide()
        if len(names) < 2:
            self.show_message("Pairs need two analysed columns. This table has only one.")
            return
        count = min(self._wanted_count, len(names))
        self.count.set_choices({k: str(k) for k in range(2, min(_MOST_COLUMNS, len(names)) + 1)})
        self.count.set_value(count)
        own = [names.index(name) for name in self.names if name in names and rule == "own"]

        def work(progress: Progress) -> tuple[list[Binned], Flags | None]:
            picked = _PICKERS.get(rule, revealing_columns)(result, count, progress)
            binned = []
            for column in list(dict.fromkeys([*own, *picked]))[:count]:
                progress(1)
                binned.append(Binned.of(result, Dimension.of(result, column)))
            return binned, known_outliers(result)

        self.start("columns", work, lambda outcome: self._show(names, *outcome))

    def _show(self, names: list[str], columns: list[Binned], known: Flags | None) -> None:
        self.names = [column.dimension.scale.field.name for column in columns]
        for k, (chooser, part) in enumerate(zip(self.columns, self._column_controls, strict=True)):
            part.setVisible(k < len(columns) and self.rule.value == "own")
            if not part.isHidden():
                chooser.set_choices({name: name for name in names})
                chooser.set_value(self.names[k])
        if self.matrix and self.matrix.count != len(columns):
            self.matrix.empty()
            self.matrix.hide()
            self.matrix.deleteLater()
            self.matrix = None
        if self.matrix is None:
            self.matrix = Matrix(self.document, len(columns))
            self.matrix.set_caption(_CAPTION)
            self.body.addWidget(self.matrix)
        self.matrix.show_columns(columns, known)
