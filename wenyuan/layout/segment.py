"""From a straightened page to its cells of candidate glyphs."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from wenyuan.glyphs.ink import bounded
from wenyuan.layout import regions
from wenyuan.layout.blots import find_blots
from wenyuan.layout.lattice import Cell, Metrics, Track, build_cell, glyph_ink
from wenyuan.layout.lines import find_lines
from wenyuan.layout.measures import advance, character_size, stroke_width
from wenyuan.layout.remnants import without_frame_remnants, without_rule_remnants
from wenyuan.layout.rules import Marks
from wenyuan.layout.seams import between, level_seam
from wenyuan.records import Direction, Region


@dataclass
class Layout:
    """A page's cells in reading order. Candidates are numbered through the page, track after track."""

    direction: Direction
    cells: list[Cell]
    glyph_ink: float  # of an ordinary character
    size: float  # of a character, in the turned page's pixels
    to_scan: np.ndarray  # the affine map [2, 3] from the turned page to the scan

    def __post_init__(self) -> None:
        self.tracks = [track for cell in self.cells for track in cell.tracks]
        counts = [len(track.nodes) for track in self.tracks]
        for track, first in zip(self.tracks, np.cumsum([0, *counts]), strict=False):
            track.first = int(first)
        self.track_of = np.repeat(np.arange(len(counts)), counts)
        self.kinds = np.array([track.kind for track in self.tracks], int)[self.track_of]
        self.costs = np.concatenate([np.empty(0), *(track.costs for track in self.tracks)])
        inks = np.cumsum([0, *(track.pieces[:, 4].sum() for track in self.tracks)])
        spans = [track.ink_spans() + before for track, before in zip(self.tracks, inks, strict=False)]
        self.ink_spans = np.concatenate([np.empty((0, 2), int), *spans])
        self.boxes = np.concatenate([np.empty((0, 4), int), *(placed(track, track.boxes) for track in self.tracks)])

    def glyph(self, candidate: int) -> np.ndarray:
        """A candidate's ink, upright."""
        track = self.tracks[self.track_of[candidate]]
        pixels = track.glyph(candidate - track.first)
        return bounded(cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE) if self.direction == "vertical" else pixels)

    def extents(self, candidates: np.ndarray) -> np.ndarray:
        """The upright width and height of candidates, as [N, 2]."""
        sides = self.boxes[candidates, 2:] - self.boxes[candidates, :2]
        return sides[:, ::-1] if self.direction == "vertical" else sides

    def in_scan(self, boxes: np.ndarray) -> np.ndarray:
        """The boxes [N, 4] of the scan that enclose boxes of the turned page."""
        corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ self.to_scan[:, :2].T + self.to_scan[:, 2]
        return np.c_[np.floor(corners.min(1) + 1e-6), np.ceil(corners.max(1) - 1e-6)].astype(int)


def placed(track: Track, boxes: np.ndarray) -> np.ndarray:
    """A track's own boxes [N, 4], on the turned page."""
    return boxes + np.tile(track.origin, 2)


def segment(marks: Marks, size: float, to_scan: np.ndarray, direction: Direction) -> Layout:
    """Lay a page out as lines in the given direction."""
    if direction == "vertical":
        to_scan = to_scan @ np.array([[0, -1, marks.text.shape[1]], [1, 0, 0], [0, 0, 1]])
        marks = marks.turned()
    if not marks.text.any():
        return Layout(direction, [], 1, size, to_scan)
    blots, stroke = find_blots(marks.text), stroke_width(marks.text)
    size = character_size(blots) or size
    if direction == "vertical":
        marks = without_frame_remnants(marks, blots, size, stroke)
    cells: list[Cell] = []
    for start, end in regions.find_tiers(marks, size):
        tier = Marks(*(np.ascontiguousarray(mask[:, start:end]) for mask in marks))
        cells += _tier_cells(tier, start, size, stroke, vertical=direction == "vertical")
    return Layout(direction, cells, glyph_ink(stroke, size), size, to_scan)


def _tier_cells(marks: Marks, offset: int, size: float, stroke: float, vertical: bool) -> Iterator[Cell]:
    step = advance(marks.text, size)
    lines = find_lines(marks, size, step)
    marks = marks._replace(text=without_rule_remnants(marks.text, lines, size))
    if not marks.text.any():
        return
    metrics = Metrics(size, min(step, lines.pitch), lines.pitch, stroke)
    strips = regions.find_strips(marks, lines, size) & vertical
    head, foot = regions.find_frame(marks, size) if vertical else (0, marks.text.shape[1])
    seams = {row: level_seam(marks.text, row, round(0.16 * lines.pitch)) for row in np.unique(lines.spans).tolist()}
    for (top, bottom), strip in zip(lines.spans.tolist(), strips, strict=True):
        band, band_top = between(marks.text, seams[top], seams[bottom])
        for start, end in regions.find_cells(marks, top, bottom).tolist():
            inked = start + np.flatnonzero(band[:, start:end].any(0))
            if len(inked):
                outside = inked[-1] < head or inked[0] > foot
                region: Region = "strip" if strip else "margin" if outside else "body"
                ink, origin = np.ascontiguousarray(band[:, inked[0] : inked[-1] + 1]), (offset + inked[0], band_top)
                yield build_cell(ink, origin, (top + bottom) // 2 - band_top, metrics, region, notes=vertical)
