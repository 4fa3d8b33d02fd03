"""Awkward kinds of table, at any size."""

import numpy as np
import pyarrow as pa
from pyarrow import csv


def _tails(rng, rows, k):
    return (rng.standard_cauchy(rows) if k % 2 else rng.lognormal(5, 2, rows)).round(3)


def _zeros(rng, rows, k):
    return np.where(rng.random(rows) < 0.93, 0, rng.lognormal(4, 1, rows).round(2))


def _duplicates(rng, rows, k):
    return rng.normal(size=40).round(3)[np.random.default_rng(1).zipf(1.5, rows) % 40]


def _categories(rng, rows, k):
    if k % 5 == 0:
        return np.datetime64("2024-01-01") + rng.integers(0, 700, rows)
    if k % 5 in (1, 2):
        levels = pa.array([f"level {n}" for n in range(max(rows // 200, 5) if k % 5 == 1 else 30)])
        return levels.take(rng.zipf(1.2, rows) % len(levels))
    return pa.array(rng.gamma(2, 50, rows).round(2), mask=rng.random(rows) < 0.05)


KINDS = {"tails": _tails, "zeros": _zeros, "duplicates": _duplicates, "categories": _categories}


def write_table(path, kind, rows, columns):
    rng = np.random.default_rng(0)
    cells = {f"x{k}": KINDS[kind](rng, rows, k) for k in range(columns)}
    csv.write_csv(pa.table(cells | {"outlier": (rng.random(rows) < 0.01).astype(int)}), path)
    return path
