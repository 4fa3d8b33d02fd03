"""Tukey's fences (thesis, definition 2.7), in each column."""

from collections.abc import Mapping
from typing import Any

from engine.core.features import Features
from engine.core.parameters import Choice
from engine.core.progress import Progress
from engine.detectors.base import Fit, Method
from engine.detectors.fences import fit_fences, quartile_summary

_RANGES = {"weak": 1.5, "strong": 3.0}


def _fit(rows: Features, values: Mapping[str, Any], seed: int, progress: Progress) -> Fit:
    return fit_fences(rows, quartile_summary, _RANGES[values["fence"]], progress)


METHOD = Method(
    name="tukey",
    label="Tukey's fences",
    help="The box plot's rule: a cell far outside its column's quartiles. Blind to combinations.",
    when="For a rule on single cells that is easy to explain.",
    parameters=(
        Choice(
            name="fence",
            label="Fence",
            help="How many interquartile ranges beyond a quartile the automatic cut lies.",
            default="weak",
            labels={"weak": "Weak (1.5)", "strong": "Strong (3)"},
        ),
    ),
    fit=_fit,
)
