import re

import numpy as np
import pytest

from engine import split_probabilities
from engine.cli import run_command
from engine.exact import phrasing
from engine.exact.comparison import Comparer
from engine.studies import exact_inputs


@pytest.fixture
def exact(write_csv, capsys):
    def run(columns, *options):
        status = run_command(["exact", str(write_csv(columns)), *map(str, options)])
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def cells(text, label):
    return next(re.split(r"  +", line)[1:] for line in text.splitlines() if line.startswith(label))


def test_a_row_is_named_by_its_line_and_compared_with_forests(exact):
    text = exact({"x": [0.5, 1.5, 5.5]}, "--row", 4, "--height-limit", 1)
    assert "line 4: x = 5.5" in text and "Exact, for all 3 rows" in text
    assert cells(text, "Splits") == ["Exact", "Full trees", "Limited trees"]
    assert list(map(float, cells(text, "1 "))) == pytest.approx([0.8] * 3, abs=0.01)
    assert cells(text, "2 ")[0] == "0.20000" and len(cells(text, "2 ")) == 2
    assert (cells(text, "Mean")[0], cells(text, "Variance")[0]) == ("1.200", "0.160")
    assert "leave 1.20 rows" in text


def test_all_columns_one_column_or_the_distance(exact, rng):
    X = rng.normal(size=(9, 2))
    columns = {"a": X[:, 0], "b": X[:, 1]}
    to_centre = np.abs(X - X.mean(axis=0)).sum(axis=1)
    for values, options in [
        (X, []),
        (X[:, 1], ["--column", "b"]),
        (X[:, 0], ["--ignore", "b"]),
        (to_centre, ["--distance", "--set", "norm=l1", "--set", "scaling=none"]),
    ]:
        text = exact(columns, "--row", 5, "--trees", 100, *options)
        assert cells(text, "3 ")[0] == f"{split_probabilities(values, 3)[3]:.5f}"


def test_the_most_central_row_is_said_to_be_near(exact, rng):
    X = rng.normal(size=(60, 6))
    X[0], X[1] = 0, 3
    columns = dict(zip("abcdef", X.T, strict=True))
    central, far = (exact(columns, "--row", line, "--distance", "--trees", 50) for line in (2, 3))
    assert "unusually near" in central and "unusually near" not in far


def test_a_simulation_is_labelled_and_has_intervals(exact, rng):
    text = exact({"a": rng.normal(size=1_500), "b": rng.normal(size=1_500)}, "--row", 2)
    assert cells(text, "Splits") == ["Simulated", "95% interval"]
    assert "more than 256 different rows" in text and "Exact" not in text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--row", 1], "lines 2 to 4"),
        (["--row", 2, "--column", "y"], "'y'"),
        (["--row", 2, "--set", "norm=l1"], "needs --distance"),
        (["--row", 2, "--distance", "--set", "norm=l0"], "norm must be"),
        (["--row", 2, "--trees", 0], "trees must be"),
        (["--row", 2, "--height-limit", -1], "height_limit must be"),
    ],
)
def test_bad_options_get_one_line(exact, options, cause):
    (line,) = exact({"x": [0.5, 1.5, 5.5]}, *options).splitlines()
    assert line.startswith("isoscope: ") and cause in line


@pytest.mark.parametrize(
    ("x", "row", "expected"),
    [
        ([0, 1, 2, 3, 50], 4, "isolated within 1 split 94% of the time; a typical row, never."),
        ([0, 1], 0, "within 1 split every time; a typical row, 100%."),
        ([0, 0, 0, 0, 9], 4, "a typical row never is, as it ties with 3 others."),
        ([0, 0, 0, 0, 9], 0, "ties with 3 others here; together"),
        ([4, 4], 0, "No row differs"),
        ([4], 0, "No row differs"),
    ],
)
def test_the_sentence(x, row, expected):
    found = Comparer(x, trees=100).compare(row)
    assert expected in phrasing.sentence(found)
    for table in phrasing.splits_table(found), phrasing.rows_left_table(found):
        assert len(table) > 1 and len(set(map(len, table))) == 1


@pytest.mark.parametrize("count", [30, 2_000])
def test_the_forests_are_grown_on_the_same_rows_as_the_exact_result(count, rng):
    comparer = Comparer(rng.lognormal(size=count).round(2))
    for limit in 3, 5:
        found = comparer.compare(0, limit)
        assert found.full.splits.mean == pytest.approx(found.own.splits.mean, abs=0.08)
        assert found.limited.rows_left.mean == pytest.approx(found.own.rows_left.mean, rel=0.04)
        assert found.limited.splits.at_most(limit) == pytest.approx(
            found.own.splits.at_most(limit), abs=0.02
        )


def test_a_result_has_distances_under_any_method(analysed, rng):
    columns = {"a": rng.normal(size=50), "b": rng.normal(size=50)}
    usual, own = analysed(columns, method="forest"), analysed(columns, method="transformed")
    near = analysed(columns, method="transformed", parameters={"transform": "neighbours"})
    first, second, third = map(exact_inputs.result_distance_subject, (usual, own, near))
    assert first.title == second.title == "Distance to centre"
    assert first.matrix.tolist() == second.matrix.tolist() != third.matrix.tolist()
    assert third.title == exact_inputs.result_distance_title(near) == "Distance to 10 neighbours"
