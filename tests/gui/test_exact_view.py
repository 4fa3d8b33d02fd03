import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication

from engine import split_probabilities
from engine.analysis.settings import Settings
from gui.views.exact.work import Whole


@pytest.fixture
def X(rng):
    X = rng.normal(size=(120, 2))
    X[7, 1] = 40
    return X


@pytest.fixture
def view(app, X):
    app.open({"a": X[:, 0], "<b>": X[:, 1]})
    return app.view("exact")


def bars(view):
    return dict(zip(view.chart.bars.opts["x"], view.chart.bars.opts["height"], strict=True))


def assert_shows(view, expected):
    shown = bars(view)
    padded = np.pad(expected, (0, 60))
    assert list(shown.values()) == pytest.approx(padded[list(shown)])
    assert sum(shown.values()) > 0.99


def test_it_opens_on_the_column_that_the_top_rows_reason_blames(view):
    assert view.choice.value == "<b>" and not view.suggestion.isVisible()
    assert view.sentence.text().endswith("so this one stands out.")
    assert view.chart.full.getData()[1][0] == pytest.approx(bars(view)[1], abs=0.03)
    assert view.chart.limited.getData()[1][0] == pytest.approx(bars(view)[1], abs=0.03)


def test_it_follows_each_rows_blame_until_the_user_chooses(app, X):
    X[20, 0] = -30
    app.open({"a": X[:, 0], "b": X[:, 1]})
    view, central = app.view("exact"), int(np.abs(X).sum(axis=1).argmin())

    def shown_for(row):
        app.document.select([row])
        app.settle()
        return view.choice.value

    assert list(map(shown_for, [7, central, 20])) == ["b", Whole.DISTANCE, "a"]
    assert_shows(view, split_probabilities(X[:, 0], 20))
    view.choice.choose("b")
    assert [shown_for(7), shown_for(20)] == ["b", "b"]
    assert view.sentence.text().endswith("here. The Evidence tab shows why it is flagged.")


def test_it_suggests_the_rows_own_column_and_follows_the_selection(app, view, X):
    view.choice.choose(Whole.DISTANCE)
    app.settle()
    assert "<b>" in view.suggestion.text()
    app.qtbot.mouseClick(view.suggestion, Qt.MouseButton.LeftButton)
    app.settle()
    assert view.choice.value == "<b>" and not view.suggestion.isVisible()
    assert_shows(view, split_probabilities(X[:, 1], 7))

    app.document.select([30])
    app.settle()
    assert_shows(view, split_probabilities(X[:, 1], 30))

    app.document.select([])
    app.settle()
    assert view.sentence.text().startswith("Select a row") and not view.chart.bars.isVisible()


def test_a_click_in_the_strip_selects_that_row(app, view):
    view.choice.choose("<b>")
    app.document.select([0])
    app.settle()
    strip = view._prepared.strip
    place = view.strip.plot.box.mapViewToScene(QPointF(strip.x[7], strip.y[7]))
    at = view.strip.mapFromScene(place)
    app.qtbot.mouseClick(view.strip.viewport(), Qt.MouseButton.LeftButton, pos=at)
    app.settle()
    assert view.strip.plot.box.height() > 20
    assert app.document.selection.current == 7 and "stands out" in view.sentence.text()


def test_all_columns_are_exact_in_a_small_table_and_simulated_in_a_larger(app, view, X):
    view.choice.choose(Whole.ALL_COLUMNS)
    app.document.select([int(np.abs(X).sum(axis=1).argmin())])
    app.settle()
    assert view.chart.intervals.isVisible() and "does not stand out" in view.sentence.text()
    assert view.tables["splits"].texts()[0][1] == "Simulated"

    app.open({"a": X[:12, 0], "b": X[:12, 1]}, "small.csv")
    app.document.select([int(np.abs(X[:12]).sum(axis=1).argmin())])
    app.settle()
    assert view.choice.value is Whole.ALL_COLUMNS and not view.chart.intervals.isVisible()
    assert_shows(view, split_probabilities(X[:12], app.document.selection.current))


def test_tables_copy_by_button_and_by_keyboard(app, view, X):
    view.choice.choose("a")
    view.page.choose("splits")
    view.limit.setValue(3)
    app.settle()
    app.qtbot.mouseClick(view.copy_button, Qt.MouseButton.LeftButton)
    lines = [line.split("\t") for line in QGuiApplication.clipboard().text().splitlines()]
    copied = {line[0]: line[1:] for line in lines}
    assert copied["Splits"] == ["Exact", "Full trees", "Limited trees"]
    assert copied["9"][0] == f"{split_probabilities(X[:, 0], 7)[9]:.5f}"
    assert {"Mean", "Variance", "Path length, limit 3"} <= set(copied)

    view.page.choose("left")
    view.tables["left"].setFocus()
    app.qtbot.keyClick(view.tables["left"], Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text().startswith("Rows left\tExact")
    assert "stop after 3 splits" in view.footnote.text()


def test_it_shows_what_the_transformed_method_isolated(app, view):
    app.document.edit(Settings("transformed", {"transform": "neighbours", "neighbours": 3}))
    app.settle()
    assert view.choice.currentText() == "Distance to 3 neighbours"
    result = app.document.result
    assert_shows(view, split_probabilities(result.fitted.model.values, 7))

    app.document.edit(Settings("transformed", {"transform": "column", "column": "<b>"}))
    app.settle()
    assert view.choice.value == "<b>"


def test_cancel_says_how_to_start_again(app, view):
    view.choice.choose(Whole.ALL_COLUMNS)
    app.document.jobs.cancel_shown()
    assert view.sentence.text().startswith("Cancelled")
    view.choice.choose("a")
    app.settle()
    assert view.chart.bars.isVisible()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"x": [1.5] * 40}, "No row differs"),
        ({"kind": ["a"] * 39 + ["b"]}, "that alone proves nothing"),
        ({"x": ["", "1e308", "-1e308", "2.5", "7.25"]}, "is isolated"),
    ],
)
def test_awkward_columns_get_a_sentence(app, columns, expected):
    app.open({**columns, "id": [f"{k:05d}" for k in range(len(*columns.values()))]})
    assert expected in app.view("exact").sentence.text()
