"""Which category would make good peer groups."""

import numpy as np

from engine.core.arrays import Floats, Integers, sample_rows
from engine.core.features import Features, Role
from engine.norms.levels import level_slots
from engine.norms.peers import SMALLEST_GROUP

_MOST_BINNED_VALUES = 100


def suggest_group(rows: Features) -> str | None:
    """The category that explains most of the numbers' spread, if it explains much of it."""
    numbers = [k for k, field in enumerate(rows.fields) if field.role is Role.NUMBER][:50]
    categories = [k for k, field in enumerate(rows.fields) if field.role is Role.CATEGORY][:50]
    if rows.group_field or not numbers or not categories:
        return None
    sample = sample_rows(len(rows), 5_000)
    ranks = [centred_ranks(rows.values[sample, k]) for k in numbers]
    best_name, best_merit = None, 0.0
    for k in categories:
        codes = level_slots(rows.values[sample, k], len(rows.fields[k].levels))
        sizes = np.bincount(codes)
        is_large = sizes * (len(rows) / len(sample)) >= SMALLEST_GROUP
        is_large[len(rows.fields[k].levels) :] = False
        if is_large.sum() < 2 or sizes[is_large].sum() < 0.8 * len(sample):
            continue
        shares = np.array([explained_share(column, codes) for column in ranks])
        for place in np.flatnonzero(shares > 0.4):
            shares[place] *= not _is_binned(ranks[place], codes)
        # Of two that explain about as much, the one with fewer groups is the more useful.
        merit = shares.mean() * (1 - 0.03 * np.log(np.count_nonzero(sizes)))
        if shares.max() >= 0.4 and shares.mean() >= 0.15 and merit > best_merit:
            best_name, best_merit = rows.fields[k].name, merit
    return best_name


def _is_binned(ranks: Floats, codes: Integers) -> bool:
    """Whether the category only restates a number of few values, as a decade does a year."""
    changes = np.count_nonzero(np.diff(codes[np.lexsort([codes, ranks])]))
    return bool(
        changes < len(np.unique(codes))
        and len(np.unique(ranks)) <= min(_MOST_BINNED_VALUES, len(ranks) / 3)
    )


def centred_ranks(values: Floats) -> Floats:
    ascending = np.sort(values[~np.isnan(values)])
    ranks = np.searchsorted(ascending, values) + np.searchsorted(ascending, values, "right")
    return np.where(np.isnan(values), 0.0, ranks - len(ascending))


def explained_share(centred: Floats, codes: Integers) -> float:
    """Of the variance, less what so many groups would explain by chance."""
    sizes, total = np.bincount(codes), centred @ centred
    freedom = len(codes) - np.count_nonzero(sizes)
    if not total or freedom < 1:
        return 0.0
    between = (np.bincount(codes, centred) ** 2 / np.maximum(sizes, 1)).sum()
    return float(1 - (1 - between / total) * (len(codes) - 1) / freedom)
