"""The space in which a method measures distances."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.encoder import Encoder
from engine.core.features import Features
from engine.core.parameters import Choice
from engine.core.parts import part
from engine.core.thresholds import robust_fence

SCALING = Choice(
    name="scaling",
    label="Columns",
    help="Scaling gives each column an equal say. Taken as they are, the column with the largest "
    "numbers decides.",
    default="scaled",
    labels={"scaled": "Scaled", "none": "As they are"},
)


@part("space")
@dataclass(frozen=True, eq=False)
class Space:
    encoder: Encoder
    scaling: str

    def points(self, rows: Features) -> Floats:
        return self.encoder.centred(rows, self.scaling == "scaled")

    @property
    def unit(self) -> float:
        """The spread of the widest column."""
        widest = 1 if self.scaling == "scaled" else self.encoder.spreads.max()
        return float(np.clip(widest, 1e-100, 1e100))


def distance_fence(distances: Floats, space: Space) -> float:
    """The usual fence, moved out to what counts as far: 1.5 spreads, or 8 usual distances.

    In few columns, or among copies, most distances are tiny and the fence alone flags too much.
    """
    usual = float(np.quantile(distances, 0.9, method="lower"))
    return max(robust_fence(distances), min(1.5 * space.unit, 8 * usual or np.inf))
