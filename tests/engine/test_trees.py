import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import AnalysisError
from engine.core.features import Field, Role
from engine.forest import grow_forest
from engine.pictures.trees.layout import fitting_splits, largest_splits, lay_out
from engine.pictures.trees.path import Path
from engine.pictures.trees.shown_forest import ShownForest, pick_tree
from engine.pictures.trees.terms import Category, Quantity
from engine.samples import ledger

ANYWHERE = (-np.inf, np.inf)
DAY = 86_400.0


def room(node, is_open):
    return 60 + node % 50 if is_open else 12


def deep_tree(seed, rows=200, columns=3):
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    return X, grow_forest(X, 1, rows, None, seed)


@given(seed=st.integers(0, 999), most=st.integers(0, 200))
def test_a_layout_is_ordered_and_has_no_overlaps(seed, most):
    _, forest = deep_tree(seed)
    layout = lay_out(forest, 0, set(largest_splits(forest, 0, most)), room)
    assert len(layout.nodes) == 2 * min(most, 199) + 1
    half = np.array(list(map(room, layout.nodes, layout.is_open))) / 2
    assert layout.extent() == pytest.approx([(layout.x - half).min(), (layout.x + half).max()])
    neighbours = np.diff(layout.depth) == 0
    gaps = (layout.x - half)[1:] - (layout.x + half)[:-1]
    assert (gaps[neighbours] > -1e-9).all()
    goes_left = forest.left[layout.nodes[layout.parents]] == layout.nodes
    assert np.array_equal((layout.x < layout.x[layout.parents])[1:], goes_left[1:])


def test_the_branches_that_fit_include_the_path():
    X, forest = deep_tree(0)
    path = set(Path.of(forest, 0, X[0]).splits.tolist())
    assert fitting_splits(forest, 0, path, room, 1, 1) >= path
    opened = fitting_splits(forest, 0, path, room, 900, 8)
    layout = lay_out(forest, 0, opened, room)
    assert opened > path
    assert np.ptp(layout.extent()) <= 900


@given(seed=st.integers(0, 999))
def test_the_box_of_a_path_holds_the_rows_of_its_node(seed):
    X, forest = deep_tree(seed, columns=2)
    path = Path.of(forest, 0, X[0])
    assert path.nodes[-1] == forest.leaves(X[:1])[0, 0]
    assert path.tree_height() == forest.height
    for depth, node in enumerate(path.nodes):
        low, high = path.box((0, 1), depth).T
        assert ((low <= X) & (high > X)).all(axis=1).sum() == forest.size[node]
    assert len(path.cuts((0, 1)).nodes) == len(X) - 1


def test_each_cut_in_a_slice_parts_two_leaves_of_that_slice():
    X, forest = deep_tree(1)
    cuts = Path.of(forest, 0, X[0]).cuts((2, 0))
    middles = cuts.ends.clip(-9, 9).mean(axis=2)
    on, before = np.tile(X[0], (2, len(middles), 1))
    on[:, [2, 0]], before[:, [2, 0]] = middles, middles - 1e-9
    assert len(middles) > 10
    for node, right, left in zip(cuts.nodes, on, before, strict=True):
        assert forest.left[node] in Path.of(forest, 0, left).nodes
        assert forest.left[node] + 1 in Path.of(forest, 0, right).nodes


def test_a_huge_tree_keeps_the_path_among_its_limited_cuts():
    X, forest = deep_tree(0, rows=20_000, columns=2)
    path = Path.of(forest, 0, np.median(X, axis=0))
    cuts = path.cuts((0, 1))
    assert not cuts.is_complete
    assert len(cuts.nodes) < 6_000
    assert np.isin(path.splits, cuts.nodes).all()


