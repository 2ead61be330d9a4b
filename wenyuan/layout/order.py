"""Putting what the detector found into reading order."""

from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.blocks import find_blocks
from wenyuan.layout.cells import block_lines
from wenyuan.layout.columns import Columns, find_columns, links, without_lean
from wenyuan.layout.detector import SURE, Detected, Detections
from wenyuan.layout.lines import Lines
from wenyuan.layout.outputs import Role
from wenyuan.records import Direction

# Turns a horizontal page a quarter clockwise, so that its lines run down and follow each other leftward.
_AS_COLUMNS = np.array([[0, -1, 0], [1, 0, 0]])
# A box that shares this much of its area with a surer one is only a part of it.
_HIDDEN = 0.5
# The main text is at least this much wider than its notes, as so many of its glyphs can show.
_WIDER_THAN_NOTES, _FEWEST_COMPARED = 1.15, 8


class Order(NamedTuple):
    direction: Direction
    lines: Lines
    doubt: np.ndarray  # [N]: for each detection, the probability that it is out of its order


def likelier_direction(glyphs: Detections) -> tuple[Direction, float]:
    """The direction that the detector sees in most of the page, and how probable it holds it."""
    horizontal = float(np.average(glyphs.horizontal, weights=glyphs.scores**2)) if glyphs.scores.any() else 0
    return ("horizontal", horizontal) if horizontal > 0.5 else ("vertical", 1 - horizontal)


def find_lines(detected: Detected, direction: Direction) -> Order:
    """The lines of a page. A glyph that is in none is a seal's, a gloss between the lines, or no glyph at all."""
    glyphs = detected.glyphs
    doubt = np.zeros(len(glyphs.scores))
    if not (glyphs.scores > SURE).any():
        return Order(direction, Lines.joined([]), doubt)
    size = geometry.usual_size(glyphs.sure.boxes)
    is_open = _unhidden(glyphs)
    if direction == "horizontal":
        return Order(direction, _horizontal_lines(detected, np.flatnonzero(is_open), size), doubt)

    headings = _headings(detected, is_open, size)
    for heading in headings:
        is_open[heading.detection] = False
    rows = np.flatnonzero(is_open)
    is_text = (glyphs.scores > SURE) & (glyphs.roles[:, : Role.STRIP].sum(1) > 0.5)
    parts = []
    for block in (rows[each] for each in find_blocks(glyphs.boxes[rows], is_text[rows], detected.rules, size)):
        own = glyphs.take(block)
        head = own.boxes[is_text[block] | ~is_text[block].any(), 1].min()
        while headings and glyphs.boxes[headings[0].detection, 1].min() <= head + size:
            parts.append(headings.pop(0))
        columns = _columns(own, is_text[block], size)
        doubt[block] = columns.doubt
        lines = block_lines(detected._replace(glyphs=own), columns, head)
        parts.append(lines._replace(detection=block[lines.detection]))
    return Order(direction, Lines.joined(parts + headings), doubt)


def _columns(glyphs: Detections, is_text: np.ndarray, size: float) -> Columns:
    across = without_lean(glyphs, size)
    columns = find_columns(glyphs, across, size, notes=True)
    if _are_notes_plain_text(glyphs, columns, is_text):
        return find_columns(glyphs, across, size, notes=False)
    return columns


def _are_notes_plain_text(glyphs: Detections, columns: Columns, is_text: np.ndarray) -> bool:
    """Close, unruled columns look like the halves of notes. But notes are narrower than the text that they explain."""
    widths = geometry.sides(glyphs.boxes)[is_text, 0]
    on_axis = columns.place[is_text] == Role.BODY
    if not _FEWEST_COMPARED <= on_axis.sum() < len(on_axis) / 2:
        return False
    return bool(np.percentile(widths[on_axis], 90) < _WIDER_THAN_NOTES * np.percentile(widths[~on_axis], 90))


def _unhidden(glyphs: Detections) -> np.ndarray:
    """Which detections [N] are not merely parts of others."""
    boxes = glyphs.boxes
    inner, outer = geometry.neighbours(geometry.centres(boxes), geometry.usual_size(boxes))
    is_inside = geometry.shared_area(boxes[inner], boxes[outer]) > _HIDDEN * geometry.sides(boxes[inner]).prod(1)
    is_open = glyphs.scores > 0
    is_open[inner[is_inside & (glyphs.scores[outer] > np.maximum(SURE, glyphs.scores[inner]))]] = False
    return is_open


def _horizontal_lines(detected: Detected, rows: np.ndarray, size: float) -> Lines:
    own = detected.glyphs.take(rows)
    turned = own._replace(boxes=geometry.mapped(own.boxes, _AS_COLUMNS))
    columns = find_columns(turned, without_lean(turned, size), size, notes=False)
    unruled = Detected(turned, detected.marks, np.zeros((0, 0), bool))
    lines = block_lines(unruled, columns, turned.boxes[:, 1].min())
    return Lines.joined([lines._replace(detection=rows[lines.detection], horizontal=~lines.horizontal)])


def _headings(detected: Detected, is_open: np.ndarray, size: float) -> list[Lines]:
    """The lines that run across a page of columns, from the top."""
    glyphs = detected.glyphs
    is_upright = glyphs.horizontal < 0.5
    is_across = is_open & ~is_upright
    if (glyphs.scores[is_across] > SURE).sum() < 2:
        return []
    sure = np.flatnonzero(is_open & (glyphs.scores > SURE))
    above, below = (sure[each] for each in links(glyphs.take(sure), size))
    in_column = np.concatenate([above[is_upright[below]], below[is_upright[above]]])
    is_across[in_column[glyphs.horizontal[in_column] < 0.8]] = False
    if not is_across.any():
        return []
    lines = _horizontal_lines(detected, np.flatnonzero(is_across), size)
    sure_counts = np.bincount(lines.line[glyphs.scores[lines.detection] > SURE])
    return [lines.take(lines.line == number) for number in np.flatnonzero(sure_counts > 1)]
