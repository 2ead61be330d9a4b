"""From a page's phrases to its blocks, in reading order."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.frames import in_frame
from wenyuan.layout.typeset import tables
from wenyuan.layout.typeset.figures import CAPTION_START, charts, without_labels
from wenyuan.layout.typeset.furniture import Body, without_furniture
from wenyuan.layout.typeset.graphics import Graphics
from wenyuan.layout.typeset.gutters import Pieces, find_parts
from wenyuan.layout.typeset.outputs import CIRCLED, HAN
from wenyuan.layout.typeset.parting import at_corridors, at_rules
from wenyuan.layout.typeset.phrases import Phrase
from wenyuan.layout.typeset.rows import Row, RowBlock, clusters, rows_of
from wenyuan.records.page import BlockKind, Cell

# A line begins another block if its size differs by this factor, or if it is so many ems further off than is usual.
_OTHER_SIZE = 1.13
_SET_OFF = 0.6
# Beside the text, a heading is at least this large, and a footnote or a caption at most this large.
_LARGE = 1.13
_SMALL = 0.93
_MOST_HEADING_LINES = 3
_MOST_CAPTION_LINES = 4
# In ems: a caption lies this near its table or picture, a rule between articles is this long, lines this far apart.
_CAPTION_REACH = 2.5
_LONG_RULE = 5.0
_PITCH = 1.6
# Lines that cross the page's direction are one block if they are within so many ems of each other.
_CROSSING_GAP = 1.2
_NOTE_START = re.compile(rf"[{CIRCLED}*※]|[\[〔（(]?\d{{1,3}}|〔{HAN}{{1,3}}〕")
_PROSE = re.compile(f"[，。；]{HAN}")
_SENTENCE = re.compile("。|[，；]$")


class _Sheet(NamedTuple):
    """What blocks are judged by. Boxes are in the frame of the page's lines."""

    body: Body
    along: np.ndarray  # [N, 4]: the rules that run as the lines do, but for those of tables
    across: np.ndarray
    illustrations: np.ndarray  # [M, 4]: tables and pictures

    def framed(self, box: np.ndarray) -> np.ndarray:
        return in_frame(box[None], self.body.horizontal)[0]


def arrange(phrases: list[Phrase], graphics: Graphics, shape: tuple[int, ...], horizontal: bool) -> list[RowBlock]:
    """The text, then the footnotes, then what is not the page's text."""
    body = _body(phrases, horizontal)
    rules = [in_frame(each, horizontal) for each in (graphics.level_rules, graphics.upright_rules)]
    along, across = rules if horizontal else rules[::-1]
    phrases = at_corridors([part for phrase in phrases for part in at_rules(phrase, graphics)], horizontal)
    # A glyph by itself has no direction.
    phrases = [replace(each, horizontal=horizontal) if len(each.scores) == 1 else each for each in phrases]
    phrases, ruled, grids = _without_tables(phrases, along, across, body)
    pictures = np.vstack([graphics.pictures, charts(phrases, body.em)])
    phrases, figures = without_labels(phrases, pictures, body.em)
    phrases, edges = without_furniture(phrases, [table.box for table in ruled], graphics, shape, body)
    pictures = in_frame(pictures, horizontal)
    along = along[geometry.shared_area(along[:, None], grids + body.em * np.array([-1, -1, 1, 1])).sum(1) == 0]
    sheet = _Sheet(body, along, across, np.vstack([grids, pictures]))

    lines = [phrase for phrase in phrases if phrase.horizontal == horizontal]
    crossing = [phrase for phrase in phrases if phrase.horizontal != horizontal]
    wholes = ruled + [RowBlock("text", rows_of(group)) for group in clusters(crossing, _CROSSING_GAP)]
    text = list[RowBlock]()
    footnotes = list[RowBlock]()
    for part in find_parts(_pieces(lines, wholes, pictures, sheet), across):
        own_lines = [lines[row] for row in part if row < len(lines)]
        own_wholes = [wholes[row - len(lines)] for row in part if 0 <= row - len(lines) < len(wholes)]
        blocks = _with_kinds(_part_blocks(own_lines, own_wholes, sheet), sheet)
        foot = len(blocks) - len(list(takewhile(lambda block: block.kind == "footnote", blocks[::-1])))
        text += blocks[:foot]
        footnotes += blocks[foot:]
    return text + footnotes + figures + edges


