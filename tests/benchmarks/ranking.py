"""How well methods rank known outliers, beside scikit-learn's Isolation Forest.

    python -m tests.benchmarks.ranking [--folder FOLDER] [METHOD ...]

The sets are made from the data that comes with scikit-learn, or are a folder's .npz files with the
arrays X and y. Each is read as a CSV file without its labels.
"""

import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

from engine.analysis.run import analyse
from engine.analysis.settings import Settings
from engine.reading.files import read_table

OUTLIER_SHARE = 0.05
TOP = 20


def bundled_sets():
    """Some classes are the ordinary rows, and a few rows of the others are the outliers."""
    rng = np.random.default_rng(0)

    def thinned(X, is_usual, is_other):
        count = max(round(OUTLIER_SHARE * is_usual.sum()), 5)
        rows = np.append(
            np.flatnonzero(is_usual), rng.permutation(np.flatnonzero(is_other))[:count]
        )
        rows = rng.permutation(rows)
        return X[rows], is_other[rows]

    for name, usual_classes in {
        "iris": [(0, 1), (0, 2), (1, 2), (1,)],
        "wine": [(0, 1), (0, 2), (1, 2), (1,)],
        "breast_cancer": [(0,), (1,)],
        "digits": [(1,), (8,), (3, 5), (4, 7, 9), (0, 2, 6), (0, 1, 2, 3, 4, 5, 6, 7, 8)],
    }.items():
        X, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        for usual in usual_classes:
            is_usual = np.isin(classes, usual)
            yield f"{name} {''.join(map(str, usual))}", *thinned(X, is_usual, ~is_usual)
    X, progression = datasets.load_diabetes(return_X_y=True, scaled=False)
    low, middle, high = np.quantile(progression, [0.15, 0.5, 0.85])
    yield "diabetes mild", *thinned(X, progression < middle, progression > high)
    yield "diabetes severe", *thinned(X, progression > middle, progression < low)


def sets_in(folder):
    for path in sorted(folder.glob("*.npz")):
        yield path.stem, np.load(path)["X"], np.load(path)["y"].astype(bool)


def as_table(X):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        lines = [[f"x{k}" for k in range(X.shape[1])], *(map(str, row) for row in X.tolist())]
        path.write_text("\n".join(map(",".join, lines)))
        return read_table(path)


def measures(y, scores):
    """Rows that tie at the edge of the top share its last places."""
    edge = np.sort(scores)[-TOP]
    above = scores > edge
    found = y[above].sum() + y[scores == edge].mean() * (TOP - above.sum())
    return roc_auc_score(y, scores), average_precision_score(y, scores), found / TOP


def main():
    parser = ArgumentParser()
    parser.add_argument("methods", nargs="*", default=["auto", "exact", "transformed"])
    parser.add_argument("--folder", type=Path)
    arguments, found = parser.parse_args(), []
    for name, X, y in sets_in(arguments.folder) if arguments.folder else bundled_sets():
        table = as_table(X)
        ours = [measures(y, analyse(table, Settings(m)).scores) for m in arguments.methods]
        forests = (IsolationForest(random_state=seed).fit(X) for seed in range(3))
        found.append([*ours, np.mean([measures(y, -f.score_samples(X)) for f in forests], 0)])
        print(f"{name:24}", *(f"{auc:.3f} {ap:.3f}  " for auc, ap, _ in found[-1]), flush=True)
    names = *arguments.methods, "scikit-learn"
    for name, (auc, ap, top) in zip(names, np.mean(found, 0), strict=True):
        print(f"{name}: ROC-AUC {auc:.3f}, average precision {ap:.3f}, top {TOP} {top:.1%}")


if __name__ == "__main__":
    main()
