"""The classical methods beside their libraries, and the iris sweep beside scikit-learn.

Ours include filling blanks and scaling. A ratio of 0.83x or more is within 1.2x of the library.
"""

import sys

import numpy as np
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.covariance import EmpiricalCovariance, MinCovDet
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import KDTree, LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import StandardScaler

from engine import samples
from engine.core.features import Features
from engine.core.parameters import resolve
from engine.core.progress import SILENT
from engine.detectors import find_method
from engine.studies import StudiedForest, study_subsample_size
from tests.benchmarks.timing import best_seconds, print_ratio

COLUMNS = 5


def scaled(X):
    return StandardScaler().fit_transform(X)


def radius_counts(X):
    # Against 5,000 rows, as ours is. All pairs of 100,000 rows would take minutes.
    Z = scaled(X)
    return KDTree(Z[:5_000]).query_radius(Z, 3, count_only=True)


def tukey(X):
    low, high = np.quantile(X, [0.25, 0.75], axis=0)
    return (np.maximum(low - X, X - high) / (high - low)).max(axis=1)


def kth_distance(X):
    return NearestNeighbors(n_neighbors=20, n_jobs=-1).fit(scaled(X)).kneighbors()


# Half-space depth has no library to stand beside.
PEERS = [
    ("lof", {}, lambda X: LocalOutlierFactor(n_jobs=-1).fit(scaled(X))),
    ("knn", {}, kth_distance),
    ("radius", {"radius": 3}, radius_counts),
    ("kmeans", {}, lambda X: KMeans(random_state=0).fit_transform(scaled(X)).min(axis=1)),
    ("mahalanobis", {}, lambda X: EmpiricalCovariance().fit(X).mahalanobis(X)),
    ("mahalanobis", {"estimate": "robust"}, lambda X: MinCovDet(random_state=0).fit(X).dist_),
    ("tukey", {}, tukey),
    ("alpha", {}, lambda X: np.abs(stats.zscore(X, ddof=1)).max(axis=1)),
    ("depth", {}, None),
]


def fit_and_score(name, parameters, rows):
    method = find_method(name)
    fit = method.fit(rows, resolve(method.parameters, parameters), 0, SILENT)
    return fit.model.score(rows) if fit.scores is None else fit.scores


def timed(work):
    first = best_seconds(work, 1)
    return first if first > 1.5 else best_seconds(work, 3 if first > 0.1 else 15)


def compare(name, parameters, peer, row_count):
    X = np.random.default_rng(0).standard_t(5, (row_count, COLUMNS))
    title = f"{parameters.get('estimate', '')} {name}, {row_count:,} x {COLUMNS}".strip()
    # New features each time, or their medians and spreads would be remembered.
    ours = timed(lambda: fit_and_score(name, parameters, Features.of_numbers(X)))
    if peer is None:
        print(f"{title}: {ours:.3f} s", flush=True)
    else:
        print_ratio(title, ours, "library", timed(lambda: peer(X)))


def iris_sweep():
    X = np.column_stack(list(samples.iris().values())[:4]).astype(float)

    def theirs():
        for size in range(3, 151):
            IsolationForest(max_samples=size, random_state=size).fit(X).score_samples(X)

    ours = best_seconds(lambda: study_subsample_size(StudiedForest(X, np.arange(150))))
    print_ratio("iris sweep, 148 forests", ours, "scikit-learn", best_seconds(theirs, 1))


if __name__ == "__main__":
    wanted = sys.argv[1:]
    for row_count in 1_000, 100_000:
        for name, parameters, peer in PEERS:
            if not wanted or name in wanted:
                compare(name, parameters, peer, row_count)
    if not wanted or "sweep" in wanted:
        iris_sweep()
