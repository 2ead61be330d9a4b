"""Glyphs in reading order, as arrays."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wenyuan.layout import groups


class Lines(NamedTuple):
    """One row for each glyph. A *run* is glyphs that follow each other straight on: body text, or half of a note."""

    detection: np.ndarray
    line: np.ndarray  # rises from line to line
    run: np.ndarray  # rises from run to run
    place: np.ndarray  # Role.BODY, RIGHT or LEFT
    start: np.ndarray  # along the line, where what stands before its run ends: another run, a rule or the block's head
    region: np.ndarray  # into REGIONS
    horizontal: np.ndarray
    block: np.ndarray  # rises from block to block
    kind: np.ndarray  # of its block, into BLOCK_KINDS
    cell: np.ndarray  # [N, 4]: the fields of a Cell, or NO_CELL

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts one after another, with lines and runs numbered from 0."""
        empty = cls(*(np.empty(0, kind) for kind in (int, int, int, int, float, int, bool, int, int, (int, 4))))
        whole = cls(*map(np.concatenate, zip(empty, *parts, strict=True)))
        part = np.repeat(np.arange(len(parts)), [len(each.line) for each in parts])
        return whole._replace(line=groups.numbered(part, whole.line), run=groups.numbered(part, whole.run))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))
