from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication

from engine.core.thresholds import Rule, Threshold
from gui.views.trees.diagram import Detail


@pytest.fixture
def viewer(app):
    app.open("copula")
    return app.view("trees")


def click(app, widget):
    app.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)
    app.settle()


def click_in_plot(app, picture, position):
    at = picture.mapFromScene(picture.plot.box.mapToScene(position))
    app.qtbot.mouseClick(picture.viewport(), Qt.MouseButton.LeftButton, pos=at)
    app.settle()


def lengths_of_selected_row(app):
    result, row = app.document.result, app.document.selection.current
    return result.fitted.model.forest.path_lengths(result.features.values[[row]])[0]


def test_jumps_follow_the_selection_until_a_tree_is_chosen(app, viewer):
    lengths = lengths_of_selected_row(app)
    assert lengths[viewer.tree_number.value() - 1] == np.sort(lengths)[50]
    click(app, viewer.jumps[0.0])
    assert lengths[viewer.tree_number.value() - 1] == lengths.min()
    assert viewer.rules.table.rowCount() == lengths.min()

    click(app, viewer.jumps[1.0])
    app.document.select([5])
    app.settle()
    lengths = lengths_of_selected_row(app)
    assert lengths[viewer.tree_number.value() - 1] == lengths.max()
    assert viewer.rules.heading.text().startswith("Line 7:")

    following = viewer.tree_number.value() % 100 + 1
    app.qtbot.keyClick(viewer.tree_number, Qt.Key.Key_Up)
    app.document.select([6])
    app.settle()
    assert viewer.tree_number.value() == following
    assert not any(jump.isChecked() for jump in viewer.jumps.values())


def test_a_click_folds_and_unfolds_a_node(app, viewer):
    drawing = viewer.diagram.drawing
    viewer.diagram.image(1)
    shown = len(drawing.layout.nodes)
    assert len(drawing.labels) > 0.8 * shown > 5
    click_in_plot(app, viewer.diagram, drawing.labels[0].center())
    assert drawing.layout.is_folded.tolist() == [True]
    x, y = drawing.pixels(np.zeros(1), np.zeros(1))
    click_in_plot(app, viewer.diagram, QPointF(x[0], y[0]))
    assert len(drawing.layout.nodes) == shown

    viewer.detail.choose(Detail.ALL)
    assert not drawing.layout.is_folded.any()
    viewer.detail.choose(Detail.PATH)
    assert drawing.layout.is_open.sum() == viewer.rules.table.rowCount()


def test_the_replay_adds_one_cut_of_the_path_at_a_time(app, viewer):
    click(app, viewer.jumps[0.5])
    overlay, seen = viewer.cuts.overlay, []
    viewer.depth_slider.valueChanged.connect(lambda _: seen.append(int(overlay.on_path.sum())))
    viewer.player.setInterval(1)
    click(app, viewer.play)
    app.qtbot.waitUntil(lambda: viewer.play.text() == "Replay")
    assert seen == list(range(viewer.rules.table.rowCount() + 1))
    x, y = app.document.result.features.values[app.document.selection.current]
    (left, bottom), (right, top) = overlay.region[0].min(axis=0), overlay.region[0].max(axis=0)
    assert left <= x < right
    assert bottom <= y < top


def test_rules_set_the_depth_and_can_be_copied(app, viewer):
    click(app, viewer.jumps[0.5])
    viewer.panes.tabs.setCurrentIndex(1)
    table = viewer.rules.table
    table.setCurrentCell(1, 1)
    assert viewer.depth_slider.value() == 2
    click(app, viewer.rules.copy_button)
    heading, first, *others = QGuiApplication.clipboard().text().split("\n")
    assert heading == viewer.rules.heading.text()
    assert table.item(0, 1).text() in first
    assert len(others) == table.rowCount() - 1


def test_a_bar_leads_to_a_tree_with_that_path_length(app, viewer):
    viewer.panes.tabs.setCurrentIndex(2)
    app.settle()
    click_in_plot(app, viewer.lengths, viewer.lengths.plot.box.mapFromView(QPointF(4, 3)))
    assert round(lengths_of_selected_row(app)[viewer.tree_number.value() - 1]) == 4


