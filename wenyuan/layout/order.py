"""Putting what the detector found into reading order."""

from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout import groups
from wenyuan.layout.blocks import are_above_frame, find_blocks
from wenyuan.layout.cells import block_lines
from wenyuan.layout.columns import Columns, find_columns, without_lean
from wenyuan.layout.detector import SURE, Detected, Detections
from wenyuan.layout.lines import Lines
from wenyuan.layout.outputs import Role
from wenyuan.layout.strips import with_true_strips
from wenyuan.layout.tracks import are_seeds, crossing_chains
from wenyuan.records.page import BLOCK_KINDS, REGIONS, Direction

# Turns a horizontal page a quarter clockwise, so that its lines run down and follow each other leftward.
_AS_COLUMNS = np.array([[0, -1, 0], [1, 0, 0]])
# A box that shares this much of its area with a surer one is only a part of it.
_HIDDEN = 0.5
# The main text is at least this much wider than its notes, as so many of its glyphs can show.
_WIDER_THAN_NOTES = 1.15
_FEWEST_COMPARED = 8
# Glyphs that a fold has halved have less than this score.
_WHOLE = 0.7


class Order(NamedTuple):
    direction: Direction
    lines: Lines
    doubt: np.ndarray  # [N]: for each detection, the probability that it is out of its order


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
    in_margin = are_above_frame(glyphs.boxes[rows], is_text[rows], detected.rules, size)
    margin_notes = [_margin_lines(detected, rows[in_margin])] if in_margin.any() else []
    rows = rows[~in_margin]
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
    parts += headings + margin_notes
    lines = _with_body(with_true_strips(Lines.joined(parts), detected, size), detected)
    part = np.repeat(np.arange(len(parts)), [len(each.line) for each in parts])
    # Each part is a block, or several where a strip or a margin stands among its lines.
    return Order(direction, lines._replace(block=groups.numbered(part, lines.kind)), doubt)


def _margin_lines(detected: Detected, rows: np.ndarray) -> Lines:
    """Notes in the head margin have columns of their own."""
    own = detected.glyphs.take(rows)
    size = geometry.usual_size(own.boxes)
    columns = find_columns(own, without_lean(own, size), size, notes=False)
    lines = block_lines(Detected(own, detected.marks, np.zeros((0, 0), bool)), columns, own.boxes[:, 1].min())
    region, kind = (np.full_like(lines.line, names.index("margin")) for names in (REGIONS, BLOCK_KINDS))
    return lines._replace(detection=rows[lines.detection], region=region, kind=kind)


def _with_body(lines: Lines, detected: Detected) -> Lines:
    """A margin lies beside some text. Where there is none, as on a title page, whole glyphs in it are the text."""
    is_margin = lines.region == REGIONS.index("margin")
    if (lines.region == 0).any() or not is_margin.any() or len(detected.fishtails):
        return lines
    if detected.glyphs.scores[lines.detection[is_margin]].mean() < _WHOLE:
        return lines
    return lines._replace(region=lines.region * ~is_margin, kind=lines.kind * ~is_margin)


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
    seeds = np.flatnonzero(is_open & are_seeds(glyphs))
    if (glyphs.horizontal[seeds] > 0.5).sum() < 2:
        return []
    chains = crossing_chains(glyphs.take(seeds), horizontal=False)
    if not chains:
        return []
    lines = _horizontal_lines(detected, seeds[np.concatenate(chains)], size)
    lines = lines._replace(kind=np.where(lines.region == 0, BLOCK_KINDS.index("heading"), lines.kind))
    sure_counts = np.bincount(lines.line[glyphs.scores[lines.detection] > SURE])
    return [lines.take(lines.line == number) for number in np.flatnonzero(sure_counts > 1)]
