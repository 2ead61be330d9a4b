"""What was read. These records pass between stages, fill the archive and feed the exporters."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Direction = Literal["vertical", "horizontal"]
# `strip` is the centre strip of a leaf, `margin` lies outside the frame, and `red` is the layer of red ink.
Region = Literal["body", "strip", "margin", "red"]
# The half of a double-line note in which a glyph stands.
NoteHalf = Literal["right", "left"]


class Box(NamedTuple):
    """Pixels of the upright scan, from its top left. `right` and `bottom` lie just outside."""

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


@dataclass(frozen=True)
class Line:
    """A column, a horizontal line or a table cell, with its glyphs in reading order."""

    glyphs: tuple[Glyph, ...]
    region: Region

    @property
    def text(self) -> str:
        return "".join(glyph.char for glyph in self.glyphs)


@dataclass(frozen=True)
class Page:
    width: int
    height: int
    direction: Direction
    skew: float  # degrees by which the scan was turned anticlockwise to straighten it
    lines: tuple[Line, ...]
    unread: tuple[Box, ...]  # ink that was taken for no character

    @property
    def glyphs(self) -> list[Glyph]:
        return [glyph for line in self.lines for glyph in line.glyphs]

    @property
    def text(self) -> str:
        """The body, a line for each column, with notes inline."""
        return "".join(f"{line.text}\n" for line in self.lines if line.region == "body")
