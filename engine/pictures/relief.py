"""A surface's scores over the visible range, as bands, lines and labels."""

import math
from dataclasses import dataclass

import numpy as np
from contourpy import FillType, LineType, contour_generator

from engine.core.arrays import Floats, Integers
from engine.core.progress import Progress
from engine.pictures.plane import Dimension, Sheet
from engine.pictures.raster import Frame
from engine.pictures.slices import Slice
from engine.pictures.ticks import round_numbers, tick_text

_MESH_PIXELS = 3
_MOST_BANDS = 11
_LABEL_APART = 46
_LABELLED_LENGTH = 90  # Pixels of line, under which a label would hide most of it.
_MOST_IMAGE_PIXELS = 600_000


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    angle: float
    text: str


@dataclass(frozen=True, eq=False)
class Relief:
    frame: Frame
    mesh: Floats  # (up, across) scores at evenly spaced positions, from edge to edge.
    image: np.ndarray  # The same for each pixel.
    levels: Floats
    bands: Integers  # For each pixel, how many levels lie below its score.
    lines: list[Floats]  # For each level, (points, 2) in the frame's pixels, with NaN for a gap.
    labels: list[Label]

    def area_between(self, low: float, high: float) -> Floats:
        """Rings in the frame's pixels, apart by NaN, to fill by the even-odd rule."""
        up, across = self.mesh.shape
        x, y = np.linspace(0, self.frame.width, across), np.linspace(0, self.frame.height, up)
        tracer = contour_generator(x, y, self.mesh, fill_type=FillType.OuterOffset)
        gap = np.full((1, 2), np.nan)
        rings: list[Floats] = [gap[:0]]
        for points, offsets in zip(*tracer.filled(low, high), strict=True):
            rings += [part for ring in np.split(points, offsets[1:-1]) for part in (ring, gap)]
        return np.concatenate(rings)

    def line_at(self, level: float) -> Floats:
        return _joined(_trace(self.mesh, self.frame, level))


def survey(
    plane: Slice,
    dimensions: list[Dimension],
    frame: Frame,
    cut: float,
    points: int,
    progress: Progress,
    sharpness: float = 1,
) -> Relief:
    """Score about so many `points`, and interpolate between them."""
    shape = [max(int(pixels / _MESH_PIXELS), 2) for pixels in (frame.width, frame.height)]
    thinning = min(math.sqrt(points / math.prod(shape)), 1)
    ranges = (frame.left, frame.right), (frame.bottom, frame.top)
    knots, places = [], []
    anchor = plane.anchor.values[0, plane.axes]
    for dimension, ends, count, own in zip(dimensions, ranges, shape, anchor, strict=True):
        scored = count if dimension.scale.field.levels else max(int(count * thinning), 2)
        knots.append(dimension.knots(np.linspace(*ends, scored), own))
        places.append(dimension.places(np.linspace(*ends, count), knots[-1]))
    scores = plane.grid(knots[0], knots[1], progress)

    low, high = _worth_colouring(scores, cut)
    levels = np.array([v for v in round_numbers(low, high, _MOST_BANDS, False) if low < v <= high])
    # An enormous score would pull every line onto its neighbouring grid point.
    mesh = _resampled(np.minimum(scores, max(high, cut) + 9 * (high - low)), *places)
    sharpness = min(sharpness, math.sqrt(_MOST_IMAGE_PIXELS / (frame.width * frame.height)))
    sizes = (max(int(pixels * sharpness), 1) for pixels in (frame.width, frame.height))
    centres = [
        (np.arange(size) + 0.5) * (count - 1) / size
        for size, count in zip(sizes, shape, strict=True)
    ]
    image = _resampled(mesh, *centres)
    bands = np.zeros(image.shape, np.uint8)
    for level in levels:
        bands += image > level
    progress(1)
    lines, labels = _labelled_lines(mesh, frame, levels, cut, _crowding(dimensions, frame))
    return Relief(frame, mesh, image, levels, bands, lines, labels)


def score_curve(
    plane: Slice, sheet: Sheet, frame: Frame, progress: Progress
) -> tuple[Floats, Floats]:
    """With one column: positions across the visible range, and their scores' positions."""
    across = sheet.dimensions[0]
    positions = np.linspace(frame.left, frame.right, max(int(frame.width), 2))
    knots = across.knots(positions, plane.anchor.values[0, 0])
    scores = sheet.score_scale.position(plane.score(knots[:, None], progress))
    return positions, np.interp(across.places(positions, knots), np.arange(len(knots)), scores)


