"""Putting what the detector found into reading order."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.blocks import find_blocks, ruled_rows
from wenyuan.layout.columns import Columns, find_columns, links, without_lean
from wenyuan.layout.detector import SURE, Detected, Detections
from wenyuan.layout.outputs import Role
from wenyuan.layout.straighten import usual_size
from wenyuan.records import Direction, Region

# Turns a horizontal page a quarter clockwise, so that its lines run down and follow each other leftward.
_AS_COLUMNS = np.array([[0, -1, 0], [1, 0, 0]])
_REGIONS: tuple[Region | None, ...] = ("body", "strip", "margin", None)
# Losing a line of the text is worse than keeping a line of a strip, so the body's votes count this much more.
_BODY_FAVOUR = 1.3
# But a column with a fishtail, or an outermost one this much narrower than the body's, is more often a running title.
_TITLE_WIDTH, _TITLE_FAVOUR = 0.8, 0.25
# A box that shares this much of its area with a surer one is only a part of it.
_HIDDEN = 0.5
# The main text is at least this much wider than its notes, as so many of its glyphs can show.
_WIDER_THAN_NOTES, _FEWEST_COMPARED = 1.15, 8


class Run(NamedTuple):
    """Glyphs that follow each other straight on: body text, or one half of a note."""

    rows: np.ndarray  # of the detections
    place: Role  # BODY, RIGHT or LEFT
    start: float  # along the line, where what stands before it ends: another run, a rule or the block's head


class TextLine(NamedTuple):
    runs: list[Run]
    region: Region
    horizontal: bool


class Order(NamedTuple):
    lines: list[TextLine]
    doubt: np.ndarray  # [N]: for each detection, the probability that it is out of its order


def likelier_direction(glyphs: Detections) -> tuple[Direction, float]:
    """The direction that the detector sees in most of the page, and how probable it holds it."""
    horizontal = float(np.average(glyphs.horizontal, weights=glyphs.scores**2)) if len(glyphs.scores) else 0
    return ("horizontal", horizontal) if horizontal > 0.5 else ("vertical", 1 - horizontal)


def find_lines(detected: Detected, direction: Direction) -> Order:
    """The lines of a page. A glyph that is in none is a seal's, a gloss between the lines, or no glyph at all."""
    glyphs = detected.glyphs
    order = Order([], np.zeros(len(glyphs.scores)))
    if not len(glyphs.sure.scores):
        return order
    size, rows = usual_size(glyphs.sure.boxes), _unhidden(glyphs)
    if direction == "horizontal":
        return order._replace(lines=_horizontal_lines(glyphs, rows, size))
    headings = _headings(glyphs, rows, size)
    rows = np.setdiff1d(rows, [row for line in headings for row in line.runs[0].rows])
    is_text = (glyphs.scores > SURE) & (glyphs.roles[:, : Role.STRIP].sum(1) > 0.5)
    for block in (rows[each] for each in find_blocks(glyphs.boxes[rows], is_text[rows], detected.rules, size)):
        own = glyphs.take(block)
        head = own.boxes[is_text[block] | ~is_text[block].any(), 1].min()
        while headings and glyphs.boxes[headings[0].runs[0].rows, 1].min() <= head + size:
            order.lines.append(headings.pop(0))
        across = without_lean(own, size)
        columns = find_columns(own, across, size, notes=True)
        if _are_notes_plain_text(own, columns, is_text[block]):
            columns = find_columns(own, across, size, notes=False)
        order.doubt[block] = columns.doubt
        order.lines.extend(_cells(own, block, columns, detected.rules, detected.fishtails, head))
    order.lines.extend(headings)
    return order


def _are_notes_plain_text(glyphs: Detections, columns: Columns, is_text: np.ndarray) -> bool:
    """Close, unruled columns look like the halves of notes. But notes are narrower than the text that they explain."""
    widths, on_axis = geometry.sides(glyphs.boxes)[is_text, 0], columns.place[is_text] == Role.BODY
    if not _FEWEST_COMPARED <= on_axis.sum() < len(on_axis) / 2:
        return False
    return bool(np.percentile(widths[on_axis], 90) < _WIDER_THAN_NOTES * np.percentile(widths[~on_axis], 90))


def _unhidden(glyphs: Detections) -> np.ndarray:
    boxes = glyphs.boxes
    inner, outer = geometry.neighbours(geometry.centres(boxes), usual_size(boxes))
    hidden = geometry.shared_area(boxes[inner], boxes[outer]) > _HIDDEN * geometry.sides(boxes[inner]).prod(1)
    return np.setdiff1d(
        np.flatnonzero(glyphs.scores), inner[hidden & (glyphs.scores[outer] > np.maximum(SURE, glyphs.scores[inner]))]
    )


