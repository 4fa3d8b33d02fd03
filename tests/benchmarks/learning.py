"""Learning from verdicts beside coniferest's PineForest: what a reviewer finds, and how soon.

Give it a folder of `.npz` files with `X` and `y` to measure on those too.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from coniferest.label import Label
from coniferest.pineforest import PineForest
from pyarrow import csv
from sklearn import datasets

from engine.analysis.run import analyse
from engine.analysis.settings import Settings
from engine.core.parallel import core_count
from engine.reading.files import read_table
from engine.review import Review, Verdict
from engine.review.learning import Learner
from tests.benchmarks.ranking import bundled_sets, sets_in
from tests.benchmarks.tables import payments
from tests.benchmarks.timing import best_seconds, print_ratio

ROUNDS, WRONG_SHARE = 10, 0.1
ROWS, VERDICTS, TIMED_VERDICTS = 1_000_000, 500, 20


def analysed(columns):
    with tempfile.TemporaryDirectory() as folder:
        csv.write_csv(pa.table(columns), path := Path(folder, "table.csv"))
        return analyse(read_table(path), Settings())


def numbered(X):
    return {f"x{k}": column for k, column in enumerate(X.T)}


def judged(review, result, rows, are_problems):
    verdicts = [(Verdict.CONFIRMED if each else Verdict.DISMISSED, None) for each in are_problems]
    opinions = dict(zip(rows.tolist(), verdicts, strict=True))
    return review.with_opinions(result.table, result.roles, opinions, result)


def rare_classes():
    """Each class of scikit-learn's bundled tables in turn, thinned to a twentieth of the rest."""
    rng = np.random.default_rng(1)
    for name in "digits", "breast_cancer", "wine", "iris":
        X, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        for rare in np.unique(classes):
            others = np.flatnonzero(classes != rare)
            few = rng.permutation(np.flatnonzero(classes == rare))[: len(others) // 20]
            rows = rng.permutation(np.append(others, few))
            yield X[rows], classes[rows] == rare


def fixed_order(X, result):
    return lambda rows, verdicts: result.ranking.order


def learnt_order(X, result):
    learner = Learner(result)
    return lambda rows, verdicts: learner.order(judged(Review(), result, rows, verdicts))


def pine_order(X, result):
    forest = PineForest(n_jobs=core_count(), random_seed=0)

    def order(rows, verdicts):
        forest.fit_known(X, X[rows], np.where(verdicts, Label.ANOMALY, Label.REGULAR))
        return np.argsort(forest.score_samples(X))

    return order


def share_found(order_of, y, wrong_share, seed):
    """Of the outliers that ten rounds could have found."""
    rng, batch = np.random.default_rng(seed), 10 if len(y) >= 1_000 else 3
    rows, verdicts = np.empty(0, int), np.empty(0, bool)
    for _ in range(ROUNDS):
        order = order_of(rows, verdicts)
        new = order[~np.isin(order, rows)][:batch]
        rows = np.append(rows, new)
        verdicts = np.append(verdicts, y[new] ^ (rng.random(batch) < wrong_share))
    return y[rows].sum() / min(y.sum(), len(rows))


def measure_quality(title, sets):
    orders = {"fixed order": fixed_order, "learnt": learnt_order, "PineForest": pine_order}
    shares = []
    for seed, (X, y) in enumerate(sets):
        X, result = np.ascontiguousarray(X, float), analysed(numbered(X))
        shares.append(
            [
                [share_found(order(X, result), y > 0, wrong, seed) for order in orders.values()]
                for wrong in (0, WRONG_SHARE)
            ]
        )
    cases = "true verdicts", "one in ten wrong"
    for case, means in zip(cases, np.mean(shares, 0), strict=True):
        found = ", ".join(f"{name} {mean:.3f}" for name, mean in zip(orders, means, strict=True))
        print(f"{len(shares)} {title}, {case}: {found}", flush=True)


def measure_time(title, columns):
    """Two verdicts in five are problems, and each timed one is: those take a pass over all rows."""
    result = analysed(columns)
    rows = result.ranking.order[: VERDICTS - TIMED_VERDICTS]
    review = judged(Review(), result, rows, np.arange(len(rows)) % 5 < 2)
    learner, start = Learner(result), time.perf_counter()
    lesson = learner.lesson(review)
    print(f"{title}: the first order after opening takes {time.perf_counter() - start:.2f} s")
    seconds = []
    for _ in range(TIMED_VERDICTS):
        start = time.perf_counter()
        review = judged(review, result, lesson.first_rows[:1], [True])
        lesson = learner.lesson(review)
        seconds.append(time.perf_counter() - start)

    X, rows = np.ascontiguousarray(result.features.values), review.reviewed_rows
    verdicts = review.rows_with((Verdict.CONFIRMED,), len(X))[rows]
    pine = pine_order(X, result)
    peer = best_seconds(lambda: pine(rows, verdicts), 2)
    title = f"{title}: the next row (median; slowest {max(seconds):.3f} s)"
    print_ratio(title, float(np.median(seconds)), "PineForest", peer)


if __name__ == "__main__":
    measure_time("numbers", numbered(np.random.default_rng(0).normal(size=(ROWS, 10)).round(4)))
    measure_time("payments", payments(ROWS))
    measure_quality("rare classes", rare_classes())
    measure_quality("sets of the ranking benchmark", (each[1:] for each in bundled_sets()))
    for folder in map(Path, sys.argv[1:]):
        measure_quality(f"sets in {folder.name}", (each[1:] for each in sets_in(folder)))
