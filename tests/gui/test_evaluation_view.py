import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from engine.core.features import Role
from engine.core.thresholds import Rule, Threshold
from engine.evaluation.measures import evaluate
from gui.views.evaluation.curve import points_to_draw


def pixel(picture, x, y):
    return picture.mapFromScene(picture.plot.box.mapViewToScene(QPointF(x, y)))


def assert_shows_the_result(view, result):
    found = evaluate(result)
    assert {name: shown.text() for name, shown in view.measures.items()} == {
        name: f"{value:.3f}" for name, value in found.measures.items()
    }
    point = view.precision_recall.marker.pos()
    assert (point.x(), point.y()) == pytest.approx(
        (found.confusion.recall, found.confusion.precision)
    )
    assert view.matrix.tiles[0][0].text == str(found.confusion.true_positives)


def test_the_measures_and_the_point_follow_the_threshold(app):
    app.open("copula")
    view = app.view("evaluation")
    assert_shows_the_result(view, app.document.result)
    app.document.set_threshold(Threshold(Rule.TOP, 200))
    app.settle()
    assert_shows_the_result(view, app.document.result)


def test_dragging_the_point_moves_the_cut_in_one_step_to_undo(app):
    app.open("copula")
    view = app.view("evaluation")
    picture, left = view.precision_recall, Qt.MouseButton.LeftButton
    start = picture.marker.pos()
    app.qtbot.mouseMove(picture.viewport(), pixel(picture, start.x(), start.y()))
    app.qtbot.mousePress(picture.viewport(), left, pos=pixel(picture, start.x(), start.y()))
    for recall in 0.7, 0.6, 0.5, 0.4:
        app.qtbot.wait(20)  # pyqtgraph drops moves that come faster.
        app.qtbot.mouseMove(picture.viewport(), pixel(picture, recall, 1))
    app.qtbot.mouseRelease(picture.viewport(), left, pos=pixel(picture, 0.4, 1))
    app.settle()
    assert evaluate(app.document.result).confusion.recall == pytest.approx(0.4, abs=0.03)
    assert_shows_the_result(view, app.document.result)
    app.document.undo()
    assert app.document.result.cut.flagged_count == 50


def test_a_click_on_a_count_lists_its_rows(app):
    result = app.open("copula")
    view = app.view("evaluation")
    missed = view.matrix.mapToScene(view.matrix.area(0, 1).center())
    picture = view.matrix_picture
    app.qtbot.mouseClick(
        picture.viewport(), Qt.MouseButton.LeftButton, pos=picture.mapFromScene(missed)
    )
    expected = np.flatnonzero(evaluate(result).labels.is_outlier & ~result.flags)
    assert len(expected) and np.array_equal(app.document.row_filter.rows, expected)


def test_the_column_and_the_outlier_value_are_asked_for(app, rng):
    app.open({"amount": rng.normal(size=90), "colour": ["red", "green", "blue"] * 30})
    view = app.view("evaluation")
    assert view.message.isVisible() and "choose it above" in view.message.text()
    view.column.choose("colour")
    app.settle()
    assert app.document.result.roles["colour"] is Role.LABEL
    assert app.document.result.features.names == ["amount"]
    assert "which value" in view.message.text()
    view.value.choose("green")
    app.settle()
    assert not view.message.isVisible()
    assert view.counts.text() == "30 outliers and 60 normal rows"


def test_a_long_curve_is_thinned_but_keeps_its_ends_and_its_corner():
    x = np.append(np.zeros(100), np.linspace(0, 1, 500_000))
    y = np.append(np.linspace(0, 1, 100), np.ones(500_000))
    drawn = points_to_draw(x, y)
    assert len(drawn) <= 1_501 and {0, 99, len(x) - 1} <= set(drawn)
