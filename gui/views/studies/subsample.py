"""Each row's score against the rows per tree, in MATLAB's three bands."""

from collections.abc import Callable

from engine.analysis.result import Result
from engine.core.features import Field
from engine.core.progress import Progress
from engine.core.wording import counted
from engine.pictures.scale import Scale, padded_range
from engine.studies import StudiedForest, SubsampleStudy, study_subsample_size
from engine.studies.subsample import BAND_EDGES
from gui.plots.band import TextBand
from gui.plots.picture import Picture
from gui.state.document import Document
from gui.views.studies.page import RowLines, StudyPage, line_keys
from gui.widgets.controls import column

_LOW, _HIGH = BAND_EDGES
_BAND_NAMES = f"Average below {_LOW}", f"{_LOW} to {_HIGH}", f"Above {_HIGH}"


class SubsamplePage(StudyPage):
    title = "Rows per tree"
    question = "Does it matter how many rows each tree sees?"
    background = (
        "A forest grows each of its trees on a random sample of the rows. "
        "This scores rows again with samples of many sizes."
    )
    study: SubsampleStudy

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.picture = Picture(document, "Forest score by rows per tree")
        self._headings = [TextBand() for _ in _BAND_NAMES]
        self._plots = [self.picture.add_plot(1, k) for k in range(len(_BAND_NAMES))]
        for k, heading in enumerate(self._headings):
            self.picture.grid.addItem(heading, 0, k)
            self.picture.grid.layout.setColumnStretchFactor(k, 1)
        self.lines = [RowLines(document, plot) for plot in self._plots]
        self.setLayout(column(self.picture))

    def work(self, result: Result) -> Callable[[Progress], object]:
        return lambda progress: study_subsample_size(StudiedForest.of(result), progress)

    def draw(self, result: Result) -> None:
        study = self.study
        every_size = study.sizes[-1] - study.sizes[0] < len(study.sizes)
        scale = Scale(Field("Rows per tree"), None if every_size else 1, whole=True)
        x = scale.position(study.sizes.astype(float))
        for k, (plot, band) in enumerate(zip(self._plots, study.bands, strict=True)):
            plot.x_axis.set_scale(scale)
            plot.y_axis.set_scale(Scale(Field("" if k else "Score")))
            plot.box.set_home(padded_range(x, 0.03), padded_range(study.scores.ravel()))
            self.lines[k].set_lines(study.rows[band], x, study.scores[band])
            self._headings[k].caption = f"{_BAND_NAMES[k]}: {counted(int(band.sum()), 'row')}"
            self._headings[k].fit()
        self.sentence = study.sentence
        caption = "A line for each row. Where the high lines level off, trees have enough rows."
        if len(study.rows) < len(result.scores):
            caption += f" Shown: the top 20 and a sample of {len(study.rows) - 20} others."
        self.picture.set_caption(caption)
        self.picture.set_legend(line_keys())

    def follow(self, result: Result) -> None:
        for lines in self.lines:
            lines.colour(result)
