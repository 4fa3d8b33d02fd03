"""A saved model as JSON and named arrays."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from engine.analysis.fitted import FittedModel
from engine.analysis.result import SavedModel
from engine.checks import CHECK_KEYS, find_check
from engine.core.arrays import Floats
from engine.core.errors import DamagedModel, IsoscopeError
from engine.core.features import Features
from engine.core.wording import listed, one_line
from engine.detectors import find_method
from engine.project.parts import Json, from_json, is_known, to_json
from engine.project.work import (
    options_json,
    read_options,
    read_roles,
    read_settings,
    settings_json,
)


def model_json(model: SavedModel) -> tuple[Json, dict[str, np.ndarray]]:
    arrays: dict[str, np.ndarray] = {}
    data = {
        "fitted_on": model.source_name,
        "options": options_json(model.options),
        "settings": settings_json(model.settings),
        "roles": dict(model.roles),
        "cut": to_json(model.cut, arrays, "cut"),
        "score_sample": to_json(model.score_sample, arrays, "score_sample"),
        "fitted": to_json(model.fitted, arrays, "fitted"),
    }
    return data, arrays


def read_model(data: Json, load: Callable[[str], np.ndarray]) -> SavedModel:
    settings = read_settings(data["settings"])
    find_method(settings.method)  # Importing a method declares its parts.
    for key in CHECK_KEYS:
        find_check(key)
    stored = data["fitted"].get("checks", {}).get("checks", [])
    if gone := [check["part"].removeprefix("check.") for check in stored if not is_known(check)]:
        stored[:] = filter(is_known, stored)
    fitted: FittedModel = from_json(data["fitted"], FittedModel, load)
    if gone:
        note = f"This Isoscope lacks the saved model's check {listed(gone)}, and judged without it."
        fitted = replace(fitted, caveats=(note,))
    # Arrays that do not fit each other fail here, and not later in the middle of the work.
    groups = None if fitted.group_field is None else np.full(1, np.nan)
    blanks = np.full((1, len(fitted.fields)), np.nan)
    fitted.reasons(Features(fitted.fields, blanks, fitted.group_field, groups))
    return SavedModel(
        from_json(data["fitted_on"], str, load),
        read_options(data["options"]),
        settings,
        read_roles(data["roles"]),
        fitted,
        from_json(data["cut"], float, load),
        from_json(data["score_sample"], Floats, load),
    )


@contextmanager
def doubting(model: SavedModel | None) -> Iterator[None]:
    """For judging with a saved model, as some damage shows only on the rows that reach it."""
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        if model is None or isinstance(error, IsoscopeError):
            raise
        raise DamagedModel(
            f"The saved model does not work, and may be damaged: {one_line(str(error), 100)}. "
            "Your settings and verdicts are whole, so it can be fitted again."
        ) from error
