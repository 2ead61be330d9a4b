"""A page as arrays: its draft, whose cuts are chosen and whose characters are not, and then its reading."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from wenyuan.records.page import BLOCK_KINDS, REGIONS, Box, Cell, Direction, Glyph, Line, Mark, NoteHalf, Page, Setting

# Raised whenever the same scan and model would be cut differently, which makes stored features stale.
LAYOUT_VERSION = 4
NOTE_HALVES: tuple[NoteHalf | None, ...] = (None, "right", "left")
MARKS = "○、"
# Line elements are stored in a byte each, in units of one over this.
LINE_ELEMENT_SCALE = 400
# So many of a second reader's characters are kept for a glyph.
SECOND_READINGS = 8
_WIDTHS = {
    "box": (4,),
    "extent": (2,),
    "embedding": (0,),
    "embedding_scale": (1,),
    "line_elements": (256,),
    "cell": (4,),
    "second_points": (SECOND_READINGS,),
    "second_probabilities": (SECOND_READINGS,),
}


class SecondReadings(NamedTuple):
    """What a second reader made of some glyphs, best first. The rows of one that it was not shown are 0."""

    points: np.ndarray  # [N, SECOND_READINGS] of code points
    probabilities: np.ndarray

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.zeros((count, SECOND_READINGS), np.int32), np.zeros((count, SECOND_READINGS), np.float32))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.points[rows], self.probabilities[rows])

    @property
    def are_seen(self) -> np.ndarray:
        return self.points[:, 0] > 0


class Cuts(NamedTuple):
    """One row for each glyph, in reading order."""

    line: np.ndarray  # [N]
    region: np.ndarray  # [N], into REGIONS
    note: np.ndarray  # [N], into NOTE_HALVES
    box: np.ndarray  # [N, 4], in the scan
    gap: np.ndarray  # [N]: the blank places before it in its line
    extent: np.ndarray  # [N, 2]: width and height in the page's ems
    embedding: np.ndarray  # [N, D] int8
    embedding_scale: np.ndarray  # [N, 1]
    line_elements: np.ndarray  # [N, 256] uint8; or [N, 0] in a draft that is not stored
    ink: np.ndarray  # [N] of bytes: each glyph, packed
    shades: np.ndarray  # [N] of bytes: what its greys add to that; None from an older archive
    block: np.ndarray  # [N]
    kind: np.ndarray  # [N]: of its block, into BLOCK_KINDS
    horizontal: np.ndarray  # [N] bool
    cell: np.ndarray  # [N, 4]: the fields of a Cell; -1 outside tables
    given: np.ndarray  # [N]: the code point of a sign, or of a PDF's own text; 0 for a glyph that the model is to read
    given_probability: np.ndarray  # [N]
    second_points: np.ndarray  # [N, SECOND_READINGS]: the fields of a SecondReadings
    second_probabilities: np.ndarray


@dataclass(frozen=True)
class Draft:
    """What the archive's feature table stores."""

    width: int
    height: int
    direction: Direction
    skew: float
    cuts: Cuts
    embedding_id: str  # of the network that cut it
    unread: np.ndarray = field(default_factory=lambda: np.empty((0, 4), int))  # [M, 4], in the scan
    marks: np.ndarray = field(default_factory=lambda: np.empty((0, 5), int))  # [M, 5]: a box, then a place in MARKS
    # How many of the body's glyphs are expected to be missing, and to be out of their order.
    missed: float = 0.0
    misplaced: float = 0.0
    is_handwritten: bool = False  # in a running hand, with the punctuation and digits of a modern page


class PageReading(NamedTuple):
    """What was read, with a row for each of the draft's cuts."""

    draft: Draft
    candidates: np.ndarray  # [N, K] of strings, best first
    probabilities: np.ndarray  # [N, K]
    confidence: np.ndarray  # [N]
    expected_accuracy: float
    aside_accuracy: float | None
    flags: tuple[str, ...]
    model: str

    @property
    def text(self) -> str:
        """The body, a line for each column, with notes inline."""
        in_body = self.draft.cuts.region == 0
        ends_line = np.diff(self.draft.cuts.line[in_body], append=-1) != 0
        characters = self.candidates[in_body, 0]
        characters[ends_line] += "\n"
        return "".join(characters)

    def page(self) -> Page:
        """The same, with an object for each line and glyph."""
        draft = self.draft
        cuts = self.draft.cuts
        columns = self.candidates, self.probabilities, self.confidence, cuts.box, cuts.note, cuts.gap
        glyphs = [
            Glyph(chars[0], Box(*box), confidence, NOTE_HALVES[note], tuple(zip(chars, shares, strict=True)), gap=gap)
            for chars, shares, confidence, box, note, gap in zip(*(each.tolist() for each in columns), strict=True)
        ]
        starts = np.flatnonzero(np.diff(cuts.line, prepend=-1)).tolist()
        lines = (_line(cuts, start, glyphs[start:end]) for start, end in pairwise([*starts, len(glyphs)]))
        return Page(
            width=draft.width,
            height=draft.height,
            direction=draft.direction,
            skew=draft.skew,
            lines=tuple(lines),
            unread=tuple(Box(*box) for box in draft.unread.tolist()),
            marks=tuple(Mark(MARKS[kind], Box(*box)) for *box, kind in draft.marks.tolist()),
            expected_accuracy=self.expected_accuracy,
            aside_accuracy=self.aside_accuracy,
            flags=self.flags,
            model=self.model,
        )


def _line(cuts: Cuts, first: int, glyphs: list[Glyph]) -> Line:
    direction: Direction = "horizontal" if cuts.horizontal[first] else "vertical"
    setting = Setting(int(cuts.block[first]), BLOCK_KINDS[cuts.kind[first]], direction)
    cell = Cell(*cuts.cell[first].tolist()) if cuts.cell[first, 0] >= 0 else None
    return Line(tuple(glyphs), REGIONS[cuts.region[first]], setting, cell)


def joined(parts: list[Cuts]) -> Cuts:
    """All the rows of the parts."""
    filled = [part for part in parts if len(part.line)]
    if not filled:
        return Cuts(*(np.empty((0, *_WIDTHS.get(name, ())), int) for name in Cuts._fields))
    return Cuts(*(np.concatenate(column) for column in zip(*filled, strict=True)))