def _body(phrases: list[Phrase], horizontal: bool) -> Body:
    """The text has the largest size in which a good part of the page is set."""
    lines = [phrase for phrase in phrases if phrase.horizontal == horizontal] or phrases
    em = float(np.percentile(np.repeat([each.em for each in lines], [len(each.scores) for each in lines]), 65))
    boxes = in_frame(np.array([each.box for each in lines if each.em > _SMALL * em]), horizontal)
    is_below = (boxes[:, :1] < boxes[:, 2]) & (boxes[:, 0] < boxes[:, 2:3]) & (boxes[:, 1] > boxes[:, 1:2] + em / 2)
    gaps = np.where(is_below, boxes[:, 1] - boxes[:, 3:], np.inf).min(1)
    return Body(horizontal, em, float(np.percentile(gaps[gaps < np.inf], 40)) if (gaps < np.inf).any() else em)


def _without_tables(
    phrases: list[Phrase], along: np.ndarray, across: np.ndarray, body: Body
) -> tuple[list[Phrase], list[RowBlock], np.ndarray]:
    """The phrases that are in no ruled table, those tables, and their boxes [T, 4] in the frame."""
    boxes = in_frame(np.array([phrase.box for phrase in phrases]).reshape(-1, 4), body.horizontal)
    grids = tables.find_grids(along, across, boxes, body.em)
    is_free = np.ones(len(phrases), bool)
    found = list[RowBlock]()
    for grid in grids:
        owners = np.where(is_free, grid.cells_of(boxes), -1)
        cells = [(cell, [phrases[row] for row in np.flatnonzero(owners == own)]) for own, cell in enumerate(grid.cells)]
        lines = [line._replace(cell=cell) for cell, own in cells for line in rows_of(own)]
        if lines:
            found.append(RowBlock("table", lines))
        is_free &= owners < 0
    free = [phrases[row] for row in np.flatnonzero(is_free)]
    return free, found, np.array([grid.box for grid in grids]).reshape(-1, 4)


def _pieces(lines: list[Phrase], wholes: list[RowBlock], pictures: np.ndarray, sheet: _Sheet) -> Pieces:
    em = sheet.body.em
    rules = sheet.along[geometry.sides(sheet.along)[:, 0] > _LONG_RULE * em]
    boxes = [line.box for line in lines] + [whole.box for whole in wholes]
    written = in_frame(np.array(boxes).reshape(-1, 4), sheet.body.horizontal)
    large = np.vstack([written[len(lines) :], pictures])
    return Pieces(
        boxes=np.vstack([written, pictures, rules]),
        ems=np.r_[[line.em for line in lines], np.full(len(large) + len(rules), em)],
        lines=np.r_[np.ones(len(lines)), geometry.sides(large)[:, 1] / (_PITCH * em), np.zeros(len(rules))],
        is_prose=np.r_[[_PROSE.search(line.text) is not None for line in lines], np.zeros(len(large) + len(rules))] > 0,
    )


def _part_blocks(lines: list[Phrase], wholes: list[RowBlock], sheet: _Sheet) -> list[RowBlock]:
    """The blocks of one part, from its top. One that crosses the lines comes before those that it stands beside."""
    blocks = list(_blocks(rows_of(lines), [sheet.framed(whole.box)[1] for whole in wholes], sheet))
    head = min((sheet.framed(line.box)[0] for line in lines), default=None)
    tops = [sheet.framed(block.box)[1] for block in blocks] + [sheet.framed(each.box)[1] - each.em for each in wholes]
    every = [block._replace(head=head) for block in blocks] + wholes
    return [every[place] for place in np.argsort(tops, kind="stable")]


