"""A page's lines, measured for what they show of headings and paragraphs."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wenyuan.archive.reader import Reading
from wenyuan.edition.sheets import WIDE_GAP, Row, Sheet, aspect_of
from wenyuan.language.variants import fold_for_search
from wenyuan.records.page import Block, BlockKind, Line, Page, upright

# Out of respect these begin a new, raised column in the middle of a sentence (擡頭).
_HONOURED = fold_for_search("皇聖御天國朝上欽詔諭旨宸睿帝廟陵勅敕命恩")
# A page is punctuated in type if one of so many of its glyphs is a mark.
_SPARSEST_MARKS = 30
# No heading or paragraph is indented by so many glyphs.
_LOW = 5.5


class Column(NamedTuple):
    """A line of the body. Lengths are in the page's larger glyphs."""

    place: int  # the glyphs of the body before it
    row: Row
    opens_block: bool
    indent: int
    head: float  # the blank before it, from the head of its tier
    foot: float  # the blank after it
    size: float  # of its block's glyphs, in pixels
    begins_in_note: bool
    ends_in_note: bool
    is_raised: bool  # out of respect

    @property
    def kind(self) -> BlockKind:
        return self.row.kind

    @property
    def is_low(self) -> bool:
        """Whether it begins so low that it names an author, a scribe or a sheet."""
        return self.head > max(_LOW, self.row.length / 2)


class Measured(NamedTuple):
    """A page."""

    sheet: Sheet
    columns: Sequence[Column] = ()
    longest: tuple[float, float] = (0.0, 0.0)  # of its tiers: in its larger glyphs, and in pixels
    is_typeset: bool = False  # with its punctuation
    has_checked_marks: bool = False
    is_gap: bool = False

    @classmethod
    def gap(cls) -> Self:
        return cls(Sheet(), is_gap=True)


def measure(reading: Reading) -> Measured:
    page = reading.page
    lines = [(block, line) for block in page.blocks for line in block.lines]
    rows = [_row(line, block.kind) for block, line in lines]
    sheet = Sheet.of(rows, aspect_of(page.width, page.height, page.direction == "vertical", page.skew), page.label)
    body = [(block, line, row) for (block, line), row in zip(lines, rows, strict=True) if line.region == "body"]
    if not body:
        return Measured(sheet, is_gap=reading.is_gap)
    starts, ends, size = _extents(upright(page))
    heads, feet = _tiers(starts, ends, [block for block, _, _ in body])
    sizes = {id(block): block.glyph_size for block in page.blocks}
    own = [line for _, line, _ in body]
    places = np.cumsum([0, *(len(line.glyphs) for line in own)]).tolist()
    columns = [
        Column(
            place=places[number],
            row=row,
            opens_block=line is block.lines[0],
            indent=line.indent,
            head=float(starts[number] - heads[number]),
            foot=float(feet[number] - ends[number]),
            size=sizes[id(block)],
            begins_in_note=bool(line.glyphs[0].note),
            ends_in_note=bool(line.glyphs[-1].note),
            is_raised=_is_raised(own, number),
        )
        for number, (block, line, row) in enumerate(body)
    ]
    has_checked_marks = any(glyph.editing.mark or glyph.editing.opening for line in own for glyph in line.glyphs)
    longest = float((feet - heads).max())
    return Measured(sheet, columns, (longest, longest * size), is_typeset(page), has_checked_marks)


def is_typeset(page: Page) -> bool:
    """Whether it has punctuation of its own."""
    chars = [glyph.char[0] for line in page.lines if line.region == "body" for glyph in line.glyphs]
    marks = sum(unicodedata.category(char).startswith("P") for char in chars)
    return marks * _SPARSEST_MARKS > len(chars) or (marks > 0 and page.direction == "horizontal")


def _row(line: Line, kind: BlockKind) -> Row:
    main = [glyph for glyph in line.glyphs if not glyph.note]
    text = "".join(WIDE_GAP * (glyph.follows_wide_gap and glyph is not main[0]) + glyph.char for glyph in main)
    return Row(text, len(line.glyphs), kind, (main or line.glyphs)[0].editing.begins)


def _is_raised(lines: Sequence[Line], place: int) -> bool:
    """Whether an honoured word stands higher than the nearest other columns on both its sides."""
    before = next((line for line in reversed(lines[:place]) if not _is_honoured(line)), None)
    after = next((line for line in lines[place + 1 :] if not _is_honoured(line)), None)
    beside = [line.indent for line in (before, after) if line]
    return _is_honoured(lines[place]) and lines[place].indent < min(beside, default=0)


def _is_honoured(line: Line) -> bool:
    return fold_for_search(line.glyphs[0].char)[0] in _HONOURED


def _tiers(starts: np.ndarray, ends: np.ndarray, blocks: Sequence[Block]) -> tuple[np.ndarray, np.ndarray]:
    """Where each line could begin and end: as the lines beside it do. A long block has margins of its own."""
    is_beside = (starts[:, None] < ends) & (ends[:, None] > starts)
    numbers = np.array([id(block) for block in blocks])
    has_margins = np.array([block.kind == "text" and len(block.lines) > 4 for block in blocks])
    is_beside &= (numbers[:, None] == numbers) | ~has_margins[:, None]
    return np.where(is_beside, starts, np.inf).min(1), np.where(is_beside, ends, -np.inf).max(1)


def _extents(page: Page) -> tuple[np.ndarray, np.ndarray, float]:
    """Where each line of the body begins and ends, without the skew, in the page's larger glyphs; and their size."""
    lines = [np.array([glyph.box for glyph in line.glyphs]) for line in page.lines if line.region == "body"]
    every = np.concatenate(lines)
    size = float(np.percentile((every[:, 2:] - every[:, :2]).max(1), 85))
    lean = np.tan(np.radians(page.skew))
    spans = [
        boxes[:, [1, 3]] - lean * boxes[:, :1]
        if page.direction == "vertical"
        else boxes[:, [0, 2]] + lean * boxes[:, 1:2]
        for boxes in lines
    ]
    return np.array([each.min() for each in spans]) / size, np.array([each.max() for each in spans]) / size, size
