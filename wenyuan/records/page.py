"""What was read. These records pass between stages, fill the archive and feed the exporters."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from statistics import median, mode
from typing import Literal, NamedTuple, get_args

from wenyuan.records.scan import Scan

Direction = Literal["vertical", "horizontal"]
# `strip` is the centre strip of a leaf, `margin` lies outside the frame, and `red` is the layer of red ink.
Region = Literal["body", "strip", "margin", "red"]
REGIONS: tuple[Region, ...] = get_args(Region)
BlockKind = Literal[
    "text", "heading", "footnote", "caption", "table", "figure", "running head", "page number", "strip", "margin"
]
BLOCK_KINDS: tuple[BlockKind, ...] = get_args(BlockKind)
REGION_OF_KIND: dict[BlockKind, Region] = {
    **dict.fromkeys(BLOCK_KINDS, "margin"),
    **dict.fromkeys(("text", "heading", "footnote", "caption", "table"), "body"),
    "strip": "strip",
}
# That of a block of which only the region is known.
KIND_OF_REGION: dict[Region, BlockKind] = {"body": "text", "strip": "strip", "margin": "margin", "red": "margin"}
# The half of a double-line note in which a glyph stands.
NoteHalf = Literal["right", "left"]
# What begins at a glyph. With `nothing`, the passage before it goes on.
Beginning = Literal["nothing", "paragraph", "juan", "heading 1", "heading 2", "heading 3"]
# The flag of a page without text. Every other flag names a cause for concern.
BLANK = "blank"


class Box(NamedTuple):
    """Pixels of the scan, from its top left. `right` and `bottom` lie just outside."""

    left: int
    top: int
    right: int
    bottom: int


class Editing(NamedTuple):
    """What an editor has decided at a glyph. What is None is left to the page and the models."""

    opening: str | None = None  # the punctuation before it
    mark: str | None = None  # the punctuation after it
    begins: Beginning | None = None
    kind: BlockKind | None = None  # of its line
    direction: Direction | None = None  # of its line


@dataclass(frozen=True)
class Glyph:
    char: str
    box: Box
    confidence: float
    note: NoteHalf | None
    candidates: tuple[tuple[str, float], ...]  # characters with their probabilities, best first
    corrected: bool = False  # whether a proofreader set or confirmed it
    gap: int = 0  # the blank places before it in its line
    editing: Editing = Editing()

    @property
    def follows_wide_gap(self) -> bool:
        """One blank place may be only loose writing, or a mark of respect. More are meant to set it off."""
        return self.gap > 1


class Mark(NamedTuple):
    """A circle or a dot that a printer or a reader put beside the line."""

    char: str  # ○ or 、
    box: Box


class Cell(NamedTuple):
    """A place in a table, counted from 0 in reading order. So a *row* of a vertical table runs down the page."""

    row: int
    column: int
    rows: int = 1  # that it spans
    columns: int = 1


# In arrays, the cell of a glyph that is in no table.
NO_CELL = Cell(-1, -1, -1, -1)


class Setting(NamedTuple):
    """The block to which a line belongs. What is None is as the line's region and its page suggest."""

    block: int = 0
    kind: BlockKind | None = None
    direction: Direction | None = None


@dataclass(frozen=True)
class Line:
    """A column or a horizontal line, with its glyphs in reading order. In a table, it ends with its cell."""

    glyphs: tuple[Glyph, ...]
    region: Region
    setting: Setting = Setting()
    cell: Cell | None = None

    @property
    def text(self) -> str:
        return "".join(glyph.char for glyph in self.glyphs)

    @property
    def indent(self) -> int:
        """The blank places at its head, counted from the highest line of its block."""
        return self.glyphs[0].gap if self.glyphs else 0


