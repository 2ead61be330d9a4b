"""Directional line elements: the four strokes 横 竖 撇 捺, counted along a glyph's contour."""

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.glyphs.ink import INKED
from wenyuan.glyphs.normalization import Warp, place
from wenyuan.glyphs.zones import Zoning, pool

HORIZONTAL, VERTICAL, RISING, FALLING = range(4)
# The (row, column) step to the neighbour that makes each kind of element.
_STEPS = ((0, 1), (1, 0), (1, -1), (1, 1))
_CELLS = 32


@compiled
def contour(glyph: np.ndarray) -> np.ndarray:
    """The outline of a glyph [H, W], as booleans: ink with paper, or the image's edge, on one of its four sides."""
    height, width = glyph.shape
    ink = np.zeros((height + 2, width + 2), np.bool_)
    for y in range(height):
        for x in range(width):
            ink[y + 1, x + 1] = glyph[y, x] >= INKED
    outline = np.empty((height, width), np.bool_)
    for y in range(height):
        for x in range(width):
            enclosed = ink[y, x + 1] & ink[y + 2, x + 1] & ink[y + 1, x] & ink[y + 1, x + 2]
            outline[y, x] = ink[y + 1, x + 1] & ~enclosed
    return outline


def line_elements(glyph: np.ndarray, warp: Warp, zoning: Zoning = "fuzzy") -> np.ndarray:
    """The length of contour that runs in each direction in each zone, as [4, 8, 8].

    An element is a pair of neighbouring contour pixels. The planes are 横 (—), 竖 (|), 撇 (/) and 捺 (\\).
    Lengths are measured after normalization, in glyph widths.
    """
    return pool(_element_planes(contour(glyph), *warp), zoning)


@compiled
def _element_planes(outline: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    height, width = outline.shape
    planes = np.zeros((4, _CELLS, _CELLS), np.float32)
    for y in range(height):
        for x in range(width):
            if not outline[y, x]:
                continue
            u, du = place(across, x, (y + 0.5) / height)
            v, dv = place(down, y, (x + 0.5) / width)
            for kind in range(4):
                dy, dx = _STEPS[kind]
                if y + dy >= height or not 0 <= x + dx < width or not outline[y + dy, x + dx]:
                    continue
                # A diagonal that only cuts the corner between two straight elements is no stroke.
                if dy != 0 and dx != 0 and (outline[y, x + dx] or outline[y + dy, x]):
                    continue
                row = min(_CELLS - 1, int((v + dy * dv / 2) * _CELLS))
                column = min(_CELLS - 1, max(0, int((u + dx * du / 2) * _CELLS)))
                planes[kind, row, column] += np.sqrt((dx * du) ** 2 + (dy * dv) ** 2)
    return planes
