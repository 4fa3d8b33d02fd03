"""Spikes, dips and episodes: an excursion counts if it dwarfs the series' other excursions."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.core.progress import stop_if_cancelled
from engine.series.robust import (
    ORDINARY_RANK,
    Sheet,
    agreement,
    block_size,
    block_tops,
    chance_limit,
    peaks,
    runs,
    spread,
)

DWARFS = 1.6
_DWARFS_NEIGHBOURS = 2.5
_CLEAR_GAP, _MOST_ERRORS = 3, 0.01  # So far above all others, even this share may be errors.
_LEAST_FIRST, _HISTORY_BLOCKS, _FEWEST_BEFORE = 0.3, 6, 100
_AGAIN = 1.4  # What the series has outdone before must stand out this much more.
_WIDTHS, _FEWEST_WINDOWS = (1, 4, 16, 64, 256), 25
_WANDERS = 0.2  # Offsets that agree less with the next are mere noise.
_FINE_BLOCKS = 4_000
EDGE_SHARE = 0.4  # Of its height, at which an episode starts and ends.
_CORE_PARTS, _CORE_SHARE = 16, 0.5
_MOST_IN_LINE = 2_000


class Episode(NamedTuple):
    line: int
    first: int
    last: int
    side: int  # 1 for a rise, and -1 for a fall.
    strength: float
    base: float = 0  # The offset that it left, if it stands out only from its neighbours.
    noise: float = 0  # And their spread.


class Scale(NamedTuple):
    """What is too small to count, each as (lines, 1)."""

    noise: Sheet  # The least spread to believe in.
    grain: Sheet  # The step of a meter or a count.
    dwarfs: Sheet
    table_cells: int


def find_episodes(offsets: Sheet, scale: Scale) -> Iterator[Episode]:
    """Among single readings and means of more and more, each against the expected value."""
    for width, means in _views(offsets):
        noise = np.maximum(spread(means), scale.noise / math.sqrt(width))
        for side in 1, -1:
            for line, first, last, _, strength in _excursions(side * means, noise, scale, width):
                yield _placed(offsets, Episode(line, first, last, side, strength), width)


def find_collapses(ratios: Sheet, scale: Scale) -> Iterator[Episode]:
    """Among the logarithms of single readings' ratios to the expected value."""
    noise = np.maximum(spread(ratios), scale.noise)
    for line, first, last, _, strength in _excursions(-ratios, noise, scale, 1):
        yield Episode(line, first, last, -1, strength)


def find_sudden_episodes(offsets: Sheet, scale: Scale) -> Iterator[Episode]:
    """Against the readings on both sides, for a series that wanders too far to be foreseen."""
    if not (wanders := agreement(offsets) > _WANDERS).any():
        return
    scale = scale._replace(dwarfs=np.maximum(scale.dwarfs, _DWARFS_NEIGHBOURS))
    for width, means in _views(offsets):
        before, after = _neighbours(means, 1 if width == 1 else 2)
        noise = np.maximum(spread(means - before), scale.noise / math.sqrt(width))
        for side, bases in (1, np.maximum(before, after)), (-1, np.minimum(before, after)):
            heights = (means - bases) * (side * wanders[:, None].astype(np.float32))
            for line, first, last, top, strength in _excursions(heights, noise, scale, width):
                around = float(bases[line, top]), float(noise[line, 0])
                yield _placed(offsets, Episode(line, first, last, side, strength, *around), width)


def from_neighbours(offsets: Sheet, stride: int) -> Sheet:
    """How far each of a line's offsets is from those that lie some strides to either side."""
    before, after = _neighbours(offsets[None], stride)
    return offsets - (before[0] + after[0]) / 2