@dataclass(frozen=True)
class Block:
    """Lines of one kind, direction and size, which are read one after another."""

    kind: BlockKind
    direction: Direction
    lines: tuple[Line, ...]

    @property
    def region(self) -> Region:
        return self.lines[0].region

    @property
    def glyphs(self) -> list[Glyph]:
        return [glyph for line in self.lines for glyph in line.glyphs]

    @property
    def box(self) -> Box:
        return enclosing(self.glyphs)

    @property
    def glyph_size(self) -> float:
        """The median of its glyphs' longer sides, in pixels."""
        return median(
            max(right - left, bottom - top) for left, top, right, bottom in (each.box for each in self.glyphs)
        )

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)

    @property
    def cells(self) -> dict[Cell, list[Line]]:
        """The lines of each of a table's cells that has any, in reading order."""
        cells = dict[Cell, list[Line]]()
        for line in self.lines:
            if line.cell:
                cells.setdefault(line.cell, []).append(line)
        return cells


@dataclass(frozen=True)
class Page:
    width: int
    height: int
    direction: Direction
    skew: float  # degrees by which the scan was turned anticlockwise to straighten it, quarter turns included
    lines: tuple[Line, ...]
    unread: tuple[Box, ...]  # ink that was taken for no character
    marks: tuple[Mark, ...] = ()
    # Of the body, counting missed, invented and misplaced glyphs too; then of strips, margins and red notes.
    expected_accuracy: float = 1.0
    aside_accuracy: float | None = None
    flags: tuple[str, ...] = ()
    model: str = ""  # the name of the one that read it
    label: str = ""  # of its leaf, if an editor has set one

    @property
    def is_doubtful(self) -> bool:
        return are_concerning(self.flags)

    @property
    def glyphs(self) -> list[Glyph]:
        return [glyph for line in self.lines for glyph in line.glyphs]

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Its lines, block by block in reading order."""
        blocks = []
        for (_, kind, region), members in groupby(self.lines, key=lambda line: (*line.setting[:2], line.region)):
            lines = tuple(members)
            direction = mode(line.setting.direction or self.direction for line in lines)
            blocks.append(Block(kind or KIND_OF_REGION[region], direction, lines))
        return tuple(blocks)

    @cached_property
    def marked_boxes(self) -> frozenset[Box]:
        """Those of the glyphs by which a mark stands. It stands to the right of its glyph, and seldom above it."""
        page = upright(self)
        pairs = list(zip(self.glyphs, (glyph.box for glyph in page.glyphs), strict=True))

        def owner(mark: Box) -> Box:
            x, y = (mark.left + mark.right) / 2, (mark.top + mark.bottom) / 2
            return min(
                pairs, key=lambda pair: abs(pair[1].right - x) + abs((pair[1].top + 3 * pair[1].bottom) / 4 - y)
            )[0].box

        return frozenset(owner(mark.box) for mark in page.marks if pairs)

    @property
    def text(self) -> str:
        """The body, a line for each column, with notes inline."""
        return "".join(f"{line.text}\n" for line in self.lines if line.region == "body")


class DoubtfulPage(NamedTuple):
    expected_accuracy: float
    name: str
    flags: tuple[str, ...]
    scan: Scan | None = None  # if it was opened in this run


def enclosing(glyphs: Iterable[Glyph]) -> Box:
    lefts, tops, rights, bottoms = zip(*(glyph.box for glyph in glyphs), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def are_concerning(flags: Iterable[str]) -> bool:
    return any(flag != BLANK for flag in flags)


def quarter_turns(skew: float) -> int:
    """How many quarter turns anticlockwise, from 0 to 3, a page's skew holds."""
    return round(skew / 90) % 4


def upright(page: Page) -> Page:
    """The page with its boxes as they would be on a scan that needed no quarter turn."""
    for _ in range(quarter_turns(page.skew)):
        page = _turned(page)
    return page


def _turned(page: Page) -> Page:
    def turned(box: Box) -> Box:
        return Box(box.top, page.width - box.right, box.bottom, page.width - box.left)

    lines = (
        replace(line, glyphs=tuple(replace(each, box=turned(each.box)) for each in line.glyphs)) for line in page.lines
    )
    return replace(
        page,
        width=page.height,
        height=page.width,
        skew=(page.skew + 90) % 360 - 180,
        lines=tuple(lines),
        unread=tuple(map(turned, page.unread)),
        marks=tuple(Mark(mark.char, turned(mark.box)) for mark in page.marks),
    )