def _worth_colouring(scores: Floats, cut: float) -> tuple[float, float]:
    """The range to spend the bands on: around the cut, and not on a long tail far above it."""
    low, middle, high = map(float, np.quantile(scores, [0, 0.5, 1]))
    high = min(high, cut + 1.5 * (cut - low) if low < cut else middle + 2 * (middle - low) or high)
    return low, max(high, low + 1e-6 * (abs(low) or 1))


def _resampled(grid: Floats, across: Floats, up: Floats) -> Floats:
    """Bilinear interpolation at fractional indices."""
    for places in across, up:
        before = places.astype(np.intp)
        after = np.minimum(before + 1, grid.shape[1] - 1)
        start = grid.T[before]
        grid = start + (grid.T[after] - start) * (places - before)[:, None]
    return grid


def _trace(mesh: Floats, frame: Frame, level: float) -> list[Floats]:
    x, y = np.linspace(0, frame.width, mesh.shape[1]), np.linspace(0, frame.height, len(mesh))
    lines = contour_generator(x, y, mesh, line_type=LineType.Separate).lines(level)
    return [np.asarray(line) for line in lines]


def _joined(lines: list[Floats]) -> Floats:
    gap = np.full((1, 2), np.nan)
    return np.concatenate([gap, *(part for line in lines for part in (line, gap))])


def _crowding(dimensions: list[Dimension], frame: Frame) -> Floats:
    """How many rows lie in and around each patch of about 12 pixels, for labels to avoid."""
    columns, rows = max(int(frame.width / 12), 1), max(int(frame.height / 12), 1)
    x, y = (each.positions[:: len(each.positions) // 20_000 + 1] for each in dimensions)
    counts = np.bincount(frame.cells(x, y, columns, rows)[1], minlength=columns * rows)
    padded = np.pad(counts.reshape(rows, columns), 1)
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).sum((2, 3))


def _labelled_lines(
    mesh: Floats, frame: Frame, levels: Floats, cut: float, crowding: Floats
) -> tuple[list[Floats], list[Label]]:
    size = np.array([frame.width, frame.height])
    traced = [_trace(mesh, frame, level) for level in levels]
    lines = [_joined(parts) for parts in traced]
    bold = _joined(_trace(mesh, frame, cut))
    labels: list[Label] = []
    for k, level in enumerate(levels):
        line = max(traced[k], key=len, default=np.empty((0, 2)))
        if len(line) * _MESH_PIXELS < _LABELLED_LENGTH:
            continue
        stride = len(line) // 60 + 1
        spots, chords = line[4:-4:stride], (line[8:] - line[:-8])[::stride]
        others = np.concatenate([bold[::2], *(o[::2] for o in lines if o is not lines[k])])
        clearance = np.fmin.reduce(_distances(spots, others), axis=1, initial=14)
        taken = np.array([(label.x, label.y) for label in labels]).reshape(-1, 2)
        is_free = (_distances(spots, taken) > _LABEL_APART).all(1) & (clearance > 6)
        is_free &= ((spots > 16) & (spots < size - 16)).all(1)
        patches = np.minimum(spots / size, 0.999) * crowding.shape[::-1]
        rows_near = crowding[patches[:, 1].astype(int), patches[:, 0].astype(int)]
        if not (is_free := is_free & (rows_near < 12)).any():
            continue
        # A level, straight stretch, clear of rows and of other lines.
        merits = clearance + np.abs(chords[:, 0]) / 4 + np.hypot(*chords.T) / 4 - 10 * rows_near
        best = np.where(is_free, merits, -np.inf).argmax()
        angle = (math.degrees(math.atan2(chords[best, 1], chords[best, 0])) + 90) % 180 - 90
        text = tick_text(level)
        angle = angle if len(text) > 2 else 0  # On its side, a 9 reads as a 6.
        labels.append(Label(spots[best, 0], spots[best, 1], angle, text))
        lines[k][np.hypot(*(lines[k] - spots[best]).T) < 3.2 * len(text) + 4] = np.nan
    return lines, labels


def _distances(points: Floats, others: Floats) -> Floats:
    across, up = (points[:, None, k] - others[:, k] for k in (0, 1))
    return np.sqrt(across * across + up * up)
