"""Fit and score, beside coniferest on every core and scikit-learn with its defaults, and the
fair-cut forest beside isotree's.

Given a folder of .npz files, each with the arrays X and y, it compares only the fair-cut forests,
and on those tables.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from coniferest.isoforest import IsolationForest as Coniferest
from isotree import IsolationForest as Isotree
from sklearn.datasets import load_iris
from sklearn.ensemble import IsolationForest as ScikitLearn
from sklearn.metrics import average_precision_score, roc_auc_score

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


def fair_cut(X, seed=0):
    return fit_and_score(X, trees=200, splits="oblique", cuts="fair", seed=seed)


def isotree_fair_cut(X, seed=0):
    """With the settings that its documentation gives for the fair-cut forest."""
    forest = Isotree(
        ndim=2,
        sample_size=min(len(X), 256),
        max_depth=None,
        ntrees=200,
        missing_action="fail",
        coefs="normal",
        ntry=1,
        prob_pick_pooled_gain=1,
        random_seed=seed + 1,
        nthreads=core_count(),
    )
    return forest.fit(X).predict(X)


def time_fair_cuts():
    rng = np.random.default_rng(0)
    for shape in (100_000, 10), (46_564, 93), (10_000, 10), (1_000, 5):
        X = rng.normal(size=shape)
        ours, peer = (best_seconds(partial(each, X)) for each in (fair_cut, isotree_fair_cut))
        print_ratio(f"{shape[0]:,} x {shape[1]}, fair cuts", ours, "isotree", peer)


def time_blanks():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250_000, 10))
    X[rng.random(X.shape) < 0.05] = np.nan
    for blanks in "median", "apart":
        seconds = best_seconds(partial(fit_and_score, X, blanks=blanks), 1)
        print(f"250,000 x 10 with 5% blanks, {blanks}: {seconds:.3f} s")


def rank_labelled(folder, seeds=5):
    print("ROC-AUC, average precision, outliers in the top 20, seconds, CPU seconds; then isotree")
    tables = []
    for path in sorted(folder.glob("*.npz")):
        X, y = np.load(path)["X"].astype(float), np.load(path)["y"]
        runs = [
            [_measures(each, X, y, seed) for each in (fair_cut, isotree_fair_cut)]
            for seed in range(seeds)
        ]
        tables.append(np.mean(runs, axis=0))
        print(f"{path.stem:24}", *tables[-1].round(3), flush=True)
    print(f"{'mean':24}", *np.mean(tables, axis=0).round(3))


def _measures(forest, X, y, seed):
    started = np.array([time.perf_counter(), time.process_time()])
    scores = forest(X, seed)
    seconds = [time.perf_counter(), time.process_time()] - started
    top = np.argsort(-scores, kind="stable")[:20]
    return roc_auc_score(y, scores), average_precision_score(y, scores), y[top].mean(), *seconds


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
    if sys.argv[1:]:
        rank_labelled(Path(sys.argv[1]))
    else:
        time_tables()
        time_fair_cuts()
        time_blanks()
        time_many_small_forests()
        time_unusual_forests()
