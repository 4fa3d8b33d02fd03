"""Episodes that recur on a schedule of their own, as a machine's cycle does."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from engine.core.arrays import Floats
from engine.series.incident import Incident, Kind

_FEWEST, _MOST_OF_THEM = 6, 0.75
_SLACK = 0.05  # Of the interval.
_LIKE_SIZE = 2


def note_regular(incidents: Iterable[Incident], times: Floats) -> list[Incident]:
    """The same incidents. One that is out of step with the rest, or far larger, stays as it is."""
    found, alike = [], defaultdict(list)
    for each in incidents:
        if each.kind.is_episode:
            alike[each.line, each.is_rise].append(each)
        else:
            found.append(each)
    for (line, _), own in alike.items():
        if len(own) >= _FEWEST:
            own.sort(key=lambda each: each.first)
            starts = times[line, [each.first for each in own]]
            sizes = np.array([abs(each.value - (each.low + each.high) / 2) for each in own])
            is_regular = _are_in_step(starts) & (sizes < _LIKE_SIZE * np.median(sizes))
            if is_regular.sum() >= max(_FEWEST, _MOST_OF_THEM * len(own)):
                for k in np.flatnonzero(is_regular).tolist():
                    own[k] = own[k]._replace(kind=Kind.REGULAR)
        found += own
    return found


def _are_in_step(starts: Floats) -> np.ndarray:
    """Whether each has another one usual interval before or after it."""
    interval = np.quantile(np.diff(starts), 0.5, method="higher")
    due = starts + np.array([[-interval], [interval]])
    first, end = (np.searchsorted(starts, due + side * _SLACK * interval) for side in (-1, 1))
    return np.asarray((first < end).any(0))