@pytest.mark.parametrize(
    ("role", "sample", "cut", "value", "left"),
    [
        (Role.NUMBER, [0.5, 9000.5], 1234.5678, 0.5, "< 1,235"),
        (Role.NUMBER, [0.5, 2.5], 1.23456, 1.232, "< 1.235"),
        (Role.NUMBER, [1, 20], 12.01, 1, "< 13"),
        (Role.NUMBER, [1970, 2013], 1985.2, 1970, "< 1986"),
        (Role.NUMBER, [1, 20], 12.01, 12.5, "< 12"),
        (Role.NUMBER, [1e15, 1e15 + 8], 1e15 + 4.25, 1e15, "< 1000000000000004"),
        (Role.DATE, [0, 9 * DAY], 2.4 * DAY, 0, "before 1970-01-04"),
        (Role.DATE, [30, 9 * DAY], 2.5 * DAY - 9, 30, "before 1970-01-03 12:00"),
    ],
)
def test_a_cut_is_rounded_without_changing_sides(role, sample, cut, value, left):
    terms = Quantity(Field("x", role), np.array(sample, float))
    assert terms.sides(cut, ANYWHERE, value).left == left


def test_category_cuts_name_the_levels_where_they_are_few():
    field = Field("vendor", Role.CATEGORY, tuple("CABDEF"))
    shares = np.array([0.15, 0.4, 0.25, 0.1, 0.05, 0.03, 0.001, 0.02])
    terms = Category(field, -np.log(shares), has_blanks=True)

    def sides(share, bounds=ANYWHERE):
        return terms.sides(-np.log(share), bounds, 0)

    assert sides(0.2) == ("is A or B", "is not A or B")
    assert sides(0.04) == ("is not F or blank", "is F or blank")
    assert sides(0.12) == ("is common (> 12%)", "is rare (≤ 12%)")
    assert sides(0.12, -np.log([0.2, 0.07])) == ("is C", "is D")
    assert terms.row_places(np.array([0, 1, np.nan]), 0).tolist() == [2, 0, 6]
    assert terms.cut_places(-np.log([0.2])) == [1.5]


def test_the_forest_method_shows_its_own_trees_and_others_a_default_forest(analysed):
    columns = ledger()
    own = analysed(columns, method="forest", seed=3)
    subject = ShownForest.of(own)
    assert subject.forest is own.fitted.model.forest
    assert not subject.note
    assert 0.4 < own.ranking.ranks[subject.typical_row] / len(own.scores) < 0.6

    for other in {"method": "tukey"}, {"method": "forest", "roles": {"department": Role.GROUP}}:
        assert "default forest" in ShownForest.of(analysed(columns, **other)).note


def test_auto_shows_its_own_trees(analysed):
    result = analysed(ledger())
    subject = ShownForest.of(result)
    assert subject.forest is result.fitted.model.ensemble.forest
    assert len(subject.point(0)) == len(subject.features.fields) == subject.forest.column_count


def test_rules_are_true_of_the_row_and_never_quote_a_filled_value(analysed, rng):
    amounts = rng.normal(50, 10, 200).round(2).astype(str)
    amounts[7] = ""
    columns = {"amount": amounts, "size": rng.normal(size=200).round(3)}
    subject = ShownForest.of(analysed(columns, method="forest"))
    cells = set()
    for row in range(20):
        for rule in subject.rules(Path.of(subject.forest, row, subject.point(row)), row):
            name, sign, cut = rule.condition.split()
            cells.add(rule.cell)
            if columns[name][row] != "":
                assert rule.cell == str(columns[name][row])
                assert (float(rule.cell) < float(cut)) == (sign == "<")
    assert "blank (as the median)" in cells


def test_trees_without_splits_are_explained(analysed):
    with pytest.raises(AnalysisError, match="no splits"):
        ShownForest.of(analysed({"x": [1.5] * 9}, method="forest"))


def test_picking_a_tree():
    lengths = np.array([5, 9, 2, 7, 4.0])
    assert [pick_tree(lengths, share) for share in (0, 0.5, 1)] == [2, 0, 1]
