"""The Label column: which rows are known outliers, known normal, or not labelled."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Flags, read_only
from engine.core.features import Role
from engine.core.wording import listed
from engine.table.column import Column

_MOST_VALUES = 1_000
_OUTLIER_WORDS = {
    *("true", "yes", "y", "outlier", "anomaly", "anomalous", "abnormal"),
    *("fraud", "illicit", "attack"),
}
_UNLABELLED_WORDS = {"", "?", "unknown", "unlabelled", "unlabeled", "na", "n/a", "nan", "null"}


@dataclass(frozen=True, eq=False)
class Labels:
    column: str
    values: Mapping[str, int]  # Each label with its number of rows, the commonest first.
    outlier_value: str | None  # None while there is a `problem`.
    is_outlier: Flags
    is_labelled: Flags
    problem: str = ""  # What the user has to settle before anything can be measured.


def labels_of(result: Result) -> Labels | None:
    """The labels, if a column has that role."""
    name = next((name for name, role in result.roles.items() if role is Role.LABEL), None)
    if name is None:
        return None
    # A later file may well hold none of the outliers that the fitted one had.
    may_lack = result.judged_by is not None
    return read_labels(result.table.column(name), result.settings.outlier_label, may_lack)


def read_labels(column: Column, outlier_value: str | None, may_lack: bool = False) -> Labels:
    """With no `outlier_value`, the obvious one is taken, or else `problem` asks for it."""
    codes, levels = column.categories()
    if len(levels) > _MOST_VALUES:
        problem = f"{column.name!r} holds {len(levels):,} different values: too many for labels."
        nothing = read_only(np.zeros(len(codes), np.bool_))
        return Labels(column.name, {}, None, nothing, nothing, problem)
    slots = np.nan_to_num(codes, nan=len(levels)).astype(np.intp)
    keys = [*map(_key, levels), ""]
    chosen = None if outlier_value is None else _key(outlier_value)
    unlabelled = _UNLABELLED_WORDS - {chosen} | {""}

    counts: dict[str, int] = {}
    spellings: dict[str, str] = {}
    for key, level, count in zip(keys, levels, np.bincount(slots).tolist(), strict=False):
        if key not in unlabelled:
            counts[key] = counts.get(key, 0) + count
            spellings.setdefault(key, level.strip())
    values = {spellings[key]: counts[key] for key in sorted(counts, key=lambda key: -counts[key])}

    choices = listed([repr(value) for value in values], 8)
    problem = ""
    if not counts:
        problem = f"No row has a label in {column.name!r}."
    elif chosen is None:
        chosen = _obvious(counts)
        if chosen is None:
            problem = f"Choose which value of {column.name!r} means outlier. It holds {choices}."
    elif chosen not in counts and not may_lack:
        problem = f"No row has the label {outlier_value!r} in {column.name!r}. It holds {choices}."
    return Labels(
        column.name,
        values,
        None if problem else spellings.get(chosen or "", outlier_value),
        read_only(np.array([key == chosen and not problem for key in keys])[slots]),
        read_only(np.array([key not in unlabelled for key in keys])[slots]),
        problem,
    )


def _key(label: str) -> str:
    """The same for "Yes" and "yes", and for "1" and "1.0"."""
    text = label.strip().casefold()
    whole, _, decimals = text.replace(",", ".").partition(".")
    return whole if whole.lstrip("-").isdigit() and decimals in ("0", "00") else text


def _obvious(counts: Mapping[str, int]) -> str | None:
    if "1" in counts and counts.keys() <= {"0", "1"}:
        return "1"
    named = _OUTLIER_WORDS & counts.keys()
    if len(named) == 1:
        return named.pop()
    if len(counts) == 2 and len(set(counts.values())) == 2:
        return min(counts, key=counts.__getitem__)
    return None
