"""One column along a timeline: what was expected of each reading, and the incidents."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Flags, Floats, Integers
from engine.core.parallel import map_threads, row_blocks
from engine.core.progress import stop_if_cancelled
from engine.series.incident import Incident
from engine.series.layout import FEWEST_READINGS
from engine.series.sheets import judge_sheet
from engine.series.timeline import Timeline

_SHEET_CELLS = 260_000
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Track:
    """Its arrays follow the timeline, and an incident's line is its series."""

    values: Floats  # NaN where there is no reading.
    expected: Floats  # NaN where none is known.
    seasons: np.ndarray  # The part of that which comes from the pattern.
    margins: Floats  # (series, 2) from the expected value to the ends of the band.
    periods: Floats  # (series,) of the pattern, or 0.
    is_timed: Flags  # (series,) time says more of a reading than the column's distribution does.
    incidents: list[Incident]

    @classmethod
    def of(cls, values: Floats, timeline: Timeline, table_cells: int) -> "Track":
        """`values` are in the file's order."""
        values, count = values[timeline.rows].clip(-_LARGEST, _LARGEST), len(timeline.keys)
        blank = np.full(len(values), np.nan), np.zeros(len(values)), np.zeros((count, 2))
        track = cls(values, *blank, np.zeros(count), np.zeros(count, bool), [])

        def judge(sheet: tuple[Integers, Integers]) -> list[Incident]:
            series, places = sheet
            stop_if_cancelled()
            found = judge_sheet(values[places], timeline.times[places], timeline.step, table_cells)
            track.expected[places], track.seasons[places] = found.expected, found.seasons
            track.margins[series], track.periods[series] = found.margins, found.periods
            # One of several series has its own level, whatever else time tells of it.
            has_level = ~np.isnan(found.expected[:, 0])
            track.is_timed[series] = found.is_timed | (has_level & (count > 1))
            return [
                each.moved(int(series[each.line]), places[each.line]) for each in found.incidents
            ]

        for incidents in map_threads(judge, list(_sheets(values, timeline.starts))):
            track.incidents.extend(incidents)
        return track

    def places_in(self, incident: Incident) -> Integers:
        return incident.first + np.flatnonzero(~np.isnan(self.values[incident.span]))


def _sheets(values: Floats, starts: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Series with equally many readings, and the (series, readings) places of those."""
    filled = np.flatnonzero(~np.isnan(values))
    starts = np.searchsorted(filled, starts)
    lengths = np.diff(starts)
    for length in np.unique(lengths[lengths >= FEWEST_READINGS]).tolist():
        series = np.flatnonzero(lengths == length)
        for block in row_blocks(len(series), _SHEET_CELLS // length + 1):
            places = starts[series[block], None] + np.arange(length)
            yield series[block], places if len(filled) == len(values) else filled[places]
