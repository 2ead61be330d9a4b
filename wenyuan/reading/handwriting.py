"""Lines of handwriting. Their glyphs touch and come apart, so a second reader cuts them as well as reads them."""

from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections
from wenyuan.layout.frames import in_frame, on_page
from wenyuan.layout.lines import Lines
from wenyuan.layout.outputs import Role
from wenyuan.layout.segmentation import Segmentation
from wenyuan.layout.tracks import Track
from wenyuan.layout.typeset.outputs import EM
from wenyuan.layout.typeset.reader import shipped_line_reader
from wenyuan.layout.typeset.strips import StripCutter
from wenyuan.models.second_reader import FRAME, SecondReader
from wenyuan.reading.legibility import legibilities
from wenyuan.reading.pages import Classified, PageInks
from wenyuan.reading.second_reading import likeliest
from wenyuan.records.drafts import SecondReadings
from wenyuan.records.han import is_han

# Print is more legible than this, unless it is so poor as to need the same help. It takes so many glyphs to tell.
_HANDWRITING = 0.78
_FEWEST_GLYPHS = 8
# All lengths are in the size of a line's glyphs. A strip is cut at this em, and goes on this far beyond the line.
_EM = 0.95
_BEYOND = 1.2
# Half the length of a Han glyph, and of a sign, that has no box of its own.
_HALF_GLYPH = 0.55
_HALF_SIGN = 0.25
# A glyph keeps the box that was found for it if their middles are this near.
_SAME_PLACE = 0.35
# A line of so many glyphs may lean.
_LEANING = 6


class _Line(NamedTuple):
    """What the second reader found in one."""

    boxes: np.ndarray  # [N, 4]
    readings: SecondReadings
    rows: np.ndarray  # [N]: the nearest of those that the page's lines had


def is_handwritten(page: PageInks[Classified]) -> bool:
    """Whether a page has the lines of a modern one, and glyphs that are too unclear for print."""
    if page.main is None or page.main.segmentation.order is None or page.text is not None:
        return False
    segmentation, candidates = page.main
    legible = legibilities(candidates.scores)[segmentation.detected.glyphs.are_characters]
    return len(legible) >= _FEWEST_GLYPHS and bool(legible.mean() < _HANDWRITING)


def with_lines_read(segmentation: Segmentation, pixels: np.ndarray, reader: SecondReader) -> Segmentation:
    """The page with the same lines and blocks, and in them the glyphs and signs that the second reader finds.

    It sees the scan's own `pixels`, as it learned to: ruled paper and highlighting are clearer in their colours.
    """
    assert segmentation.order is not None
    glyphs = segmentation.detected.glyphs
    lines = segmentation.order.lines
    cutter = StripCutter(255 - pixels, segmentation.ink.to_scan @ segmentation.to_ink, shipped_line_reader())
    each_line = np.split(np.arange(len(lines.line)), 1 + np.flatnonzero(np.diff(lines.line)))
    found = [_read_line(rows, lines, glyphs, cutter, reader) for rows in each_line]
    rows = np.concatenate([line.rows for line in found])
    if not len(rows):
        return segmentation
    readings = SecondReadings(*map(np.concatenate, zip(*(line.readings for line in found), strict=True)))
    is_sign = ~_are_han(readings)
    roles = np.eye(len(Role))[np.where(is_sign, Role.PUNCTUATION, Role.BODY)]
    scores = np.where(is_sign, readings.probabilities[:, 0].clip(0.01, 0.99), 0.99)
    lines = lines.take(rows)._replace(detection=np.arange(len(rows)))
    boxes = np.vstack([line.boxes for line in found])
    glyphs = Detections(boxes, scores, roles, lines.horizontal.astype(float), readings.points[:, 0] * is_sign)
    return segmentation._replace(
        detected=segmentation.detected._replace(glyphs=glyphs),
        order=segmentation.order._replace(lines=lines, doubt=np.zeros(len(rows))),
        second=readings,
    )


def _read_line(rows: np.ndarray, lines: Lines, glyphs: Detections, cutter: StripCutter, reader: SecondReader) -> _Line:
    horizontal = bool(lines.horizontal[rows[0]])
    known = in_frame(glyphs.boxes[lines.detection[rows]], horizontal)
    is_glyph = glyphs.given[lines.detection[rows]] == 0
    size = float(np.percentile(geometry.sides(known)[:, 1], 70))
    middles, across = geometry.centres(known).T
    start, end = known[:, 0].min(), known[:, 2].max()
    track = Track(horizontal, start, end, np.polyfit(middles - start, across, len(rows) >= _LEANING), _EM * size, 0)
    step = track.em / EM
    along = np.arange(start - _BEYOND * size, end + _BEYOND * size, step)
    along = along[: len(along) // FRAME * FRAME]
    frames = reader.frames(cutter.cut(track, along))
    peaks = _peaks(frames, reader)
    readings = likeliest(frames[peaks], reader)
    places = along[peaks * FRAME + FRAME // 2]

    is_han_there = _are_han(readings)
    halves = size * np.where(is_han_there, _HALF_GLYPH, _HALF_SIGN)
    borders = places[:-1] + np.diff(places) * halves[:-1] / (halves[:-1] + halves[1:])
    starts = np.maximum(places - halves, np.r_[-np.inf, borders])
    ends = np.minimum(places + halves, np.r_[borders, np.inf])
    axis = track.across(places)
    boxes = np.column_stack([starts, axis - _HALF_GLYPH * size, ends, axis + _HALF_GLYPH * size])
    nearest = np.abs(places[:, None] - middles).argmin(1)
    is_alone = np.bincount(nearest, minlength=len(rows))[nearest] == 1
    is_same = is_han_there & is_glyph[nearest] & is_alone & (np.abs(places - middles[nearest]) < _SAME_PLACE * size)
    boxes[is_same] = known[nearest[is_same]]
    return _Line(on_page(boxes, horizontal), readings, rows[nearest])


def _peaks(frames: np.ndarray, reader: SecondReader) -> np.ndarray:
    """The surest frame of each run of frames that name one character."""
    labels = frames.argmax(1)
    runs = np.split(np.arange(len(labels)), 1 + np.flatnonzero(np.diff(labels)))
    written = [run for run in runs if reader.points[labels[run[0]]] > ord(" ")]
    return np.array([run[frames[run, labels[run]].argmax()] for run in written], int)


def _are_han(readings: SecondReadings) -> np.ndarray:
    return np.array([is_han(chr(point)) for point in readings.points[:, 0].tolist()], bool)
