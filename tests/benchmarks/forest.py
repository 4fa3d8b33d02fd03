"""Fit and score, beside coniferest on every core and scikit-learn with its defaults."""

from functools import partial

import numpy as np
from coniferest.isoforest import IsolationForest as Coniferest
from sklearn.datasets import load_iris
from sklearn.ensemble import IsolationForest as ScikitLearn

from engine import IsolationForest
from engine.core.parallel import core_count
from tests.benchmarks.timing import best_seconds, print_ratio

PEERS = {
    "coniferest": lambda X: Coniferest(n_jobs=core_count()).fit(X).score_samples(X),
    "scikit-learn": lambda X: ScikitLearn().fit(X).score_samples(X),
}


def tables(rng):
    """Each table's title, its numbers, and whether scikit-learn is timed on it too."""
    normal = rng.normal(size=(1_000_000, 10))
    yield "normal, by row", normal, True
    yield "normal, by column", np.asfortranarray(normal), False
    yield "heavy tails", np.exp(3 * normal), False
    yield "90% zeros", normal * (rng.random(normal.shape) < 0.1), False
    yield "few distinct values", normal.round(), False
    wide = rng.normal(size=(250_000, 93))
    yield "normal, by row", wide, True
    yield "normal, by column", np.asfortranarray(wide), False
    yield "normal", wide[:46_564], False
    yield "normal", rng.normal(size=(20_000, 2_000)), False
    yield "normal", normal[:10_000], True
    yield "normal", rng.normal(size=(1_000, 5)), True


def fit_and_score(X, **settings):
    return IsolationForest(**settings).fit(X).score(X)


def time_tables():
    for name, X, both_peers in tables(np.random.default_rng(0)):
        ours = best_seconds(partial(fit_and_score, X))
        title = f"{len(X):,} x {X.shape[1]:,}, {name}"
        for peer in PEERS if both_peers else ["coniferest"]:
            print_ratio(title, ours, peer, best_seconds(partial(PEERS[peer], X)))


def time_many_small_forests():
    iris = load_iris().data
    sizes = range(3, 151)
    ours = best_seconds(lambda: [fit_and_score(iris, subsample_size=size) for size in sizes])
    peer = best_seconds(
        lambda: [ScikitLearn(max_samples=size).fit(iris).score_samples(iris) for size in sizes], 1
    )
    print_ratio(f"{len(sizes)} forests on iris", ours, "scikit-learn", peer)


def time_unusual_forests():
    rng = np.random.default_rng(0)
    cases = {
        "100,000 trees on 10 x 1": (rng.random(10), {"trees": 100_000}),
        "100 fully grown trees on all of 30,000 x 10": (
            rng.normal(size=(30_000, 10)),
            {"subsample_size": 30_000},
        ),
    }
    for title, (X, settings) in cases.items():
        seconds = best_seconds(partial(fit_and_score, X, height_limit=None, **settings), 1)
        print(f"{title}: {seconds:.3f} s")


if __name__ == "__main__":
    time_tables()
    time_many_small_forests()
    time_unusual_forests()
