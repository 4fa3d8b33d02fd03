"""The report's pictures, from the same calculations as the window's."""

from xml.etree.ElementTree import Element

import numpy as np
from contourpy import FillType, contour_generator

from engine.analysis.result import Result
from engine.core.arrays import Floats, sample_rows
from engine.core.features import Field
from engine.core.progress import Progress
from engine.core.wording import counted, show_number
from engine.evaluation.measures import Evaluation
from engine.export.report.chart import Chart
from engine.export.report.markup import tag
from engine.pictures.plane import Sheet, Surface, first_columns
from engine.pictures.raster import Frame, rasterise
from engine.pictures.relief import Relief, score_curve, survey
from engine.pictures.scale import Scale, padded_range
from engine.pictures.score_bins import COUNT_SCALE, ScoreBins

_HEIGHT = 270
_SURVEYED_POINTS = 8_000
_MOST_POINTS = 8_000
_DIAMOND = "m0 -4.5l3.5 4.5l-3.5 4.5l-3.5 -4.5z"
_RING = "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0"
_GAP = np.full((1, 2), np.nan)


def contour_map(result: Result, progress: Progress) -> Element:
    sheet = Sheet.of(result, first_columns(result, progress.part(0, 0.1)), {})
    across, *others = sheet.dimensions
    frame = Frame(
        *across.home, *(others[0].home if others else padded_range(sheet.up)), 380, _HEIGHT
    )
    chart = Chart(frame, across.scale, others[0].scale if others else sheet.score_scale)
    surface = Surface.clearest(result, sheet.columns, None, progress.part(0.1, 0.3))
    cut, is_all_above, surveying = surface.cut(result), False, progress.part(0.3, 0.9)
    if others:
        relief = survey(surface.plane, sheet.dimensions, frame, cut, _SURVEYED_POINTS, surveying)
        _add_relief(chart, relief, cut)
        is_all_above = relief.mesh.min() > cut
    else:
        chart.add_lines(chart.pixels(*score_curve(surface.plane, sheet, frame, surveying)), "level")
        level = sheet.score_scale.position(np.full(2, cut))
        chart.add_lines(chart.pixels(np.array(across.home), level), "cut")

    raster = rasterise(
        across.positions, sheet.up, result.ranking.ranks, frame, progress.part(0.9, 1)
    )
    normal = raster.pickable[~result.flags[raster.pickable]]
    known = (
        raster.pickable[:0]
        if sheet.known is None
        else raster.markable[sheet.known[raster.markable]]
    )
    for rows, style, shape in (
        (normal[sample_rows(len(normal), _MOST_POINTS)], "dots", "h0"),
        (known, "known", _RING),
        (raster.markable[result.flags[raster.markable]], "flagged mark", _DIAMOND),
    ):
        chart.add_marks(chart.pixels(across.positions[rows], sheet.up[rows]), style, shape)

    caption = "Diamonds are flagged rows, and the bold line is the cut. "
    caption += "Rings are known outliers. " * bool(len(known))
    caption += "Rows that would overlap are thinned out. " * (raster.shade is not None)
    if any(dimension.scale.squeezes for dimension in sheet.dimensions):
        caption += "Past a dotted line, the axis is squeezed. "
    caption += surface.caption(result, is_all_above)
    if sheet.blank_count:
        caption += f" Not drawn: {counted(sheet.blank_count, 'row')} with a blank."
    return _figure("Score contours", chart, caption)


def _add_relief(chart: Chart, relief: Relief, cut: float) -> None:
    """Layers of one tint add up, so the colour deepens away from the cut on both sides."""
    up, across = relief.mesh.shape
    x, y = np.linspace(0, chart.frame.width, across), np.linspace(0, chart.frame.height, up)
    tracer = contour_generator(x, y, relief.mesh, fill_type=FillType.OuterOffset)
    below = [(-np.inf, level, "cool") for level in (*relief.levels, cut) if level <= cut]
    above = [(level, np.inf, "warm") for level in (*relief.levels, cut) if level >= cut]
    for low, high, style in below + above:
        rings: list[Floats] = [_GAP]
        for points, offsets in zip(*tracer.filled(low, high), strict=True):
            rings += [part for ring in np.split(points, offsets[1:-1]) for part in (ring, _GAP)]
        chart.add_lines(np.concatenate(rings), style)
    chart.add_lines(np.concatenate([_GAP, *relief.lines]), "level")
    chart.add_lines(relief.line_at(cut), "cut")
    for label in relief.labels:
        chart.add_label(label.x, label.y, label.angle, label.text)


def histogram(result: Result) -> Element:
    bins = ScoreBins.of(result)
    cut, top = bins.position(result.cut.score), 1.08 * bins.tallest
    frame = Frame(*padded_range(np.append(bins.edges, cut), 0.04), 0, top, 240, _HEIGHT)
    chart = Chart(frame, bins.scale, COUNT_SCALE)
    left, change, right = bins.bars(result)
    chart.add_bars(left, change, bins.heights, "normal")
    chart.add_bars(change, right, bins.heights, "flagged")
    chart.add_lines(chart.pixels(np.full(2, cut), np.array([0, top])), "cut")
    caption = f"Rows above the cut at {show_number(result.cut.score, 4)} are flagged."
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
        chart.add_marks(points[at_cut], "flagged mark", _DIAMOND)
        figures.append(_figure(title, chart, "The diamond is the cut."))
    return figures


def _figure(title: str, chart: Chart, caption: str) -> Element:
    share = f"flex: {chart.frame.width + 80:.0f} 1 0"
    return tag(
        "figure", tag("h3", title), chart.svg(title), tag("figcaption", caption), style=share
    )
