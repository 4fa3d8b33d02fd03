"""A number that is ordinary for its column, but not for its own supplier or store."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.cells.headers import money_rank
from engine.core.arrays import Flags, Floats, Integers
from engine.core.averaging import FEWEST_AVERAGED
from engine.core.features import Role
from engine.core.hashing import Hashes
from engine.core.parts import part
from engine.core.progress import stop_if_cancelled
from engine.core.scales import coarse
from engine.core.wording import counted, show_number
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits
from engine.findings.phrases import Phrases
from engine.norms.group_advice import centred_ranks, explained_share
from engine.norms.norms import Norms

_HIGH, _LOW = range(2)
_MOST_NUMBERS, _MOST_KEYS, _MOST_KEYS_EACH = 20, 20, 3
_MOST_NUMBERED_LEVELS = 40  # Whole numbers with so few values, such as months, can be keys too.
_LEAST_EXPLAINED, _ALIKE = 0.08, 0.002
_FEWEST_ROWS, _MANY_ROWS = 8, 15
_ROWS_FOR_EACH_ERROR, _MOST_ERRORS = 20, 3
# How many times its group's largest a value must be: among few rows, and among many.
_TIMES_AMONG_FEW, _LEAST_TIMES, _MOST_TIMES = 10, 3, 4.2
_LEAST_TIMES_BELOW, _LEAST_TIMES_BELOW_FOR_MONEY = 2.5, 6
_SPANS_ABOVE, _SPANS_BELOW = 2, 4  # Of the group's own range, without a tenth at each end.
_COMPARABLE = 2
_LOW_BITS = np.uint64(32)


@part("peers.ranges")
@dataclass(frozen=True, eq=False)
class Ranges:
    """The sizes that one number has in each level of a key, to two digits."""

    key: int
    column: int
    is_money: bool
    middle: float
    levels: Hashes  # Ascending. For each of them:
    counts: Integers
    lows: Floats
    highs: Floats  # Without the few that lie far above the rest.
    seconds: Floats  # The second largest of all, which shows that a large value has company.
    rises: Floats  # The logarithms of how many times higher or lower a value must be.
    falls: Floats


@dataclass(frozen=True, eq=False)
class Peers(Check):
    key = "peers"
    picture = "group"
    label = "Odd for its group"
    help = "A number is several times what its own supplier, store or product otherwise has."
    titles = "{} far above its own group", "{} far below its own group"
    is_about_size = True

    ranges: tuple[Ranges, ...]  # For each number, from the key that tells most about it.

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self | None:
        ranges = tuple(_learn(cells, norms, *pair) for pair in _telling_keys(cells, norms))
        ranges = tuple(each for each in ranges if len(each.levels))
        return cls(ranges) if ranges else None

    def find(self, cells: Cells, norms: Norms) -> Hits:
        hits, vouched = [], dict[int, Flags]()
        for number, each in enumerate(self.ranges):
            slots = cells.slots(each.key, each.levels)
            sizes = _sizes(cells, norms, each.column, each.is_money)
            is_known, slots = slots >= 0, slots.clip(0)
            has_company = vouched.setdefault(each.column, np.zeros(len(cells), bool))
            # Nobody looks into a small payment, however small its supplier's others are.
            is_high = (
                (sizes > each.highs[slots]) & ~has_company & (sizes > each.middle * each.is_money)
            )
            rows = np.flatnonzero(is_known & (is_high | (sizes < each.lows[slots])))
            own, is_low = slots[rows], ~is_high[rows]
            with np.errstate(over="ignore"):
                above = np.log(sizes[rows] / each.highs[own]) / each.rises[own]
                below = np.log(each.lows[own] / sizes[rows]) / each.falls[own]
            strengths = np.where(is_low, below, above).clip(max=np.finfo(np.float32).max)
            hits.append(
                Hits.of(rows, each.column, strengths * (strengths > 1), cause=is_low, detail=number)
            )
            has_company |= is_known & (sizes <= _COMPARABLE * each.seconds[slots])
        return Hits.join(hits)

    def peer_column(self, hit: Hit) -> int:
        return self.ranges[hit.detail].key

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        each = self.ranges[hit.detail]
        slot, size = say.slots(each.key, each.levels)[hit.row], abs(say.value(hit.row, hit.column))
        cell, key, words = (
            say.cell(hit.row, hit.column),
            say.cell(hit.row, each.key),
            say.words(hit.column),
        )
        rows = counted(int(each.counts[slot]), "row")
        if hit.cause == _LOW:
            usual = words.span(each.lows[slot], each.highs[slot])
            return Clause(f"{cell} is far below the {usual} of {key} in {rows}")
        factor, most = (
            show_number(float(coarse(size / each.highs[slot])), 2),
            words.about(each.highs[slot]),
        )
        return Clause(
            f"{cell} is {factor} times the most that {key} otherwise has (about {most}, in {rows})"
        )


def _telling_keys(cells: Cells, norms: Norms) -> list[tuple[int, int]]:
    """For each number, the keys that explain most of its spread."""
    keys = cells.repeating_columns(Role.GROUP, Role.CATEGORY, Role.ID, Role.TEXT)
    if not keys:
        return []
    is_whole = norms.numbers.each.rounding == 1
    coded = [k for k in cells.repeating_columns(Role.NUMBER) if is_whole[k]]
    coded = [k for k in coded if len(cells.sampled_levels(k).hashes) <= _MOST_NUMBERED_LEVELS]
    circular = {circle.column for circle in norms.circles}
    numbers = [
        k
        for k in cells.columns_of(Role.NUMBER)
        if k not in circular and not cells.fields[k].is_clock
    ]
    numbers = [
        k
        for k in numbers
        if all(k != each.target for each in norms.equations if not each.is_product)
    ]
    numbers.sort(key=lambda k: -money_rank(cells.fields[k].name))
    pairs = []
    for column in numbers[:_MOST_NUMBERS]:
        stop_if_cancelled()
        ranks = centred_ranks(cells.values[cells.sample(), column])
        shares = {
            key: explained_share(ranks, cells.sampled_levels(key).codes + 1)
            for key in [*keys, *coded][:_MOST_KEYS]
            if key != column
        }
        best: list[int] = []
        for key in sorted(shares, key=lambda key: -round(shares[key], 6)):
            is_new = all(
                abs(shares[key] - shares[other]) > _ALIKE for other in best
            )  # Not its name.
            best += [key] * (shares[key] >= _LEAST_EXPLAINED and is_new)
        best = best[:_MOST_KEYS_EACH]
        best += [key for key in cells.columns_of(Role.GROUP) if key not in best]
        pairs += [(key, column) for key in best]
    return pairs


def _sizes(cells: Cells, norms: Norms, column: int, is_money: bool) -> Floats:
    """NaN for what has no size to compare. A refund is as large as the payment that it undoes."""
    values = cells.read_by(norms).measured(among_peers=False)[:, column]
    sizes = np.abs(values) if is_money else values
    is_size = (sizes > 0) & (sizes < np.finfo(np.float32).max)
    for code in norms.numbers.placeholders[:, column]:
        is_size &= np.isnan(code) or values != code
    return np.where(is_size, sizes, np.nan)


def _learn(cells: Cells, norms: Norms, key: int, column: int) -> Ranges:
    stop_if_cancelled()
    field, levels = cells.fields[column], cells.levels(key)
    is_money = bool(field.currency or money_rank(field.name))
    sizes = _sizes(cells, norms, column, is_money).astype(np.float32)
    rows = np.flatnonzero((sizes > 0) & (levels.codes >= 0))
    # Positive floats sort as their bits do, so one sort orders the sizes within each level.
    packed = levels.codes[rows].astype(np.uint64) << _LOW_BITS | sizes[rows].view(np.uint32)
    packed.sort()
    ordered = np.append(packed.astype(np.uint32).view(np.float32), 1)
    counts = np.bincount(levels.codes[rows], minlength=len(levels.hashes))
    kept = np.flatnonzero(counts >= FEWEST_AVERAGED)
    kept = kept[np.argsort(levels.hashes[kept])]
    ends, counts = np.cumsum(counts)[kept], counts[kept]
    starts = ends - counts

    def logs(places: Integers) -> Floats:
        return np.log(ordered[places], dtype=np.float64)

    inner_low, inner_high = logs(starts + counts // 10), logs(ends - 1 - counts // 10)
    span = inner_high - inner_low
    rises = np.clip(_SPANS_ABOVE * span, math.log(_LEAST_TIMES), math.log(_MOST_TIMES))
    rises = np.where(counts < _MANY_ROWS, math.log(_TIMES_AMONG_FEW), rises)
    falls = np.maximum(_SPANS_BELOW * span, math.log(_LEAST_TIMES_BELOW))
    high, low = logs(ends - 1), logs(starts)
    for count in range(1, _MOST_ERRORS + 1):  # Errors must not hide one another.
        is_few = count <= 1 + counts // _ROWS_FOR_EACH_ERROR
        below, above = logs(ends - 1 - count), logs(starts + count)
        high = np.where(is_few & (logs(ends - count) - below > rises), below, high)
        low = np.where(is_few & (above - logs(starts + count - 1) > falls), above, low)
    rises[counts < _FEWEST_ROWS] = falls[counts < _MANY_ROWS] = np.inf
    if is_money:  # A part payment is no error, but a price of a tenth is.
        falls = np.maximum(falls, math.log(_LEAST_TIMES_BELOW_FOR_MONEY))
    width = np.exp(high) - np.exp(low)
    lows, highs, seconds = (coarse(np.exp(each), 2 * width) for each in (low, high, logs(ends - 2)))
    middle = float(coarse(norms.numbers.restore(np.zeros(1), np.array([column]))[0]))
    return Ranges(
        key,
        column,
        is_money,
        middle,
        levels.hashes[kept],
        counts,
        lows,
        highs,
        seconds,
        coarse(rises),
        coarse(falls),
    )


CHECK = Peers
