import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPushButton

from engine.core.thresholds import Rule, Threshold
from engine.evaluation.comparison import mistakes, order_mistakes


@pytest.fixture
def view(app):
    app.open("copula")
    view = app.view("compare")
    for name, tick in view.ticks.items():
        tick.setChecked(name in ("lof", "tukey"))
    view.run_button.click()
    app.settle()
    return view


def column(view, heading):
    headings, *lines = view.methods_page.table.texts()
    return [line[headings.index(heading)] for line in lines]


def test_mistakes_are_counted_against_the_chosen_reference(app, view):
    assert column(view, "Method") == ["Isolation Forest", "Local Outlier Factor", "Tukey's fences"]
    view.reference.choose("lof")
    view.top.setValue(15)
    app.settle()
    forest, lof, _ = (run.ranking.order for run in view.comparison.runs)
    assert column(view, "Missed")[:2] == [str(mistakes(forest, lof, 15)), "–"]
    assert column(view, "Ranked differently")[0] == str(order_mistakes(forest, lof, 15))
    assert float(column(view, "ROC-AUC")[0]) > 0.85


def test_one_click_adopts_a_method_and_keeps_the_comparison(app, view):
    comparison = view.comparison
    buttons = view.methods_page.findChildren(QPushButton)
    next(b for b in buttons if b.isVisible() and "Local Outlier" in b.accessibleName()).click()
    app.settle()
    assert app.document.settings.method == "lof"
    assert np.array_equal(app.document.result.scores, comparison.runs[1].scores)
    assert view.comparison is comparison and not view.message.isVisible()


def test_the_flags_follow_the_threshold(app, view):
    app.document.set_threshold(Threshold(Rule.TOP, 7))
    app.settle()
    assert column(view, "Flagged") == ["7", "7", "7"]
    marks = [cell for line in view.rows_page.table.texts() for cell in line if "◆" in cell]
    assert len(marks) == 21


def test_the_rows_page_shares_the_selection(app, view):
    view.page.choose(2)
    table, source_rows = view.rows_page.table, app.document.table.source_rows
    table.selectRow(3)
    assert table.texts()[4][0] == f"{source_rows[app.document.selection.current]:,}"
    top = app.document.result.ranking.order[0]
    app.document.select([top])
    app.settle()
    assert table.texts()[table.currentIndex().row() + 1][0] == f"{source_rows[top]:,}"


def test_a_tile_selects_the_rows_in_common(app, view):
    view.page.choose(1)
    tiles = view.agreement_page.tiles
    tiles.clicked.emit(0, 1)
    assert str(len(app.document.selection)) == tiles.tiles[0][1].text


def test_copy_takes_the_table_that_has_the_focus(app, view):
    table = view.methods_page.table
    table.setFocus()
    app.qtbot.keyClick(table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text().startswith("Method\tFlagged\tMissed")


def test_rows_are_counted_by_how_many_methods_flag_them(app, view):
    app.document.set_threshold(Threshold(Rule.TOP, 60))
    app.settle()
    tops = [set(run.ranking.order[:60].tolist()) for run in view.comparison.runs]
    tiles = view.methods_page.votes.tiles
    tiles.clicked.emit(0, 0)
    assert set(app.document.selection.rows.tolist()) == set.intersection(*tops) != set()
    assert sum(int(tile.text.split()[0]) for tile in tiles.tiles[0]) == len(set.union(*tops))


def test_a_small_table_is_compared_at_once_and_a_large_one_on_request(app, view, rng):
    app.open("iris")
    assert len(app.view("compare").comparison.runs[0].scores) == 150
    app.open({"x": rng.normal(size=5_001)})
    assert app.view("compare").comparison is None and view.message.isVisible()
