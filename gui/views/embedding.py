"""A map of all the analysed columns: principal components at once, t-SNE when asked."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Flags, Floats, Integers
from engine.core.errors import IsoscopeError
from engine.core.progress import Progress
from engine.core.wording import counted, listed, percent
from engine.pictures.maps import principal_components, tsne
from engine.pictures.plane import known_outliers
from gui.plots.picture import Picture
from gui.plots.rows import RowScatter, row_legend
from gui.state.document import Change, Document
from gui.views.base import View
from gui.widgets.controls import Chooser, button

_BRIEF_CELLS = 2_000_000
_KINDS = {"pca": "Main directions (PCA)", "tsne": "Neighbourhoods (t-SNE)"}
_KIND_TIP = (
    "Principal components show the two directions in which the rows differ most. t-SNE keeps "
    "similar rows together, and takes longer."
)


@dataclass(frozen=True, eq=False)
class MapPoints:
    x: Floats
    y: Floats
    rows: Integers | None  # None for all of them.
    titles: tuple[str, str]
    caption: str


def _by_components(result: Result, progress: Progress) -> MapPoints:
    found, names = principal_components(result, progress=progress), result.features.names
    titles = []
    for loadings, share in zip(found.loadings, found.shares, strict=True):
        leading = [k for k in np.argsort(-np.abs(loadings))[:2] if abs(loadings[k]) > 0.3]
        mostly = f"Mostly {listed([names[k] for k in leading])}" if leading else "Many columns"
        titles.append(f"{mostly} ({percent(share)})")
    caption = f"Each axis blends all {len(names):,} columns, with extreme cells toned down. "
    caption += f"The two show {percent(found.shares.sum())} of how the rows differ."
    if found.fitted_count < len(result.scores):
        caption += f" They come from a sample of {found.fitted_count:,} rows; every row is drawn."
    x, y = np.ascontiguousarray(found.positions.T)
    return MapPoints(x, y, None, (titles[0], titles[1]), caption)


def _by_neighbours(result: Result, progress: Progress) -> MapPoints:
    found = tsne(result, progress)
    caption = "Similar rows lie together. The distances between clusters mean little."
    if found.sampled_count < len(result.scores):
        sample = f"{found.sampled_count:,} of the {len(result.scores):,} rows"
        caption = f"A random sample of {sample}, plus the flagged rows. {caption}"
    return MapPoints(found.positions[:, 0], found.positions[:, 1], found.rows, ("", ""), caption)


class Embedding(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.kind = Chooser(lambda _: self._on_kind(), _KINDS, _KIND_TIP)
        self.again = button(
            "Draw again", self._run_tsne, tip="Put the rows flagged now on the map."
        )
        self.controls.add("Arrange by", self.kind)
        self._again_controls = self.controls.add(self.again)
        self._again_controls.hide()
        self.picture = Picture(document, "Map of all columns")
        self.plot = self.picture.add_plot()
        self.scatter = RowScatter(self.picture, self.plot)
        self.body.addWidget(self.picture)
        self.shown: MapPoints | None = None
        self._layouts: dict[str, MapPoints] = {}
        self._known: Flags | None = None
        self._problem = ""

    def redraw(self, result: Result, changes: Change) -> None:
        self.controls.setEnabled(len(result.features.fields) > 1)
        if len(result.features.fields) < 2:
            self.show_message("A map needs two analysed columns. This table has only one.")
            return
        if Change.SCORES in changes:
            self.kind.set_value("pca")
            self.picture.set_caption("")
            self.start(
                "pca",
                lambda progress: _by_components(result, progress),
                lambda layout: self._keep("pca", layout),
                title="Mapping the rows" if result.features.values.size > _BRIEF_CELLS else "",
            )
        if Change.LABELS in changes:
            self._known = None
            self.start("known", lambda _: known_outliers(result), self._keep_known)
        self._describe(result)

    def forget(self) -> None:
        self._layouts, self.shown, self._known, self._problem = {}, None, None, ""

    def demonstrate(self) -> None:
        self.kind.choose("tsne")

    def _on_kind(self) -> None:
        self._problem = ""
        if self.kind.value == "tsne" and "tsne" not in self._layouts:
            self._run_tsne()
        else:
            self.drop("tsne")
            self._show()

    def _run_tsne(self) -> None:
        if result := self.document.result:
            self.start(
                "tsne",
                lambda progress: _by_neighbours(result, progress),
                lambda layout: self._keep("tsne", layout),
                title="Arranging the rows by t-SNE",
                failed=self._give_up,
                cancelled=self._give_up,
            )

    def _give_up(self, error: IsoscopeError | None = None) -> None:
        self._problem = str(error or "")
        if "tsne" not in self._layouts:
            self.kind.set_value("pca")
        self._show()

    def _keep(self, kind: str, layout: MapPoints) -> None:
        self._layouts[kind] = layout
        self._show()

    def _keep_known(self, known: Flags | None) -> None:
        self._known = known
        self._show()

    def _show(self) -> None:
        result = self.document.result
        layout = self._layouts.get(self.kind.value, self._layouts.get("pca"))
        if result is None or layout is None:
            return
        is_new, self.shown, known = layout is not self.shown, layout, self._known
        if known is not None and layout.rows is not None:
            known = known[layout.rows]
        for axis, title in zip((self.plot.x_axis, self.plot.y_axis), layout.titles, strict=True):
            axis.set_title(title)
            axis.setVisible(bool(title))  # t-SNE's coordinates mean nothing.
        self.scatter.set_points(layout.x, layout.y, layout.rows, known, go_home=is_new)
        self._describe(result)

    def _describe(self, result: Result) -> None:
        self.picture.set_legend(row_legend(self._known is not None))
        if self.shown is None:
            return
        rows, current, absent = self.shown.rows, self.document.selection.current, []
        missing = 0
        if rows is not None:
            flagged_count = result.cut.flagged_count
            missing = flagged_count - int((result.ranking.ranks[rows] <= flagged_count).sum())
            absent += [counted(missing, "flagged row")] if missing else []
            absent += ["the selected row"] if current is not None and current not in rows else []
        self._again_controls.setVisible(bool(missing))
        lacks = f"Not on this map: {listed(absent)}." if absent else ""
        self.picture.set_caption(" ".join(filter(None, [self._problem, self.shown.caption, lacks])))


VIEW = Embedding
