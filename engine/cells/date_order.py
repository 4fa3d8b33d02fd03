"""Whether 03/04/2025 has the day or the month first, going by the rest of its column."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from engine.cells import arrow
from engine.cells.arrow import Strings
from engine.cells.dates import needs_order, order_votes, parse_dates
from engine.cells.options import DATE_ORDERS
from engine.core.arrays import Floats
from engine.core.features import DAY
from engine.core.wording import quoted

_ENOUGH_ORDER_VOTES = 20


def decide_order(
    name: str, pieces: Iterable[Strings], in_file: str | None, earlier: str | None
) -> tuple[str, str]:
    """The order, and a note unless the cells settle it. Only as many pieces as needed are read."""
    day_first = month_first = 0
    seen = arrow.strings([])  # Some of the distinct cells, from all over those passed.
    for piece in pieces:
        votes = order_votes(piece)
        day_first, month_first = day_first + votes[0], month_first + votes[1]
        if len(seen) < 10_000:
            some = arrow.where(piece, needs_order(piece)).unique()
            step = arrow.from_numpy(np.arange(0, len(some), len(some) // 500 + 1))
            seen = pa.concat_arrays([seen, some.take(step)])
        if max(day_first, month_first) >= _ENOUGH_ORDER_VOTES:
            break
    read = {order: _read_in_order(seen, order) for order in DATE_ORDERS}
    spans = {order: _span(values) for order, values in read.items()}
    if day_first != month_first:
        order, reason = "dmy" if day_first > month_first else "mdy", ""
    elif np.array_equal(read["dmy"], read["mdy"], equal_nan=True):
        order, reason = "dmy", ""
    else:
        order, reason = _guess_order(seen, spans, in_file, earlier)
    doubt = "day first or month first"
    # 25/03/22 is also a date with the year first.
    if 4 * spans["ymd"] < min(spans["dmy"], spans["mdy"]) or (
        earlier == "ymd" and spans["ymd"] < np.inf
    ):
        order, reason, doubt = "ymd", "which fits its dates best", "year first or year last"
    if reason:
        return order, (
            f"The dates in {quoted(name)}, such as {quoted(seen[0].as_py())}, could be "
            f"{doubt}. They were read {DATE_ORDERS[order]}, {reason}. If that is wrong, set "
            "the date order in the import options."
        )
    return order, ""


def _guess_order(
    seen: Strings, spans: dict[str, float], in_file: str | None, earlier: str | None
) -> tuple[str, str]:
    if in_file:
        return in_file, "like the file's other dates"
    if earlier in ("dmy", "mdy"):
        return earlier, "as in the earlier file"
    for order, other in ("dmy", "mdy"), ("mdy", "dmy"):
        # The first of each month would otherwise become twelve days of January.
        if len(seen.unique()) > 2 and _on_the_first(seen, order):
            return order, "which puts each on the first of a month"
        if 4 * spans[order] < spans[other] and not _on_the_first(seen, other):
            return order, "which keeps them closest together"
    return "dmy", "which is a guess"


def _read_in_order(text: Strings, order: str) -> Floats:
    parsed = parse_dates(text, lambda: order)
    return np.where(parsed.contrary, np.nan, parsed.values)


def _span(seconds: Floats) -> float:
    """Infinite if more than a few of the dates are impossible."""
    valid = seconds[~np.isnan(seconds)]
    return float(np.ptp(valid)) + DAY if valid.size > 0.9 * seconds.size else np.inf


def _on_the_first(text: Strings, order: str) -> bool:
    return bool(
        arrow.matches(text, "^0?1[-/.]" if order == "dmy" else "^[0-9]+[-/.]0?1[-/.]").all()
    )
