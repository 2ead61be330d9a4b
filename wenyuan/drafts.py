"""A page whose cuts are chosen and whose characters are not. This is what the archive's feature table stores."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wenyuan.records import Direction, NoteHalf, Region

# Raised whenever the same scan and model would be cut differently, which makes stored features stale.
LAYOUT_VERSION = 2
REGIONS: tuple[Region, ...] = ("body", "strip", "margin", "red")
NOTE_HALVES: tuple[NoteHalf | None, ...] = (None, "right", "left")
MARKS = "○、"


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


@dataclass
class Draft:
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


def joined(parts: list[Cuts]) -> Cuts:
    """All the rows of the parts."""
    filled = [part for part in parts if len(part.line)]
    if not filled:
        return Cuts(*(np.empty((0, *width), int) for width in ((), (), (), (4,), (), (2,), (0,), (1,), (256,), (), ())))
    return Cuts(*(np.concatenate(column) for column in zip(*filled, strict=True)))