def test_all_panes_show_when_there_is_room(app, viewer):
    panes = viewer.cuts, viewer.rules, viewer.lengths
    assert [pane.isVisible() for pane in panes] == [True, False, False]
    app.run("enlarge")
    app.qtbot.waitUntil(lambda: all(pane.isVisible() for pane in panes))
    assert not viewer.panes.tabs.isVisible()


def test_without_a_selection_the_tree_still_shows(app, viewer):
    app.document.select([])
    app.settle()
    assert viewer.rules.heading.text() == "Select a row to see its path"
    assert viewer.cuts.overlay.region is None
    assert len(viewer.cuts.overlay.on_path) > 10
    assert not viewer.jumps[0.0].isEnabled()


def test_axes_can_be_chosen_among_dates_and_categories(app):
    app.open("ledger")
    cuts = app.view("trees").cuts
    assert cuts.plot.x_axis.column_scale.field.name
    cuts.x_column.choose("date")
    cuts.y_column.choose("department")
    app.settle()
    assert cuts.plot.x_axis.column_scale.field.name == "date"
    assert cuts.plot.y_axis.column_scale.field.levels == (
        "Operations",
        "Sales",
        "Research",
        "Legal",
    )


def test_a_flag_from_a_check_leads_to_its_evidence(app):
    app.open("ledger")
    viewer, finding = app.view("trees"), app.document.result.findings[0]
    app.document.select(finding.rows[:1])
    app.settle()
    assert "no part in this flag" in viewer.standing.other_cause.text()
    assert finding.title in viewer.standing.other_cause.text()
    click(app, viewer.standing.evidence_link)
    assert app.window.workspace.tabs.shown_name == "evidence"

    app.document.edit(replace(app.document.settings, threshold=Threshold(Rule.TOP, 0)))
    app.view("trees")
    assert viewer.standing.ranking.text().startswith("In the forest, line")
    assert not viewer.standing.evidence_link.isVisible()


def test_every_kind_of_split_is_drawn_and_has_contours(app):
    app.open("ledger")
    parameters = {"splits": "oblique", "cuts": "fair", "categories": "levels", "blanks": "apart"}
    app.document.edit(replace(app.document.settings, method="forest", parameters=parameters))
    viewer = app.view("trees")
    viewer.detail.choose(Detail.ALL)
    for across, up in ("date", "amount"), ("amount", "department"):
        viewer.cuts.x_column.choose(across)
        viewer.cuts.y_column.choose(up)
        app.settle()
        viewer.grab()
        is_slanted = [np.ptp(line, axis=0).all() for line in viewer.cuts.overlay.lines]
        assert is_slanted and any(is_slanted) == (across == "date")
    assert not app.view("overview").message.isVisible()


def test_a_fully_grown_tree_opens_folded(app, rng):
    app.open({name: rng.normal(size=5_000).round(6) for name in "ab"})
    parameters = {"trees": 3, "subsample_size": 5_000, "height_limit": "none"}
    app.document.edit(replace(app.document.settings, method="forest", parameters=parameters))
    viewer = app.view("trees")
    click(app, viewer.jumps[1.0])
    layout = viewer.diagram.drawing.layout
    assert len(layout.nodes) < 150
    assert layout.is_folded.any()

    app.document.select([0])
    app.settle()
    box, end = viewer.diagram.plot.box, viewer.rules.table.rowCount()
    assert box.viewRange()[1][1] < end
    viewer.depth_slider.setValue(end - 1)
    assert box.viewRange()[1][1] > end - 1


def test_no_label_covers_another_node(app, viewer):
    viewer.detail.choose(Detail.ALL)
    click(app, viewer.jumps[1.0])
    viewer.diagram.grab()
    drawing = viewer.diagram.drawing
    points = list(map(QPointF, *drawing.pixels(drawing.layout.x, drawing.layout.depth)))
    assert 0 in drawing.labels
    for place, area in drawing.labels.items():
        assert {k for k, point in enumerate(points) if area.contains(point)} <= {place}
