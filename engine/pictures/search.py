"""Finds rows by what their cells or their reasons say."""

import re

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Integers
from engine.core.features import Role
from engine.core.progress import SILENT, Progress

MOST_REASONS = 20_000
_AMOUNT = re.compile(r"([-−]?)\s*[$€£¥]?\s*(-?\d[\d,.' ]*)")
_GROUPED = r"-?\d{{1,3}}(?:[{0}' ]\d{{3}})*(?:[{1}]\d+)?|-?\d+(?:[{1}]\d+)?"


def find_rows(result: Result, text: str, progress: Progress = SILENT) -> Integers:
    """Reasons are read in the flagged rows and then the noted, up to `MOST_REASONS` of them."""
    found = np.zeros(len(result.scores), bool)
    found[result.table.rows_containing(text, progress.part(0, 0.4))] = True
    if (number := _amount(text)) is not None:
        for field, values in zip(result.features.fields, result.features.values.T, strict=True):
            if field.role is Role.NUMBER:
                found |= values == number
    wanted = text.casefold()
    for finding in result.findings:
        found[finding.rows] |= wanted in finding.title.casefold()
    rows = _explained_rows(result)[:MOST_REASONS]
    # One entry, so that each further letter is quick and an old threshold's reasons go.
    kept = result.cells.once("reasons to search", dict[str, tuple[object, list[str]]])
    stamp = result.judgement, result.cut.score
    if (entry := kept.get("")) is None or entry[0] != stamp:
        reasons = result.reasons(rows, progress.part(0.4, 1))
        entry = kept[""] = stamp, [reason.casefold() for reason in reasons]
    found[rows] |= np.array([wanted in reason for reason in entry[1]], bool)
    return np.flatnonzero(found)


def has_unsearched_reasons(result: Result) -> bool:
    noted = sum(len(finding.rows) for finding in result.findings if not finding.is_flagged)
    return result.cut.flagged_count + noted > MOST_REASONS


def _explained_rows(result: Result) -> Integers:
    is_listed = result.flags.copy()
    for finding in result.findings:
        is_listed[finding.rows] = True
    return result.ranking.order[is_listed[result.ranking.order]]


def _amount(text: str) -> float | None:
    """As it is typed, whichever marks the file itself uses."""
    if not (match := _AMOUNT.fullmatch(text.strip())):
        return None
    sign, digits = -1 if match[1] else 1, match[2]
    for thousands, point in ",.", ".,":
        if re.fullmatch(_GROUPED.format(thousands, point), digits):
            return sign * float(re.sub(f"[{thousands}' ]", "", digits).replace(point, "."))
    return None
