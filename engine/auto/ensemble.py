"""Three views of how unusual a row is as a whole, and their weighted vote."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.auto.members import Ellipsoid, Neighbours
from engine.auto.tiles import Singles
from engine.data.encoder import Encoder
from engine.data.features import Features
from engine.forest import Forest, grow_forest
from engine.progress import SILENT, Progress

MEMBER_NAMES = ("Isolation Forest", "Nearest rows", "Overall shape")
_WEIGHTS = (0.25, 0.5, 0.25)
_TREES = 64
_MOST_SPREADS = 3  # No one cell decides a distance: the checks see to extreme cells.
_CORE_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class Ensemble:
    encoder: Encoder
    partners: Integers  # For each column, the one that best predicts it when it is blank,
    slopes: Floats  # and how.
    forest: Forest
    neighbours: Neighbours
    ellipsoid: Ellipsoid
    centres: Floats  # Of each member's logarithm.
    spreads: Floats

    @classmethod
    def fit(cls, sample: Features, seed: int, progress: Progress) -> "Ensemble":
        rng = np.random.default_rng(seed)
        encoder = Encoder.fit(sample)
        progress(0.2)
        matrix = _standardised(encoder, encoder.filled(sample))
        partners, slopes = _partners(matrix, np.isnan(sample.values).T)
        filled = _filled(sample, encoder, partners, slopes)
        matrix = _standardised(encoder, filled)
        forest = grow_forest(filled, _TREES, seed=seed, progress=progress.part(0.3, 0.5))

        # The distances are measured from the most ordinary rows, so outliers cannot vouch for
        # each other.
        first_look = Neighbours.fit(matrix, rng).distances(matrix)
        core = matrix[:, first_look <= np.quantile(first_look, _CORE_SHARE, method="higher")]
        progress(0.6)
        neighbours, ellipsoid = Neighbours.fit(core, rng), Ellipsoid.fit(core, rng)
        progress(0.8)
        fitted = cls(
            encoder, partners, slopes, forest, neighbours, ellipsoid, np.zeros(3), np.ones(3)
        )
        low, centres, high = np.quantile(fitted.votes(sample), [0.16, 0.5, 0.84], axis=1)
        spreads = np.max([high - centres, (high - low) / 2, np.full(3, 0.01)], axis=0)
        return replace(fitted, centres=centres, spreads=spreads)

    def votes(self, rows: Features) -> Floats:
        """(members, rows) in spreads above the fitted rows' median."""
        filled = _filled(rows, self.encoder, self.partners, self.slopes)
        matrix = _standardised(self.encoder, filled)
        raw = [
            self.forest.score(filled, progress=SILENT, threads=1),
            self.neighbours.distances(matrix) + 0.05,
            self.ellipsoid.distances(matrix) + 0.05,
        ]
        return (np.log(raw) - self.centres[:, None]) / self.spreads[:, None]


def combine(votes: Floats) -> Floats:
    return _WEIGHTS[0] * votes[0] + _WEIGHTS[1] * votes[1] + _WEIGHTS[2] * votes[2]


def _standardised(encoder: Encoder, filled: Floats) -> Singles:
    """(columns, rows)"""
    with np.errstate(over="ignore"):
        matrix = (filled.T - encoder.medians[:, None]) / encoder.spreads[:, None]
    return np.clip(matrix, -_MOST_SPREADS, _MOST_SPREADS, out=matrix).astype(np.float32, order="C")


def _filled(rows: Features, encoder: Encoder, partners: Integers, slopes: Floats) -> Floats:
    """Blanks follow the column that moves with theirs: at the median they would look odd."""
    filled = encoder.filled(rows)
    for column in np.flatnonzero(slopes) if filled is not rows.values else ():
        blank, partner = np.isnan(rows.values[:, column]), partners[column]
        with np.errstate(over="ignore"):
            offsets = (filled[blank, partner] - encoder.medians[partner]) / encoder.spreads[partner]
        offsets *= ~np.isnan(rows.values[blank, partner])
        shift = slopes[column] * np.clip(offsets, -_MOST_SPREADS, _MOST_SPREADS)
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
