"""What a column's numbers end in: a unit, letters for thousands, or status letters."""

import re
from collections import Counter

from engine.cells import arrow
from engine.cells.arrow import Strings
from engine.cells.clocks import is_clock

# These stand in the place of a column's unit.
CLOCK = "(hours)"  # Times such as 14:30.
SCALED = "(thousands)"  # 523K and 1.7m.
FOOTNOTED = "(footnotes)"  # 7.1e and 0.5 U.

LEDGER_SIDES = frozenset({"CR", "Cr", "DR", "Dr"})  # A credit counts as negative.
CURRENCY = (
    r"(?:(?:US|CA|AU|NZ|HK|MX|[ACRS])?[$€£¥₹₩₽₺₪₫₴₦₱฿]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|SEK"
    r"|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|AED|[kK]r\.?|Fr\.|Rs\.?|zł|Kč|Ft|円|元)"
)
# Those of statistical offices: provisional, estimated, revised and so on.
STATUS_LETTERS = "[bcdefnprsuz]{1,3}|[EPR]"
SCALES = {
    "[kK]|(?i:thousand|tsd)|千|천": 1e3,
    "万|萬|만": 1e4,
    "M|MM|(?i:mn|mio|mln|million)": 1e6,
    "亿|億|억": 1e8,
    "(?i:bn|mrd|billion)": 1e9,
    "(?i:tn|trillion)": 1e12,
}
# Without a currency or the other letters, 5m is a length and 12B a seat.
DOUBTFUL_SCALES = {"m": 1e6, "[bB]": 1e9, "T": 1e12}

_FAMILIES: tuple[dict[str, float], ...] = (
    {"mg": 1e-3, "g": 1, "kg": 1e3},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3},
    {"ms": 1e-3, "s": 1, "min": 60, "h": 3600},
    {"ml": 1e-3, "mL": 1e-3, "cl": 1e-2, "l": 1, "L": 1},
    {"kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12},
    {"Wh": 1, "kWh": 1e3, "MWh": 1e6},
    {"W": 1, "kW": 1e3, "MW": 1e6},
)
_PLAIN = b"0123456789.,-+ "
_FEWEST_FOOTNOTES = 3
_LAST_LETTERS = re.compile(r"[0-9] ?([^\W\d_]+)\W*$")
_FOOTNOTED = re.compile(r"\W{0,2}[0-9]+(?:[.,][0-9]+ ?| )([A-Za-z]{1,2})")  # 12A is a code.
# Any word after a space can be a unit. Without a space, 12A is more likely to be a code.
_UNIT = re.compile(
    r"[-+−]?[0-9][0-9.,' \u00a0]*?(?:[ \u00a0]([^\W\d_][^\s\d.,()+-]{0,11}|°[CF]?)"
    r"|([kmµ]?g|[kcmµn]?m|[mµn]?s|m?[lL]|h|min|lbs?|oz|ft|mi|k?Wh?|[kMGT]B|°[CF]?|pcs))"
)


def is_currency(affix: str) -> bool:
    return bool(re.fullmatch(CURRENCY, affix))


def related_units(unit: str) -> dict[str, float]:
    """The others of its kind, each with its size in this one."""
    family = next((family for family in _FAMILIES if unit in family), {})
    return {other: size / family[unit] for other, size in family.items() if other != unit}


def find_unit(sample: Strings) -> str:
    """The unit that a column's cells end in, if they agree on one, or what stands in its place."""
    if not arrow.all_bytes(sample).translate(None, _PLAIN):
        return ""
    if 2 * is_clock(sample).sum() > len(sample):
        return CLOCK
    cells = [cell for cell in sample.to_pylist() if len(cell) < 40]
    letters = {match[1] for match in map(_LAST_LETTERS.search, cells) if match}
    scales = {word for word in letters if re.fullmatch("|".join(SCALES | DOUBTFUL_SCALES), word)}
    if len(scales) > max(1, len(letters) / 2) and not scales <= {"m", "b", "B", "T"}:
        return SCALED
    units = Counter(match[1] or match[2] for match in map(_UNIT.fullmatch, cells) if match)
    is_status = len(letters) > 1 and all(re.fullmatch(STATUS_LETTERS, word) for word in letters)
    for unit, count in units.most_common(1):
        count += sum(units[other] for other in related_units(unit))
        is_other = is_status or unit in LEDGER_SIDES or is_currency(unit)
        if 2 * count > len(sample) and not is_other:
            return unit
    marks = [match[1] for match in map(_FOOTNOTED.fullmatch, cells) if match]
    if len(marks) < _FEWEST_FOOTNOTES or any(map(related_units, letters)):
        return ""
    return SCALED if letters == scales else FOOTNOTED