def core_of(episode: Episode, offsets: Sheet) -> Episode:
    """A long one from where it first reaches half its height to where it last does."""
    heights = episode.side * (
        offsets[episode.first : episode.last + 1].astype(float) - episode.base
    )
    if not (reach := len(heights) // _CORE_PARTS):
        return episode
    totals = np.append(0, np.cumsum(np.pad(heights, reach, "edge")))
    sums = totals[2 * reach + 1 :] - totals[: -2 * reach - 1]
    inside = np.append(np.flatnonzero(sums >= _CORE_SHARE * sums.max()), heights.argmax())
    return episode._replace(first=episode.first + inside.min(), last=episode.first + inside.max())


def _views(offsets: Sheet) -> Iterator[tuple[int, Sheet]]:
    """The means of windows of each width, which overlap by half."""
    yield 1, offsets
    halves, size = offsets, 1
    for width in _WIDTHS[1:]:
        stop_if_cancelled()
        if offsets.shape[1] < _FEWEST_WINDOWS * width:
            return
        while 2 * size < width:
            halves, size = (halves[:, :-1:2] + halves[:, 1::2]) / 2, 2 * size
        yield width, (halves[:, :-1] + halves[:, 1:]) / 2


def _neighbours(means: Sheet, stride: int) -> tuple[Sheet, Sheet]:
    """The median of the three windows before each, and of the three after."""
    padded = np.pad(means, ((0, 0), (3 * stride, 3 * stride)), "reflect")
    a, b, c = padded[:, : -2 * stride], padded[:, stride:-stride], padded[:, 2 * stride :]
    medians = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return medians[:, : means.shape[1]], medians[:, 4 * stride :]


def _limits(heights: Sheet, noise: Sheet, scale: Scale, width: int) -> Iterator[tuple[int, Sheet]]:
    """For each line that passes it somewhere, the height that counts in each block of it."""
    least = chance_limit(scale.table_cells // width, heights.shape[1]) * noise
    if not len(lines := np.flatnonzero(heights.max(1) > least[:, 0])):
        return
    heights, least, grain = heights[lines], least[lines], scale.grain[lines] / width
    tops = block_tops(heights)
    own = peaks(tops)
    ordinary, opposite = (
        side[:, [ORDINARY_RANK - 1]] for side in (own, peaks(block_tops(-heights)))
    )
    usual = scale.dwarfs[lines] * ordinary + grain
    # A record, as the first of many bursts is, counts sooner. The block just before may be its own.
    records = np.maximum.accumulate(tops, axis=1)
    records = np.pad(records, ((0, 0), (2, 0)))[:, :-2]
    firsts = np.maximum(scale.dwarfs[lines] * records + grain, _LEAST_FIRST * usual)
    firsts[:, : max(_HISTORY_BLOCKS, _FEWEST_BEFORE // block_size(heights))] = np.inf
    usual = np.minimum(np.clip(records, usual, _AGAIN * usual), firsts)
    usual = np.maximum(usual, opposite)  # A dip is no news if rises of its size are routine.
    most = int(_MOST_ERRORS * heights.shape[1]) + 1
    rest = own[:, most] if most < own.shape[1] else 0
    if len(some := np.flatnonzero((own[:, 0] > _CLEAR_GAP * rest) & (usual > least).any(1))):
        usual[some] = np.minimum(usual[some], _below_clear_gap(heights[some], least[some], most))
    limits = np.maximum(least, usual)
    passes = (tops > limits).any(1)
    yield from zip(lines[passes].tolist(), limits[passes], strict=True)


def _below_clear_gap(heights: Sheet, least: Sheet, most: int) -> Sheet:
    """(lines, 1) a limit under peaks that leave all others far behind, so many cannot hide."""
    tops = peaks(block_tops(heights, _FINE_BLOCKS))[:, : most + 1]
    is_gap = (tops[:, :-1] > _CLEAR_GAP * tops[:, 1:]) & (tops[:, :-1] > least)
    is_gap &= tops[:, 1:] < least
    return np.where(is_gap, tops[:, :-1] / DWARFS, np.inf).min(1, keepdims=True)


def _excursions(
    heights: Sheet, noise: Sheet, scale: Scale, width: int
) -> Iterator[tuple[int, int, int, int, float]]:
    """The line, the first, last and highest window, and the strength of each."""
    size = block_size(heights)
    for line, limits in _limits(heights, noise, scale, width):
        own = heights[line]
        firsts, ends = runs(own > EDGE_SHARE * limits.min())
        tops = np.maximum.reduceat(own, firsts)
        strengths = tops / limits[firsts // size]
        for k in np.argsort(-strengths, kind="stable")[: min((strengths > 1).sum(), _MOST_IN_LINE)]:
            some = own[firsts[k] : ends[k]]
            inside = firsts[k] + np.flatnonzero(some > tops[k] * min(EDGE_SHARE, 1 / strengths[k]))
            top = int(firsts[k] + some.argmax())
            yield line, int(inside[0]), int(inside[-1]), top, float(strengths[k])


def _placed(offsets: Sheet, episode: Episode, width: int) -> Episode:
    """From windows to the very readings: the run of them that holds most of the excursion."""
    if width == 1:
        return episode
    start = episode.first * width // 2
    some = offsets[episode.line, start : episode.last * width // 2 + width]
    heights = episode.side * (some.astype(float) - episode.base)
    typical = (heights.clip(0) ** 2).sum() / heights.clip(0).sum()
    gains = np.append(0, np.cumsum(heights - EDGE_SHARE * typical))
    end = int((gains - np.minimum.accumulate(gains)).argmax())
    return episode._replace(first=start + int(gains[:end].argmin()), last=start + end - 1)
