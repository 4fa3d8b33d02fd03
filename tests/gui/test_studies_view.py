import pytest

from engine.core.thresholds import Rule, Threshold
from engine.exact import split_probabilities
from gui.state.edits import Edits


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


def test_every_study_explains_itself_before_it_is_run(app):
    app.open("ten-points")
    view = app.view("studies")
    assert view.sentence.isVisible() and "random sample" in view.sentence.text()
    run(app, view, "height")
    assert view.sentence.isVisible() and "stay on top, and" in view.sentence.text()
    app.document.set_method("tukey")
    app.settle()
    for name, page in view.pages.items():
        view.chooser.choose(name)
        assert view.sentence.isVisible() and view.sentence.text() == page.background
    app.document.load(app.document.table, None, Edits(), "No usable column.")
    app.settle()
    assert not view.sentence.isVisible()


def test_the_chance_of_any_usual_number_of_splits_is_drawn_by_trees_and_by_depth(app):
    app.open("ten-points")
    view = app.view("studies")
    app.document.select([3])
    page = run(app, view, "splits")
    assert view.run_button.text() == "Run for line 5"
    assert page.splits.isVisible() and page.splits.value == page.study.likeliest
    exact = split_probabilities(app.document.result.features.values, 3)
    for splits in 4, 5:
        page.splits.choose(splits)
        assert f"exactly {splits} splits in {exact[splits]:.1%} of trees" in view.sentence.text()
        assert page.forests.getData()[1][-1] == pytest.approx(exact[splits], abs=0.02)
        assert page.cut_back.getData()[1][-1] == pytest.approx(exact[splits], abs=0.01)
    view.chooser.choose("seed")
    assert not page.splits.isVisible()


def test_the_sentence_follows_the_quantity_shown(app):
    app.open("ten-points")
    view = app.view("studies")
    page = run(app, view, "trees")
    of_the_mean = view.sentence.text()
    page.quantity.choose("variance")
    assert view.sentence.text() == page.sentence != of_the_mean


def test_a_row_that_always_takes_the_same_splits_is_said_to(app):
    app.open({"amount": [1.5, 1.5, 1.5, 2.25]})
    view = app.view("studies")
    run(app, view, "splits")
    assert "takes exactly 1 split in every tree" in view.sentence.text()


def test_a_files_name_marks_no_shortcut_on_the_button(app, write_csv, rng):
    paths = [write_csv({"x": rng.normal(size=30)}, name) for name in ("R&D.csv", "P&L.csv")]
    app.window.opener.open_paths(paths)
    app.settle()
    view = app.view("studies")
    view.chooser.choose("trees")
    assert "&&" in view.run_button.text() and view.run_button.shortcut().isEmpty()
