"""What is written beside a number without making it a word: <0.20, 7.1 p, 12.5*, 523K."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from engine.cells import arrow
from engine.cells.arrow import Strings, matches
from engine.cells.units import (
    DOUBTFUL_SCALES,
    FOOTNOTED,
    SCALED,
    SCALES,
    STATUS_LETTERS,
    related_units,
)
from engine.core.arrays import Flags, Floats

_BOUND = r"^(?:[<>]=?|[≤≥~≈]|ca\.|approx\.) *"
_FOOTNOTE = r"(?: *(?:[*†‡#]+|\[[a-z0-9]{1,2}\]|\([a-zA-Z]\))|\+)"


class Annotated(NamedTuple):
    text: Strings  # Without the annotations.
    factors: Floats  # By which each number is to be multiplied.


def without_annotations(text: Strings, unit: str = "") -> Annotated:
    """`unit` is the column's, as `find_unit` gives it."""
    factors = np.ones(len(text))
    if not matches(text, f"{_BOUND}|[0-9].*[^0-9]$").any():  # The rest is slow to compile.
        return Annotated(text, factors)
    text = pc.replace_substring_regex(text, _BOUND, "")
    text = pc.replace_substring_regex(text, f"(.){_FOOTNOTE}$", r"\1")
    if unit not in ("", SCALED, FOOTNOTED):
        return Annotated(_unscaled(text, related_units(unit), factors), factors)
    text = _unscaled(text, SCALES, factors)
    text = _unscaled(text, DOUBTFUL_SCALES, factors, matches(text, r"\p{Sc}") | (unit == SCALED))
    letters = " ?[A-Za-z]{1,2}|" * (unit == FOOTNOTED) + f" +(?:{STATUS_LETTERS})"
    return Annotated(pc.replace_substring_regex(text, f"([0-9%])(?:{letters})$", r"\1"), factors)


def _unscaled(
    text: Strings, scales: dict[str, float], factors: Floats, allowed: Flags | bool = True
) -> Strings:
    """Takes the letters off, and puts what they stand for in `factors`."""
    for letters, factor in scales.items():
        pattern = rf"([0-9]) ?(?:{letters})\.?( ?\p{{Sc}}| [A-Z]{{3}}|\))?$"
        if (found := matches(text, pattern) & allowed).any():
            bare = pc.replace_substring_regex(text, pattern, r"\1\2")
            text, factors[found] = pc.if_else(arrow.from_numpy(found), bare, text), factor
    return text
