"""What Auto must leave alone."""

import numpy as np
import pytest

from tests.planted import Run, claims, correlated, named, with_blanks


@pytest.fixture(params=[1, 2])
def rng(request):
    return np.random.default_rng(request.param)


def _with_minority(rng, share, shift):
    X = rng.normal(size=(3_000, 6))
    X[: int(share * 3_000), :2] += shift
    return named(X)


def _with_wholesale(rng):
    table = claims(rng, 3_000)
    table["cost"][:240] *= 90
    return table


CLEAN = {
    "normal": lambda rng: named(rng.normal(size=(3_000, 3))),
    "uniform": lambda rng: named(rng.uniform(size=(3_000, 8))),
    "wide": lambda rng: named(correlated(rng, 1_000, 200)),
    "claims": lambda rng: claims(rng, 3_000),
    "very skewed": lambda rng: named(rng.lognormal(6, 1.6, (3_000, 3)).round(2)),
    "refunds": lambda rng: named(
        rng.lognormal(4, 1, (3_000, 2)) * rng.choice([1] * 9 + [-1], (3_000, 2))
    ),
    "counts": lambda rng: named(rng.poisson([0.1, 1, 6, 50], (3_000, 4))),
    "mostly zero": lambda rng: named(
        (rng.random((3_000, 3)) < [0.2, 0.05, 0.01]) * rng.lognormal(5, 1, (3_000, 3))
    ),
    "mostly blank": lambda rng: with_blanks(rng, rng.normal(size=(3_000, 3)), [0, 0, 0.98]),
    "blanks in related columns": lambda rng: with_blanks(rng, correlated(rng, 3_000, 5, 1), 0.15),
    "a blank here and there": lambda rng: with_blanks(rng, rng.normal(size=(1_000, 80)), 0.002),
    "a large minority": lambda rng: _with_minority(rng, 0.2, 7),
    "a small distant minority": lambda rng: _with_minority(rng, 0.045, 25),
    "a minority of large amounts": _with_wholesale,
    "rare ordinary categories": lambda rng: {
        "cause": rng.choice(["wear", "frost", "fire"], 3_000, p=[0.984, 0.009, 0.007]),
        "depth": rng.normal(size=3_000),
    },
    "a long tail of categories": lambda rng: {
        "town": rng.zipf(1.4, 3_000).astype(str),
        "depth": rng.normal(size=3_000),
    },
    "many categories": lambda rng: named(rng.geometric(0.5, (1_500, 100)).astype(str)),
    "a price list": lambda rng: {
        "price": rng.choice([99, 249, 499, 999], 3_000, p=[0.45, 0.3, 0.2, 0.05]),
        "depth": rng.normal(size=3_000),
    },
}


@pytest.mark.parametrize("kind", CLEAN)
def test_clean_tables_are_left_alone(rng, kind):
    run = Run(CLEAN[kind](rng))
    assert len(run.flagged) <= 0.004 * len(run.scores)


@pytest.mark.parametrize("count", [12, 100, 2_000])
def test_usually_nothing_at_all_stands_out_in_normal_columns(count):
    tables = [np.random.default_rng(seed).normal(50, 5, (count, 4)) for seed in range(10)]
    assert sum(not Run(named(X)).flagged for X in tables) >= 7


def test_a_dozen_clean_claims_seldom_get_a_flag():
    tables = [claims(np.random.default_rng(seed), 12) for seed in range(40)]
    assert sum(bool(Run(table).flagged) for table in tables) <= 3


def test_the_dearest_item_of_a_short_price_list_is_no_placeholder():
    run = Run({"price": np.array([4.99] * 4 + [9.99] * 5 + [19.99] * 2 + [99])})
    assert "placeholder" not in run.reason(11)


def test_zero_is_ordinary_in_a_column_that_comes_close_to_it(rng):
    error = rng.exponential(0.3, 2_000).round(4)
    error[:2] = 0
    assert not Run({"error": error}).flagged & {0, 1}


def test_a_catalogue_repeated_on_every_order_line(rng):
    product = np.minimum(rng.zipf(1.5, 20_000), 40) - 1
    table = named(rng.normal(50, 9, (40, 10)).round(2)[product])
    table["m3"][7] *= 100
    run = Run(table)
    assert 7 in run.flagged
    assert len(run.flagged) <= 0.004 * 20_000
