"""What was read. These records pass between stages, fill the archive and feed the exporters."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from wenyuan.scan import Scan

Direction = Literal["vertical", "horizontal"]
# `strip` is the centre strip of a leaf, `margin` lies outside the frame, and `red` is the layer of red ink.
Region = Literal["body", "strip", "margin", "red"]
# The half of a double-line note in which a glyph stands.
NoteHalf = Literal["right", "left"]
# The flag of a page without text. Every other flag names a cause for concern.
BLANK = "blank"


class Box(NamedTuple):
    """Pixels of the scan, from its top left. `right` and `bottom` lie just outside."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Glyph:
    char: str
    box: Box
    confidence: float
    note: NoteHalf | None
    candidates: tuple[tuple[str, float], ...]  # characters with their probabilities, best first
    corrected: bool = False  # whether a proofreader set or confirmed it
    gap: int = 0  # the blank places before it in its line

    @property
    def follows_wide_gap(self) -> bool:
        """One blank place may be only loose writing, or a mark of respect. More are meant to set it off."""
        return self.gap > 1


class Mark(NamedTuple):
    """A circle or a dot that a printer or a reader put beside the line."""

    char: str  # ○ or 、
    box: Box


@dataclass(frozen=True)
class Line:
    """A column, a horizontal line or a table cell, with its glyphs in reading order."""

    glyphs: tuple[Glyph, ...]
    region: Region

    @property
    def text(self) -> str:
        return "".join(glyph.char for glyph in self.glyphs)

    @property
    def indent(self) -> int:
        """The blank places at its head, counted from the highest line of its block."""
        return self.glyphs[0].gap if self.glyphs else 0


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

    @property
    def is_doubtful(self) -> bool:
        return are_concerning(self.flags)

    @property
    def glyphs(self) -> list[Glyph]:
        return [glyph for line in self.lines for glyph in line.glyphs]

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
        Line(tuple(replace(each, box=turned(each.box)) for each in line.glyphs), line.region) for line in page.lines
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
