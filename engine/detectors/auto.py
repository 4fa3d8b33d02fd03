"""Auto, the default method."""

from collections.abc import Mapping
from typing import Any

from engine.data.features import Features
from engine.detectors import forest
from engine.detectors.base import Fit, Method
from engine.parameters import resolve
from engine.progress import Progress


def _fit(rows: Features, values: Mapping[str, Any], seed: int, progress: Progress) -> Fit:
    return forest.METHOD.fit(rows, resolve(forest.METHOD.parameters, {}), seed, progress)


METHOD = Method(name="auto", label="Auto", help="Needs no settings.", parameters=(), fit=_fit)