def _blocks(rows: list[Row], breaks: list[float], sheet: _Sheet) -> Iterator[RowBlock]:
    """`breaks` are the heights at which other blocks begin."""
    spans = [in_frame(np.array([phrase.box for phrase in row.phrases]), sheet.body.horizontal) for row in rows]
    block = list[Row]()
    place = 0
    while place < len(rows):
        columns = tables.aligned_table(spans[place:])
        if block and (columns or _begins_block(block, rows[place], breaks, sheet)):
            yield RowBlock("text", block)
            block = []
        if columns:
            yield RowBlock("table", list(_cells(rows[place : place + len(columns)], columns)))
        else:
            block.append(rows[place])
        place += len(columns) or 1
    if block:
        yield RowBlock("text", block)


def _cells(rows: list[Row], columns: list[np.ndarray]) -> Iterator[Row]:
    for number, (row, own) in enumerate(zip(rows, columns, strict=True)):
        for column in np.unique(own).tolist():
            members = np.flatnonzero(own == column)
            yield Row(
                [row.phrases[each] for each in members], [row.places[each] for each in members], Cell(number, column)
            )


def _begins_block(block: list[Row], row: Row, breaks: list[float], sheet: _Sheet) -> bool:
    em = RowBlock("text", block[-3:]).em
    last = sheet.framed(block[-1].box)
    box = sheet.framed(row.box)
    # A few glyphs show their size badly.
    tolerance = _OTHER_SIZE + 0.3 / min(len(row.text), sum(len(each.text) for each in block))
    is_other_size = not 1 / tolerance < row.em / em < tolerance
    is_set_off = box[1] - last[3] > sheet.body.leading * max(1, em / sheet.body.em) + _SET_OFF * em
    is_caption = CAPTION_START.match(row.text) and _is_by_illustration(box, sheet) and last[3] < box[1] - 0.8 * em
    is_broken = is_caption or any(last[1] < top - sheet.body.em < box[1] for top in breaks)
    return is_other_size or is_set_off or is_broken or _has_rule_before(box, last[3] + 0.3 * em, sheet)


def _is_by_illustration(box: np.ndarray, sheet: _Sheet) -> bool:
    return bool((geometry.distance(box, sheet.illustrations) < _CAPTION_REACH * sheet.body.em).any())


def _has_rule_before(box: np.ndarray, after: float, sheet: _Sheet) -> bool:
    starts, _, ends, _ = sheet.along.T
    heights = geometry.centres(sheet.along)[:, 1]
    is_long = ends - starts > 0.6 * _LONG_RULE * sheet.body.em
    return bool((is_long & (heights > after) & (heights < box[1]) & (starts < box[2]) & (ends > box[0])).any())


def _with_kinds(blocks: list[RowBlock], sheet: _Sheet) -> list[RowBlock]:
    named = list[RowBlock]()
    for block in blocks:
        named.append(block._replace(kind=_kind(block, named[-1].kind if named else None, len(blocks) > 1, sheet)))
    return named


def _kind(block: RowBlock, previous: BlockKind | None, has_neighbours: bool, sheet: _Sheet) -> BlockKind:
    if block.kind != "text":
        return block.kind
    em = sheet.body.em
    box = sheet.framed(block.box)
    is_small = block.em < _SMALL * em
    text = block.rows[0].text
    is_by_illustration = _is_by_illustration(box, sheet) and len(block.rows) <= _MOST_CAPTION_LINES
    if is_by_illustration and CAPTION_START.match(text) and not _SENTENCE.search(text):
        return "caption"
    is_under_rule = _has_rule_before(box, box[1] - 2 * em, sheet) and previous is not None
    if is_small and (previous == "footnote" or is_under_rule or (previous and _NOTE_START.match(text))):
        return "footnote"
    if is_small and is_by_illustration:
        return "caption"
    is_sentence = any(_SENTENCE.search(row.text) for row in block.rows)
    is_large = block.em > _LARGE * em and len(block.rows) <= _MOST_HEADING_LINES
    is_apart = len(block.rows) == 1 and has_neighbours and not is_small and "，" not in text
    return "heading" if (is_large or is_apart) and not is_sentence else "text"
