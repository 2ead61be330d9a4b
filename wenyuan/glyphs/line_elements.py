"""Directional line elements: the four strokes 横 竖 撇 捺, counted along a glyph's contour."""

import math

import numpy as np

from wenyuan.glyphs.ink import INKED
from wenyuan.glyphs.normalization import Normalized, Warp, place
from wenyuan.glyphs.zones import Zoning, pool
from wenyuan.runtime.compiled import compiled

HORIZONTAL, VERTICAL, RISING, FALLING = range(4)
# The (row, column) step to the neighbour that makes each kind of element.
_STEPS = ((0, 1), (1, 0), (1, -1), (1, 1))
_CELLS = 32


def contour(glyph: np.ndarray) -> np.ndarray:
    """The outline of a glyph [H, W], as booleans: ink with paper, or the image's edge, on one of its four sides.

    A stack of glyphs [N, H, W] gives a stack of outlines.
    """
    ink = glyph >= INKED
    outline = ink.copy()
    outline[..., 1:-1, 1:-1] &= ~(ink[..., :-2, 1:-1] & ink[..., 2:, 1:-1] & ink[..., 1:-1, :-2] & ink[..., 1:-1, 2:])
    return outline


def line_elements(glyph: np.ndarray, warp: Warp, zoning: Zoning = "fuzzy") -> np.ndarray:
    """The length of contour that runs in each direction in each zone, as [4, 8, 8].

    An element is a pair of neighbouring contour pixels. The planes are 横 (—), 竖 (|), 撇 (/) and 捺 (\\).
    Lengths are measured after normalization, in glyph widths.
    """
    return stacked_line_elements(Normalized.of(glyph, warp), zoning)[0]


def stacked_line_elements(normalized: Normalized, zoning: Zoning) -> np.ndarray:
    """Those of N glyphs, as [N, 4, 8, 8]."""
    (pixels, shapes), across, down = normalized
    planes = np.zeros((len(pixels), len(_STEPS), _CELLS, _CELLS), np.float32)
    _count_elements(contour(pixels), shapes, across, down, planes)
    return pool(planes, zoning)


@compiled
def _count_elements(
    outlines: np.ndarray, shapes: np.ndarray, across: np.ndarray, down: np.ndarray, planes: np.ndarray
) -> None:
    for number in range(len(outlines)):
        outline = outlines[number]
        height, width = shapes[number, 0], shapes[number, 1]
        for y in range(height):
            for x in range(width):
                if not outline[y, x]:
                    continue
                u, du = place(across[number], x, (y + 0.5) / height)
                v, dv = place(down[number], y, (x + 0.5) / width)
                for kind in range(4):
                    dy, dx = _STEPS[kind]
                    if y + dy >= height or not 0 <= x + dx < width or not outline[y + dy, x + dx]:
                        continue
                    # A diagonal that only cuts the corner between two straight elements is no stroke.
                    if dy != 0 and dx != 0 and (outline[y, x + dx] or outline[y + dy, x]):
                        continue
                    row = min(_CELLS - 1, int((v + dy * dv / 2) * _CELLS))
                    column = min(_CELLS - 1, max(0, int((u + dx * du / 2) * _CELLS)))
                    planes[number, kind, row, column] += math.sqrt(dx * dx * du * du + dy * dv * dv)
