"""The pictures of the report's last sections, from the same calculations as the window's."""

from xml.etree.ElementTree import Element

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import sample_rows
from engine.core.features import Field
from engine.core.wording import show_number
from engine.evaluation.measures import Evaluation
from engine.export.report.chart import DIAMOND, Chart
from engine.export.report.markup import tag
from engine.pictures.raster import Frame
from engine.pictures.scale import Scale, padded_range
from engine.pictures.score_bins import COUNT_SCALE, ScoreBins

_WIDTH, _HEIGHT = 720, 110
_MOST_POINTS = 8_000


def histogram(result: Result) -> Element:
    bins = ScoreBins.of(result)
    cut, top = bins.position(result.cut.score), 1.08 * bins.tallest
    frame = Frame(*padded_range(np.append(bins.edges, cut), 0.04), 0, top, _WIDTH, _HEIGHT)
    chart = Chart(frame, bins.scale, COUNT_SCALE)
    left, change, right = bins.bars(result)
    chart.add_bars(left, change, bins.heights, "normal")
    chart.add_bars(change, right, bins.heights, "flagged")
    chart.add_lines(chart.pixels(np.full(2, cut), np.array([0, top])), "cut")
    caption = f"Rows that score above {show_number(result.cut.score, 4)} are flagged."
    if result.judged_by and bins.fitted_heights is not None:
        outline = chart.pixels(bins.edges.repeat(2)[1:-1], bins.fitted_heights.repeat(2))
        chart.add_lines(outline, "curve")
        caption += f" The outline is {result.judged_by.source_name}, to scale."
    return _figure("Scores", chart, caption)


def evaluation_curves(evaluation: Evaluation) -> list[Element]:
    curves, figures = evaluation.curves, []
    at_cut = [curves.point_of(evaluation.cut)]
    for title, names, x, y in (
        ("ROC curve", ("False alarm rate", "Recall"), curves.false_positive_rates, curves.recalls),
        ("Precision and recall", ("Recall", "Precision"), curves.recalls, curves.precisions),
    ):
        across, up = (Scale(Field(name), percent=True) for name in names)
        chart = Chart(Frame(-0.02, 1.02, -0.02, 1.04, 310, 190), across, up)
        points = chart.pixels(x, y)
        moves = np.append(True, np.diff(np.round(2 * points), axis=0).any(1))
        drawn = points[moves]
        chart.add_lines(drawn[sample_rows(len(drawn), _MOST_POINTS)], "curve")
        chart.add_marks(points[at_cut], "flagged mark", DIAMOND)
        figures.append(_figure(title, chart, "The diamond is the present threshold."))
    return figures


def _figure(title: str, chart: Chart, caption: str) -> Element:
    share = f"flex: {chart.frame.width + 80:.0f} 1 0"
    return tag(
        "figure", tag("h3", title), chart.svg(title), tag("figcaption", caption), style=share
    )
