"""Arithmetic that nearly every row obeys, such as total = net + tax or cost = price * units."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.baseline.column import LARGEST
from engine.baseline.findings import Check, Findings
from engine.baseline.numbers import NumberNorms
from engine.baseline.regression import correlations, select_terms, trimmed_fit
from engine.progress import Progress

_MOST_TERMS = 60
_MOST_ROWS = 1_500
_MOST_FAILURES = 25  # Candidates that turn out to be merely correlated, before the search ends.
_MOST_IDENTITIES = 100
_MOST_BROKEN_SHARE = 0.12
_FEWEST_ROWS = 8


@dataclass(frozen=True, eq=False)
class Identity:
    """target = constant + sum(weight * term), between the logarithms if it is a product."""

    target: int
    terms: Integers
    weights: Floats
    constant: float
    is_product: bool
    roundings: Floats  # Of the target, then the terms: how far off each cell may rightly be.
    tolerance: float

    def expected(self, values: Floats) -> Floats:
        """The target that each row's terms imply, in the file's units."""
        total = self._total(_readings(values[:, self.terms], self.is_product))
        return np.exp(np.minimum(total, 700)) if self.is_product else total

    def misses(self, values: Floats) -> tuple[Floats, Floats]:
        """Each row's miss, NaN if a cell is blank, and how much of it rounding explains."""
        cells = values[:, [self.target, *self.terms]]
        readings = _readings(cells, self.is_product)
        errors = _errors(cells, self.roundings, self.is_product)
        slack = errors[:, 0].copy()
        for weight, error in zip(self.weights, errors.T[1:], strict=True):
            slack += abs(weight) * error
        return np.abs(readings[:, 0] - self._total(readings[:, 1:])), slack

    def check(self, values: Floats, number: int) -> Findings:
        misses, slack = self.misses(values)
        allowed = slack + self.tolerance
        rows = np.flatnonzero(misses > allowed)
        strengths = 1.5 + (np.log10(misses[rows]) - np.log10(allowed[rows])).clip(max=10) / 10
        return Findings.of(Check.IDENTITY, rows, self.target, strengths, number)

    def _total(self, readings: Floats) -> Floats:
        total = np.full(len(readings), self.constant)
        for weight, column in zip(self.weights, readings.T, strict=True):
            total += weight * column
        return total