def _horizontal_lines(glyphs: Detections, rows: np.ndarray, size: float) -> list[TextLine]:
    if not len(rows):
        return []
    turned = glyphs.take(rows)._replace(boxes=geometry.mapped(glyphs.boxes[rows], _AS_COLUMNS))
    columns = find_columns(turned, without_lean(turned, size), size, notes=False)
    lines = _cells(turned, rows, columns, np.zeros((0, 0), bool), np.empty((0, 4)), turned.boxes[:, 1].min())
    return [line._replace(horizontal=True) for line in lines]


def _headings(glyphs: Detections, rows: np.ndarray, size: float) -> list[TextLine]:
    """The lines that run across a page of columns, from the top."""
    sure = rows[glyphs.scores[rows] > SURE]
    above, below = (sure[each] for each in links(glyphs.take(sure), size))
    upright = glyphs.horizontal < 0.5
    in_column = np.r_[above[upright[below]], below[upright[above]]]
    across = np.setdiff1d(rows[~upright[rows]], in_column[glyphs.horizontal[in_column] < 0.8])
    lines = _horizontal_lines(glyphs, across, size)
    return [line for line in lines if (glyphs.scores[line.runs[0].rows] > SURE).sum() > 1]


def _cells(
    glyphs: Detections, rows: np.ndarray, columns: Columns, rules: np.ndarray, fishtails: np.ndarray, head: float
) -> Iterator[TextLine]:
    """Each column of a block, parted by the rules that cross it. `rows` numbers the block's glyphs on the page."""
    heights = geometry.centres(glyphs.boxes)[:, 1]
    ranked = np.lexsort((heights, columns.column))
    for column in np.split(ranked, np.flatnonzero(np.diff(columns.column[ranked])) + 1):
        if columns.column[column[0]] < 0:
            continue
        left, right = np.median(glyphs.boxes[column][:, [0, 2]], axis=0)
        has_fishtail = ((fishtails[:, 0] < left) & (right < fishtails[:, 2])).any()
        favour = _TITLE_FAVOUR if has_fishtail or _is_like_a_title(glyphs, columns, column) else _BODY_FAVOUR
        borders = _borders(
            glyphs.take(column), ruled_rows(rules, np.array([left, heights[column[0]], right, heights[column[-1]]]))
        )
        cell_of = np.searchsorted(borders, heights[column])
        for number in np.unique(cell_of):
            cell = column[cell_of == number]
            if region := _region(glyphs.take(cell), favour):
                start = max(head, borders[number - 1]) if number else head
                runs = _runs(glyphs.boxes[cell], rows[cell], columns.place[cell], start)
                yield TextLine(list(runs), region, horizontal=False)


def _is_like_a_title(glyphs: Detections, columns: Columns, own: np.ndarray) -> bool:
    widths, on_axis = geometry.sides(glyphs.boxes)[:, 0], columns.place == Role.BODY
    body = (glyphs.scores > SURE) & on_axis & (glyphs.roles[:, Role.BODY] > 0.5) & (columns.column >= 0)
    body[own] = False
    if not body.any() or columns.column[body].min() < columns.column[own[0]] < columns.column[body].max():
        return False
    is_paired = {Role.RIGHT, Role.LEFT} <= set(columns.place[own].tolist()) and on_axis[own].mean() < 0.5
    return not is_paired and bool(np.median(widths[own]) < _TITLE_WIDTH * np.median(widths[body]))


def _borders(column: Detections, ruled: np.ndarray) -> np.ndarray:
    """Those of the rules that run through no glyph."""
    boxes = column.sure.boxes
    middles, reach = geometry.centres(boxes)[:, 1], 0.4 * geometry.sides(boxes)[:, 1] + 1
    return ruled[~(np.abs(ruled[:, None] - middles) < reach).any(1)]


def _region(cell: Detections, body_favour: float) -> Region | None:
    """By the vote of its glyphs. A seal is in no region."""
    votes = cell.scores**2 @ cell.roles
    body = votes[[Role.BODY, Role.RIGHT, Role.LEFT, Role.PUNCTUATION]].sum()
    others = votes[[Role.STRIP, Role.MARGIN, Role.SEAL]]
    return _REGIONS[0 if body_favour * body > others.sum() else 1 + int(others.argmax())]


def _runs(boxes: np.ndarray, rows: np.ndarray, places: np.ndarray, start: float) -> Iterator[Run]:
    """The runs of a cell whose glyphs are given from the top. A note gives its right half, then its left."""
    for in_note, members in groupby(range(len(rows)), key=lambda index: places[index] != Role.BODY):
        stretch = np.array(list(members))
        for place in (Role.RIGHT, Role.LEFT) if in_note else (Role.BODY,):
            if len(own := stretch[places[stretch] == place]):
                yield Run(rows[own], place, start)
        start = boxes[stretch, 3].max()
