"""Headings and paragraphs, from the indents and the ends of columns."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Literal, NamedTuple

import numpy as np

from wenyuan.archive.reader import Reading
from wenyuan.edition.leaves import juan_in
from wenyuan.language.variants import fold_for_search
from wenyuan.records.page import BlockKind, Line, Page, upright

# A column that ends this many glyphs above the foot of its tier ends a paragraph.
_SHORT_BY = 1.3
# A page whose longest column has less than this share of the usual length has no full one.
_FULL_SHARE, _REMEMBERED_PAGES = 0.8, 9
_LONGEST_HEADING = 18
_HEADING_END = re.compile(fold_for_search("(第[一二三四五六七八九十廿卅百]+[上中下]?|[序敘跋篇]|目錄|提要|凡例)$"))
# Out of respect these begin a new, raised column in the middle of a sentence (擡頭).
_HONOURED = fold_for_search("皇聖御天國朝上欽詔諭旨宸睿帝廟陵勅敕命恩")


PassageKind = Literal["juan", "heading", "paragraph", "caption", "footnote", "table", "gap"]


class Column(NamedTuple):
    reading: Reading
    line: Line
    kind: BlockKind  # of its block
    opens_block: bool
    is_short: bool
    is_first: bool  # on its page, whose indents count from a head of its own
    is_raised: bool  # out of respect

    @property
    def main_text(self) -> str:
        return "".join(glyph.char for glyph in self.line.glyphs if not glyph.note)


@dataclass
class Stretch:
    """A heading, a paragraph or a table. A page without text stands in it as a Reading, so that it keeps its place."""

    parts: list[Column | Reading] = field(default_factory=list)

    @property
    def columns(self) -> list[Column]:
        return [part for part in self.parts if isinstance(part, Column)]

    @property
    def kind(self) -> PassageKind:
        if not self.columns:
            return "gap" if any(isinstance(part, Reading) and part.is_gap for part in self.parts) else "paragraph"
        first = self.columns[0]
        if first.kind == "heading":
            return "juan" if juan_in(first.main_text) else "heading"
        if first.kind == "table" or first.kind == "caption" or first.kind == "footnote":
            return first.kind
        if len(self.columns) > 1:
            return "paragraph"
        if not first.is_short or not 0 < len(first.main_text) <= _LONGEST_HEADING:
            return "paragraph"
        if juan_in(first.main_text):
            return "juan"
        is_set_off = first.line.indent > 1 or any(glyph.follows_wide_gap for glyph in first.line.glyphs)
        return "heading" if is_set_off or _HEADING_END.search(fold_for_search(first.main_text)) else "paragraph"


def find_stretches(readings: Iterable[Reading]) -> Iterator[Stretch]:
    """A book's stretches in order. A paragraph may run over many pages."""
    stretch, recent = Stretch(), deque[Column](maxlen=3)
    lengths: deque[float] = deque(maxlen=_REMEMBERED_PAGES)
    for reading in readings:
        if reading.is_gap:
            yield from [stretch] if stretch.parts else ()
            yield Stretch([reading])
            stretch = Stretch()
            recent.clear()
            continue
        columns = _columns(reading, lengths)
        if not columns and stretch.kind == "table":
            yield stretch
            stretch = Stretch()
            recent.clear()
        if not columns:
            stretch.parts.append(reading)
        for column in columns:
            if _begins_stretch(column, list(recent)) if recent else stretch.parts and column.kind == "table":
                yield stretch
                stretch = Stretch()
                recent.clear()
            stretch.parts.append(column)
            recent.append(column)
    if stretch.parts:
        yield stretch


def _begins_stretch(column: Column, recent: list[Column]) -> bool:
    last = recent[-1]
    if column.kind != "text" or last.kind != "text":
        return column.opens_block or (column.kind == "footnote" and last.is_short)
    if column.is_raised and not juan_in(last.main_text):
        return False
    if last.is_short or (column.is_short and juan_in(column.main_text)):
        return True
    if column.is_first or (last.line.glyphs[-1].note and column.line.glyphs[0].note):
        return False
    # A paragraph's first column may be indented or hang, so only the later ones show its margin.
    if len(recent) == 1:
        return column.is_short and column.line.indent > last.line.indent + 2
    return column.line.indent > max(each.line.indent for each in recent[1:]) and not last.is_raised


def _is_raised(lines: list[Line], place: int) -> bool:
    """Whether an honoured word stands higher than the column before it or, for a page's first, the one after."""
    neighbour = lines[place - 1] if place else lines[:2][-1]
    is_honoured = fold_for_search(lines[place].glyphs[0].char)[0] in _HONOURED
    return is_honoured and lines[place].indent < neighbour.indent


def _columns(reading: Reading, lengths: deque[float]) -> list[Column]:
    """The page's body. `lengths` holds the longest columns of the pages before it, in glyphs, and gets this one's."""
    blocks = [block for block in reading.page.blocks if block.region == "body"]
    lines = [line for block in blocks for line in block.lines]
    kinds = [(block.kind, line is block.lines[0]) for block in blocks for line in block.lines]
    if not lines:
        return []
    starts, ends = _extents(upright(reading.page))
    same_tier = (starts[:, None] < ends) & (ends[:, None] > starts)
    heads, feet = np.where(same_tier, starts, np.inf).min(1), np.where(same_tier, ends, -np.inf).max(1)
    lengths.append(float((feet - heads).max()))
    is_short = (feet - ends > _SHORT_BY) | (lengths[-1] < _FULL_SHARE * median(lengths)) | (len(lines) == 1)
    return [
        Column(reading, line, *kinds[place], bool(is_short[place]), place == 0, _is_raised(lines, place))
        for place, line in enumerate(lines)
    ]


def _extents(page: Page) -> tuple[np.ndarray, np.ndarray]:
    """Where each line of the body begins and ends, in the page's larger glyphs, with its skew taken out."""
    lines = [np.array([glyph.box for glyph in line.glyphs]) for line in page.lines if line.region == "body"]
    every = np.concatenate(lines)
    size, lean = np.percentile((every[:, 2:] - every[:, :2]).max(1), 85), np.tan(np.radians(page.skew))
    spans = [
        boxes[:, [1, 3]] - lean * boxes[:, :1]
        if page.direction == "vertical"
        else boxes[:, [0, 2]] + lean * boxes[:, 1:2]
        for boxes in lines
    ]
    return np.array([each.min() for each in spans]) / size, np.array([each.max() for each in spans]) / size
