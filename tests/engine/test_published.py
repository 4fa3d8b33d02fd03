import numpy as np

from engine.cli import run_command
from engine.published import EXPERIMENTS, reproduce
from engine.published.tables import mark


def mean_mistakes(table, seeds):
    experiment = EXPERIMENTS[table]
    means = np.mean([experiment.count(seed) for seed in range(seeds)], axis=0)[..., 0]
    return dict(zip(experiment.methods, means, strict=True))


def test_table_4_7_is_reproduced():
    found = mean_mistakes("4.7", 10)
    np.testing.assert_allclose(found["Forest, 100 trees"], [0.74, 1.0, 1.49, 1.15], atol=0.7)
    assert found["k-means"][-1] < found["Forest, 100 trees"][-1] < found["Local Outlier Factor"][-1]


def test_tables_4_3_and_4_4_are_reproduced():
    found = mean_mistakes("4.3", 5)
    assert found["Forest, 100 trees"] == found["Exact variance (4.3)"] == 0
    assert 1 <= found["Exact forest"] <= 3 and 2 <= found["Early splits (4.4), i = 3"] <= 4


def test_every_table_is_made_with_a_cell_under_each_heading():
    tables = list(reproduce(seeds=2))
    assert len(tables) == len(EXPERIMENTS)
    assert all(len(row) == len(table.header) for table in tables for row in table.rows)


def test_only_a_figure_that_our_seeds_cannot_explain_is_marked():
    ours = np.array([1, 2, 3] * 10)
    assert [mark(3, ours), mark(4, ours)] == ["", " †"]
    assert [mark(2.3, ours, 20), mark(3, ours, 20)] == ["", " †"]


def test_the_command_prints_theirs_beside_ours(capsys):
    assert run_command(["reproduce", "iris", "--seeds", "3"]) == 0
    assert "| 132 | flagged / 100% |" in " ".join(capsys.readouterr().out.split())
    assert run_command(["reproduce", "9.9"]) == 1
    assert "There is no table '9.9'" in capsys.readouterr().err
