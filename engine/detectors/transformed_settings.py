"""The settings of the Transformed Isolation Forest."""

from dataclasses import replace

from engine.core.parameters import Choice, ColumnName, Number
from engine.detectors.scaling import SCALING
from engine.forest.settings import HEIGHT_LIMIT, SUBSAMPLE_SIZE, TREES

_A_DISTANCE = {"transform": ("centre", "neighbours")}

PARAMETERS = (
    Choice(
        name="transform",
        label="Measure",
        help="The one number that stands for each row. Distance to the centre of mass is fast. "
        "The mean distance to the nearest rows also finds outliers between groups.",
        default="centre",
        labels={
            "centre": "From the centre",
            "neighbours": "From neighbours",
            "column": "One column",
        },
    ),
    ColumnName(
        name="column",
        label="Column",
        help="The column to isolate rows in, taken as it is. Both its ends can be unusual.",
        blank_label="The first",
        only_when={"transform": ("column",)},
    ),
    Number(
        name="neighbours",
        label="Neighbours",
        help="How many of the nearest other rows the distance is averaged over (k).",
        default=10,
        minimum=1,
        maximum=1_000,
        only_when={"transform": ("neighbours",)},
    ),
    Choice(
        name="norm",
        label="Distance",
        help="The norm: how the differences in all columns combine. Lmax counts only the largest, "
        "so it notices a row that is far out in a single column.",
        default="l2",
        labels={
            "l1": "Sum (L1)",
            "l2": "Straight line (L2)",
            "lmax": "Largest (Lmax)",
            "lp": "Any power (Lp)",
        },
        only_when=_A_DISTANCE,
    ),
    Number(
        name="power",
        label="Power",
        help="The p of the Lp norm. The higher it is, the more the largest difference counts.",
        default=3,
        minimum=1,
        maximum=100,
        whole=False,
        only_when={**_A_DISTANCE, "norm": ("lp",)},
    ),
    ColumnName(
        name="mass",
        label="Weigh rows by",
        help="The mass column: rows with larger numbers in it pull the centre towards them. "
        "It is left out of the distance, and cannot be negative.",
        blank_label="All alike",
        only_when={"transform": ("centre",)},
    ),
    replace(SCALING, only_when=_A_DISTANCE),
    Choice(
        name="sides",
        label="Unusual when",
        help="The smallest distances are easy to isolate too. With both sides, as in the thesis, "
        "the most central rows are therefore reported as outliers.",
        default="far",
        labels={"far": "Far", "both": "Far or very near"},
        only_when=_A_DISTANCE,
    ),
    Choice(
        name="isolation",
        label="Isolate",
        help="Exactly gives what infinitely many trees on all rows would, with nothing left to "
        "chance. A grown forest estimates it from random trees.",
        default="exact",
        labels={"exact": "Exactly", "forest": "By a forest"},
    ),
    Choice(
        name="score",
        label="Score by",
        help="Mean splits is the thesis's usual score, 2^(-mean / c(n)). Rising is that score, "
        "evened out so that a farther row always scores higher and a crowd cannot hide itself. "
        "Variance is 2^(-variance). Early splits, the sum of s × P(s) over the first few, is there "
        "to reproduce the thesis: it falls again for the most extreme rows, and so can miss them.",
        default="rising",
        labels={
            "rising": "Rising",
            "mean": "Mean splits",
            "variance": "Variance",
            "early": "Early splits",
        },
        only_when={"isolation": ("exact",)},
    ),
    Number(
        name="early_splits",
        label="Splits counted",
        help="The most splits that the early score counts (i).",
        default=3,
        minimum=1,
        maximum=12,
        only_when={"isolation": ("exact",), "score": ("early",)},
    ),
    *(
        replace(parameter, only_when={"isolation": ("forest",)})
        for parameter in (TREES, SUBSAMPLE_SIZE, HEIGHT_LIMIT)
    ),
)
