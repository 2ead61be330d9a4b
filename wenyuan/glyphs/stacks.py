"""Many glyphs in one array, which is how compiled loops take them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wenyuan.runtime.compiled import compiled_step

# The processor works on this many floats at once, so rows are worked in multiples of it.
LANES = 8


class GlyphStack(NamedTuple):
    """Each glyph lies at the top left of a square of paper, whose side S is a multiple of LANES."""

    pixels: np.ndarray  # [N, S, S] uint8
    shapes: np.ndarray  # [N, 2]: height and width

    @classmethod
    def blank(cls, count: int, longest_side: int) -> Self:
        side = in_lanes(longest_side)
        return cls(np.zeros((count, side, side), np.uint8), np.ones((count, 2), np.int64))

    @classmethod
    def of(cls, glyphs: Sequence[np.ndarray]) -> Self:
        stack = cls.blank(len(glyphs), max((max(glyph.shape) for glyph in glyphs), default=1))
        for number, glyph in enumerate(glyphs):
            height, width = glyph.shape
            stack.pixels[number, :height, :width] = glyph
            stack.shapes[number] = height, width
        return stack

    @property
    def side(self) -> int:
        return self.pixels.shape[1]

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.pixels[rows], self.shapes[rows])

    def glyphs(self) -> list[np.ndarray]:
        """A view of each glyph."""
        return [square[:height, :width] for square, (height, width) in zip(self.pixels, self.shapes, strict=True)]


@compiled_step
def in_lanes(length: int) -> int:
    """A length, rounded up to a multiple of LANES."""
    return (length + LANES - 1) // LANES * LANES
