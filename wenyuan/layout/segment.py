"""From a straightened page to its cells of candidate glyphs."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from wenyuan.glyphs.ink import bounded
from wenyuan.layout import regions
from wenyuan.layout.blots import find_blots
from wenyuan.layout.lattice import BODY, Cell, Metrics, Track, build_cell, glyph_ink
from wenyuan.layout.lines import find_axis, find_lines
from wenyuan.layout.measures import advance, character_size, stroke_width
from wenyuan.layout.morphology import grown
from wenyuan.layout.remnants import without_frame_remnants, without_rule_remnants
from wenyuan.layout.rules import Marks
from wenyuan.layout.seams import between, level_seam
from wenyuan.layout.strips import find_strips
from wenyuan.records import Direction, Region

# The seam between two lines may wander: it has only to go round their characters.
_STRAYING = 0.06
# In a line of so many cells, scribes flatten characters to fit, down to this share of their size.
_TABLE_CELLS, _CROWDED = 4, 0.4
# Less unread ink than this share of a character's is a speck.
_LEAST_REPORTED = 0.12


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
        self.boxes = np.concatenate([np.empty((0, 4), int), *(_placed(track, track.boxes) for track in self.tracks)])

    def glyph(self, candidate: int) -> np.ndarray:
        """A candidate's ink, upright."""
        track = self.tracks[self.track_of[candidate]]
        return bounded(track.glyph(candidate - track.first, turned=self.direction == "vertical"))

    def extents(self, candidates: np.ndarray) -> np.ndarray:
        """The upright width and height of candidates, as [N, 2]."""
        sides = self.boxes[candidates, 2:] - self.boxes[candidates, :2]
        return sides[:, ::-1] if self.direction == "vertical" else sides

    def unread(self, candidates: np.ndarray) -> np.ndarray:
        """Boxes [M, 4] around the ink that lies outside these candidates."""
        boxes, cells = [np.empty((0, 4), int)], np.repeat(range(len(self.cells)), [len(c.tracks) for c in self.cells])
        for number, cell in enumerate(self.cells):
            body, least = cell.tracks[BODY], _LEAST_REPORTED * self.glyph_ink
            ink, own = (body.labels > 0).view(np.uint8), candidates[cells[self.track_of[candidates]] == number]
            for left, top, right, bottom in (self.boxes[own] - np.tile(body.origin, 2)).tolist():
                ink[top:bottom, left:right] = 0
            if cv2.countNonZero(ink) > least:
                _, groups, sides, _ = cv2.connectedComponentsWithStats(grown(ink, self.size / 4, self.size / 3))
                sides = sides[np.bincount(groups[ink > 0], minlength=len(sides)) > least]
                boxes.append(_placed(body, np.c_[sides[:, :2], sides[:, :2] + sides[:, 2:4]]))
        return np.concatenate(boxes)

    def in_scan(self, boxes: np.ndarray) -> np.ndarray:
        """The boxes [N, 4] of the scan that enclose boxes of the turned page."""
        corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ self.to_scan[:, :2].T + self.to_scan[:, 2]
        return np.c_[np.floor(corners.min(1) + 1e-6), np.ceil(corners.max(1) - 1e-6)].astype(int)


def _placed(track: Track, boxes: np.ndarray) -> np.ndarray:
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
    strips = find_strips(marks, lines, size) & vertical
    head, foot = regions.find_frame(marks, size) if vertical else (0, marks.text.shape[1])
    reach = round(0.16 * lines.pitch)
    seams = {row: level_seam(marks.text, row, reach, _STRAYING) for row in np.unique(lines.spans).tolist()}
    for (top, bottom), strip in zip(lines.spans.tolist(), strips, strict=True):
        band, band_top = between(marks.text, seams[top], seams[bottom])
        axis = find_axis(band, (top + bottom) // 2 - band_top, lines.pitch)
        cells = [(start, end) for start, end in regions.find_cells(marks, top, bottom) if band[:, start:end].any()]
        own = metrics._replace(advance=_CROWDED * size) if len(cells) >= _TABLE_CELLS else metrics
        for start, end in cells:
            inked = start + np.flatnonzero(band[:, start:end].any(0))
            outside = inked[-1] < head or inked[0] > foot
            region: Region = "strip" if strip else "margin" if outside else "body"
            ink, origin = np.ascontiguousarray(band[:, inked[0] : inked[-1] + 1]), (offset + inked[0], band_top)
            yield build_cell(ink, origin, axis, own, region, notes=vertical)