def find_identities(
    sample: Floats, columns: Integers, numbers: NumberNorms, progress: Progress
) -> tuple[Identity, ...]:
    """Sums, then products, among `columns`. No identity's target appears in a later one."""
    sample = sample[:: -(-len(sample) // _MOST_ROWS)]
    low, high = numbers.far_limits
    wild = ((sample < low) | (sample > high)) & (sample != numbers.spikes)
    sample = np.where(wild, np.nan, sample)
    rounding = numbers.each.rounding
    roundings = np.where(rounding < 1, rounding / 2, 0)  # Whole numbers are mostly exact counts.
    found: list[Identity] = []
    for is_product in False, True:
        columns = np.setdiff1d(columns, [identity.target for identity in found])
        if is_product:
            columns = columns[(sample[:, columns] > 0).mean(0) > 0.5]
        if len(columns) > 1 and len(sample) >= _FEWEST_ROWS:
            part = progress.part(is_product / 2, (is_product + 1) / 2)
            found += _search(sample, columns, roundings, is_product, part)
    return tuple(found)


def _search(
    sample: Floats, columns: Integers, roundings: Floats, is_product: bool, progress: Progress
) -> list[Identity]:
    readings = _readings(sample[:, columns], is_product)
    blank = np.isnan(readings)
    # Rows with a gap would blur an exact pattern, so they are left out if enough others remain.
    whole = ~blank[:, blank.mean(0) < 0.3].any(1)
    if whole.sum() >= max(len(whole) / 5, _FEWEST_ROWS):
        readings, blank = readings[whole], blank[whole]
    readings[blank] = 0
    means = readings.sum(0) / np.maximum((~blank).sum(0), 1)
    centred = np.where(blank, 0, readings - means)
    products = correlations(centred / np.maximum(np.abs(centred).max(0), 1 / LARGEST))
    progress(0.3)

    most = min(_MOST_TERMS, len(readings) // 3, len(columns) - 1)
    gain = min(0.3, 3 * np.log(len(columns) + 3) / len(readings))
    allowed = np.ones(len(columns), bool)
    found: list[Identity] = []
    failures = 0
    candidates = _candidates(products, len(readings))
    # A total is larger than its parts, and is the column that people expect to be named.
    sizes = centred.std(0) + (1e-3 * means if is_product else np.abs(means))
    for target in candidates[np.argsort(-sizes[candidates], kind="stable")]:
        progress(0.3 + 0.7 * failures / _MOST_FAILURES)
        chosen = select_terms(products, target, allowed, most, gain)
        if _unexplained(products, target, chosen) > 0.35:
            continue
        identity = _confirm(sample, columns[target], columns[chosen], roundings, is_product)
        if identity:
            found.append(identity)
            allowed[target] = False
        failures += identity is None
        if failures == _MOST_FAILURES or len(found) == _MOST_IDENTITIES:
            break
    return found


def _candidates(products: Floats, row_count: int) -> Integers:
    """The columns with the most in common with others."""
    squares = products**2
    np.fill_diagonal(squares, 0)
    chance = min(2 * np.log(len(squares)) / row_count, 0.2)
    shared = (squares * (squares > chance)).sum(1)
    best = np.argsort(-shared, kind="stable")[: 2 * _MOST_IDENTITIES]
    return best[shared[best] > 0.15]


def _unexplained(products: Floats, target: int, terms: list[int]) -> float:
    link = products[target, terms]
    return float(1 - link @ np.linalg.solve(products[np.ix_(terms, terms)], link))


def _confirm(
    sample: Floats, target: int, terms: Integers, roundings: Floats, is_product: bool
) -> Identity | None:
    """The identity between these columns, without the terms that it does not need, if it holds."""
    cells = sample[:, [target, *terms]]
    readings = _readings(cells, is_product)
    usable: Flags = ~np.isnan(readings).any(1) & (readings != 0).any(1)
    if usable.sum() < max(_FEWEST_ROWS, 2 * len(terms) + 4):
        return None
    sample, cells, readings = sample[usable], cells[usable], readings[usable]
    middle = np.median(readings, axis=0)
    centred = readings - middle
    offsets = np.abs(centred[:, 0])
    if np.count_nonzero(offsets) < max(0.3 * len(offsets), 5):
        return None
    spread = np.median(offsets[offsets > 0])
    error = _errors(cells, roundings[[target, *terms]], is_product).sum(1)
    design = np.column_stack([centred[:, 1:], np.ones(len(centred))])
    weights = trimmed_fit(design, centred[:, 0], 12, error)
    noise = np.quantile(np.abs(centred[:, 0] - design @ weights), 0.8)
    if noise > 0.01 * spread:
        return None

    effects = np.abs(weights[:-1] * centred[:, 1:]).max(0)
    needed = effects > 4 * noise + 1e-9 * spread
    if not needed.all():
        return (
            _confirm(sample, target, terms[needed], roundings, is_product) if needed.any() else None
        )
    # Weights such as 1 or 0.21 are meant exactly, and must still hold for much larger amounts.
    for decimals in 0, 2, 4, 15:
        tidy = weights[:-1].round(decimals)
        misses = readings[:, 0] - readings[:, 1:] @ tidy
        constant = float(np.median(misses))
        if np.quantile(np.abs(misses - constant), 0.8) <= 2 * noise + 1e-12 * spread:
            break
    if abs(constant) <= 2 * noise + 1e-9 * spread:
        constant = 0.0
    order = np.lexsort([terms, tidy < 0])
    terms, tidy = terms[order], tidy[order]
    own = roundings[[target, *terms]]
    misses, slack = Identity(target, terms, tidy, constant, is_product, own, 0).misses(sample)
    tolerance = 6 * np.quantile(np.maximum(misses - slack, 0), 0.8) + 1e-9 * spread
    broken = np.count_nonzero(misses > slack + tolerance)
    if tolerance > 0.01 * spread or broken > max(_MOST_BROKEN_SHARE * len(sample), 1):
        return None
    # Misses that trail off from the tolerance are noise around a close fit, not broken arithmetic.
    if np.count_nonzero((misses > slack + tolerance / 2) & (misses < slack + 3 * tolerance)) > max(
        0.01 * len(sample), 1
    ):
        return None
    return Identity(int(target), terms, tidy, constant, is_product, own, float(tolerance))


def _readings(cells: Floats, is_product: bool) -> Floats:
    if is_product:
        return np.log(np.where(cells > 0, np.minimum(cells, LARGEST), np.nan))
    return np.clip(cells, -LARGEST, LARGEST)


def _errors(cells: Floats, roundings: Floats, is_product: bool) -> Floats:
    sizes = np.clip(np.abs(cells), 1 / LARGEST, LARGEST)
    return 1.01 * roundings / sizes + 1e-12 if is_product else 1.01 * roundings + 1e-12 * sizes
