"""The alpha-outlier region of a normal distribution (thesis, 2.8 and 2.9), in each column."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from engine.core.arrays import Floats
from engine.core.features import Features
from engine.core.parameters import Choice, Number
from engine.core.progress import Progress
from engine.detectors.base import Fit, Method
from engine.detectors.fences import fit_fences, quartile_summary

_DEVIATIONS_BETWEEN_QUARTILES = 2 * NormalDist().inv_cdf(0.75)


def _plain(column: Floats) -> tuple[float, float, float]:
    mean = float(column.mean())
    return mean, mean, float(column.std(ddof=1)) if column.size > 1 else 0.0


def _robust(column: Floats) -> tuple[float, float, float]:
    low, high, spread = quartile_summary(column)
    return (low + high) / 2, (low + high) / 2, spread / _DEVIATIONS_BETWEEN_QUARTILES


def _fit(rows: Features, values: Mapping[str, Any], seed: int, progress: Progress) -> Fit:
    alpha = values["alpha"]
    tests = max(int(np.count_nonzero(~np.isnan(rows.values))), 1)
    each = {
        "none": alpha,
        "bonferroni": alpha / tests,
        "sidak": -math.expm1(math.log1p(-alpha) / tests),
    }[values["correction"]]
    summary = _robust if values["estimate"] == "robust" else _plain
    return fit_fences(rows, summary, -NormalDist().inv_cdf(each / 2), progress)


METHOD = Method(
    name="alpha",
    label="Alpha-outlier region",
    help="A cell too many standard deviations from its column's mean. Assumes normal columns.",
    when="For bell-shaped columns, one at a time.",
    parameters=(
        Number(
            name="alpha",
            label="False alarm chance",
            help="The chance that the automatic cut flags any cell of a clean, normal table "
            "(alpha). Without a correction, it is the chance for each cell.",
            default=0.05,
            minimum=1e-12,
            maximum=0.5,
            whole=False,
        ),
        Choice(
            name="correction",
            label="Correction",
            help="Allows for testing every cell at once.",
            default="bonferroni",
            labels={"bonferroni": "Bonferroni", "sidak": "Šidák", "none": "None"},
        ),
        Choice(
            name="estimate",
            label="Estimate",
            help="Outliers stretch the plain mean and deviation. Robust ones come from quartiles.",
            default="plain",
            labels={"plain": "Plain", "robust": "Robust"},
        ),
    ),
    fit=_fit,
)
