"""A page as arrays: its draft, whose cuts are chosen and whose characters are not, and then its reading."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from wenyuan.records import Box, Direction, Glyph, Line, Mark, NoteHalf, Page, Region

# Raised whenever the same scan and model would be cut differently, which makes stored features stale.
LAYOUT_VERSION = 3
REGIONS: tuple[Region, ...] = ("body", "strip", "margin", "red")
NOTE_HALVES: tuple[NoteHalf | None, ...] = (None, "right", "left")
MARKS = "○、"
# Line elements are stored in a byte each, in units of one over this.
LINE_ELEMENT_SCALE = 400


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
        draft, cuts = self.draft, self.draft.cuts
        columns = self.candidates, self.probabilities, self.confidence, cuts.box, cuts.note, cuts.gap
        glyphs = [
            Glyph(chars[0], Box(*box), confidence, NOTE_HALVES[note], tuple(zip(chars, shares, strict=True)), gap=gap)
            for chars, shares, confidence, box, note, gap in zip(*(each.tolist() for each in columns), strict=True)
        ]
        places = zip(cuts.line.tolist(), cuts.region.tolist(), glyphs, strict=True)
        lines = (
            Line(tuple(glyph for _, _, glyph in members), REGIONS[region])
            for (_, region), members in groupby(places, key=lambda place: place[:2])
        )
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


def joined(parts: list[Cuts]) -> Cuts:
    """All the rows of the parts."""
    filled = [part for part in parts if len(part.line)]
    if not filled:
        return Cuts(*(np.empty((0, *width), int) for width in ((), (), (), (4,), (), (2,), (0,), (1,), (256,), (), ())))
    return Cuts(*(np.concatenate(column) for column in zip(*filled, strict=True)))
