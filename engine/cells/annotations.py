"""What is written beside a number without making it a word: <0.20, 7.1 p, 12.5*, 523K."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from engine.cells import arrow
from engine.cells.arrow import Strings, matches
from engine.core.arrays import Floats

# The status letters of statistical offices: provisional, estimated, revised and so on.
STATUS_LETTERS = "[bcdefnprsuz]{1,3}|[EPR]"

_POWERS = {
    3: "[kK]|(?i:thousand|tsd)|千|천",
    4: "万|萬|만",
    6: "M|MM|(?i:mn|mio|mln|million)",
    8: "亿|億|억",
    9: "(?i:bn|mrd|billion)",
    12: "(?i:tn|trillion)",
}
# Without a currency or the other letters, 5m is a length and 12B a seat.
_DOUBTFUL_POWERS = {6: "m", 9: "[bB]", 12: "T"}
SCALE_LETTERS = "|".join(_POWERS.values())
ANY_SCALE_LETTERS = "|".join([SCALE_LETTERS, *_DOUBTFUL_POWERS.values()])

_BOUND = "^(?:[<>]=?|[≤≥~≈]|ca\\.|approx\\.) *"
_FOOTNOTE = r"(?: *(?:[*†‡]+|\[[a-z0-9]{1,2}\]|\([a-zA-Z]\))|\+)"


class Annotated(NamedTuple):
    text: Strings  # Without the annotations.
    powers: Floats  # Of ten, by which each number is to be multiplied.


def without_annotations(text: Strings, has_unit: bool, is_scaled: bool) -> Annotated:
    """In a column with a unit, other letters are other units, and so are left in place."""
    if not matches(
        text, f"{_BOUND}|[0-9].*[^0-9]$"
    ).any():  # The other patterns are slow to compile.
        return Annotated(text, np.zeros(len(text)))
    text = pc.replace_substring_regex(text, _BOUND, "")
    text = pc.replace_substring_regex(text, f"(.){_FOOTNOTE}$", r"\1")
    powers = np.zeros(len(text))
    if has_unit:
        return Annotated(text, powers)
    is_money = matches(text, r"\p{Sc}") | is_scaled
    for allowed, table in (True, _POWERS), (is_money, _DOUBTFUL_POWERS):
        for power, letters in table.items():
            pattern = rf"([0-9]) ?(?:{letters})\.?( ?\p{{Sc}}| [A-Z]{{3}}|\))?$"
            if (found := matches(text, pattern) & allowed).any():
                bare = pc.replace_substring_regex(text, pattern, r"\1\2")
                text, powers[found] = pc.if_else(arrow.from_numpy(found), bare, text), power
    text = pc.replace_substring_regex(text, f"([0-9%]) +(?:{STATUS_LETTERS})$", r"\1")
    return Annotated(text, powers)
