"""Four views of how unusual a row is as a whole, and their weighted vote."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.encoder import Encoder
from engine.core.features import Features
from engine.core.progress import Progress
from engine.detectors.auto.grid import Singles, on_grid
from engine.detectors.auto.members import MOST_SPREADS, Ellipsoid, Neighbours, Tails
from engine.forest import Forest, grow_forest
from engine.norms.fences import smallest_group

_WEIGHTS = (1, 4, 1, 1)
_FEW_DRAWS = 10
_CORE_SHARE = 2 / 3
_HIGH_VOTE = 1.8
_ALL_EXAMINED = 5_000  # In a table up to this size, every row gets the closer look.


@dataclass(frozen=True, eq=False)
class Ensemble:
    encoder: Encoder
    partners: Integers  # For each column, the one that best predicts it when it is blank,
    slopes: Floats  # and how.
    forest: Forest
    neighbours: Neighbours
    ellipsoid: Ellipsoid
    tails: Tails
    centres: Floats  # Of each member's logarithm.
    spreads: Floats
    high_vote: float = 0.0  # Only rows above it are worth a closer look.
    cluster_vote: float = np.inf  # Above it lies a small set of rows, well clear of the rest.

    @classmethod
    def fit(cls, sample: Features, row_count: int, seed: int, progress: Progress) -> "Ensemble":
        rng = np.random.default_rng(seed)
        encoder = Encoder.fit(sample)
        progress(0.2)
        matrix = _standardised(encoder, encoder.filled(sample))
        partners, slopes = _partners(matrix, np.isnan(sample.values).T)
        filled = _filled(sample, encoder, partners, slopes)
        matrix = _standardised(encoder, filled)
        # Fewer trees and subsamples add a little noise, and save a large table much time.
        is_large = row_count > 100_000 or len(sample.fields) > 200
        forest = grow_forest(
            filled, 50 if is_large else 100, seed=seed, progress=progress.part(0.3, 0.5)
        )

        # The distances are measured from the most ordinary rows, so outliers cannot vouch for
        # each other.
        first_look = Neighbours.fit(matrix, _FEW_DRAWS, rng).distances(matrix)
        core = matrix[:, first_look <= np.quantile(first_look, _CORE_SHARE, method="higher")]
        progress(0.6)
        ellipsoid = Ellipsoid.fit(core, rng)
        draws = _FEW_DRAWS if is_large else 3 * _FEW_DRAWS
        neighbours = Neighbours.fit(core[:, np.argsort(ellipsoid.axes[-1] @ core)], draws, rng)
        progress(0.8)
        fitted = cls(
            encoder,
            partners,
            slopes,
            forest,
            neighbours,
            ellipsoid,
            Tails.fit(matrix),
            np.zeros(4),
            np.ones(4),
        )
        logs = fitted.votes(sample)
        low, centres, high = np.quantile(logs, [0.16, 0.5, 0.84], axis=1)
        spreads = np.max([high - centres, (high - low) / 2, np.full(4, 0.01)], axis=0)
        vote = np.sort(combine((logs - centres[:, None]) / spreads[:, None]))
        high_vote = min(_HIGH_VOTE, float(np.quantile(vote, 0.96)))
        return replace(
            fitted,
            centres=centres,
            spreads=spreads,
            high_vote=high_vote if row_count > _ALL_EXAMINED else -np.inf,
            cluster_vote=_cluster_vote(vote),
        )

    def votes(self, rows: Features) -> Floats:
        """(members, rows) in spreads above the fitted rows' median."""
        filled = _filled(rows, self.encoder, self.partners, self.slopes)
        matrix = _standardised(self.encoder, filled)
        raw = [
            self.forest.score(filled, threads=1),
            self.neighbours.distances(matrix) + 0.05,
            self.ellipsoid.distances(matrix) + 0.05,
            self.tails.totals(matrix) + 0.05,
        ]
        return (np.log(raw) - self.centres[:, None]) / self.spreads[:, None]


def combine(votes: Floats) -> Floats:
    weighted = [weight * vote for weight, vote in zip(_WEIGHTS, votes, strict=True)]
    return np.asarray(sum(weighted)) / sum(_WEIGHTS)


def _cluster_vote(ascending: Floats) -> float:
    """Where the votes thin out and then bunch up again, if the bunch is too small to be a group.

    In a smooth tail there are always more rows just below a level than there are above it.
    """
    levels = np.arange(2.5, 8, 0.1)
    above = len(ascending) - np.searchsorted(ascending, levels)
    just_below = np.searchsorted(ascending, levels) - np.searchsorted(ascending, levels - 0.5)
    bumps = np.flatnonzero(above >= 2 * just_below + 5)
    if not len(bumps) or above[bumps[0]] + just_below[bumps[0]] >= smallest_group(len(ascending)):
        return np.inf
    return float(levels[bumps[0]])


def _standardised(encoder: Encoder, filled: Floats) -> Singles:
    """(columns, rows)"""
    with np.errstate(over="ignore"):
        matrix = (filled.T - encoder.medians[:, None]) / encoder.spreads[:, None]
    return on_grid(matrix, MOST_SPREADS)


def _filled(rows: Features, encoder: Encoder, partners: Integers, slopes: Floats) -> Floats:
    """Blanks follow the column that moves with theirs: at the median they would look odd."""
    filled = encoder.filled(rows)
    for column in np.flatnonzero(slopes) if filled is not rows.values else ():
        blank, partner = np.isnan(rows.values[:, column]), partners[column]
        with np.errstate(over="ignore"):
            offsets = (filled[blank, partner] - encoder.medians[partner]) / encoder.spreads[partner]
        offsets *= ~np.isnan(rows.values[blank, partner])
        shift = slopes[column] * np.clip(offsets, -MOST_SPREADS, MOST_SPREADS)
        filled[blank, column] += shift * min(encoder.spreads[column], 1e300)
    return filled


def _partners(matrix: Singles, blank: np.ndarray) -> tuple[Integers, Floats]:
    partners, slopes = np.zeros(len(matrix), np.intp), np.zeros(len(matrix))
    gappy = np.flatnonzero(blank.any(1) & ((~blank).sum(1) >= 20))
    if len(gappy):
        products = matrix[gappy] @ matrix.T
        squares = (~blank[gappy]).astype(np.float32) @ np.square(matrix).T + 1
        explained = products**2 / squares / (np.square(matrix[gappy]).sum(1, keepdims=True) + 1)
        places = np.arange(len(gappy))
        explained[places, gappy] = 0
        best = partners[gappy] = explained.argmax(1)
        slopes[gappy] = (products / squares)[places, best] * (explained[places, best] > 0.3)
    return partners, slopes
