import pytest

from engine.core.thresholds import Rule, Threshold


def run(app, view, name):
    view.chooser.choose(name)
    assert view.message.isVisible()
    view.run_button.click()
    app.settle()
    assert view.page.isVisible()
    return view.page


def test_the_iris_sweep_draws_every_flower_and_follows_the_selection(app):
    app.open("iris")
    page = run(app, app.view("studies"), "subsample")
    assert sum(len(lines.rows) for lines in page.lines) == 150
    app.document.select([131])
    app.settle()
    assert [len(lines.selected.getData()[0]) for lines in page.lines] == [0, 0, 148]


def test_convergence_is_for_the_selected_row_against_the_exact_value(app):
    app.open("ten-points")
    view = app.view("studies")
    app.document.select([3])
    page = run(app, view, "trees")
    assert view.run_button.text() == "Run for line 5"
    assert page.study.row == 3 and page.study.is_exact
    assert page.study.variance.slope == pytest.approx(-0.5, abs=0.1)


def test_a_study_is_kept_until_the_scores_change(app):
    app.open("iris")
    view = app.view("studies")
    page = run(app, view, "height")
    view.chooser.choose("seed")
    view.chooser.choose("height")
    assert page.isVisible()
    app.document.set_method("tukey")
    app.settle()
    assert page.study is None and view.message.isVisible()


def test_counts_of_flags_lapse_with_the_threshold(app):
    app.open("iris")
    view = app.view("studies")
    page = run(app, view, "seed")
    assert page.table.texts()[1][1] == "20 of 20"
    page.table.selectRow(2)
    assert app.document.selection.current == app.document.result.ranking.order[2]
    app.document.set_threshold(Threshold(Rule.TOP, 3))
    app.settle()
    assert view.message.isVisible()


def test_a_cancelled_study_can_be_run_again(app):
    app.open("iris")
    view = app.view("studies")
    view.run_button.click()
    app.document.jobs.cancel_shown()
    assert "Press Run" in view.message.text()
    run(app, view, "subsample")


def test_too_few_rows_get_a_message(app):
    app.open({"amount": [1.5, 2.25]})
    view = app.view("studies")
    view.run_button.click()
    app.settle()
    assert "at least 3 rows" in view.message.text()
