"""Gradient directions: line elements taken further, to eight directions and to shades of grey."""

import numpy as np

from wenyuan.compiled import compiled, compiled_inline
from wenyuan.glyphs.normalization import Warp, place
from wenyuan.glyphs.zones import pool

DIRECTIONS = 8
MAP_CELLS = 16
# Weaker gradients, as a share of a sharp edge's, are the blur's tail.
_FAINTEST = 0.06


def direction_maps(glyph: np.ndarray, warp: Warp) -> np.ndarray:
    """The length of edge that faces each of eight directions, on a normalized grid, as [8, 16, 16].

    The Sobel gradient of the lightly blurred glyph is split between the two nearest multiples of 45° by the
    parallelogram rule. Plane k holds ink that lies k x 45° clockwise from the right of its edge.
    """
    return _direction_maps(glyph, *warp)


def gradient_features(glyph: np.ndarray, warp: Warp) -> np.ndarray:
    """The direction maps summed in fuzzy zones, as [8, 8, 8]."""
    return pool(direction_maps(glyph, warp), "fuzzy")


@compiled
def _blurred(glyph: np.ndarray) -> np.ndarray:
    """A 1-2-1 blur, with two pixels of paper on every side."""
    height, width = glyph.shape
    padded = np.zeros((height + 6, width + 6), np.int16)
    for y in range(height):
        for x in range(width):
            padded[y + 3, x + 3] = glyph[y, x]
    blurred = np.empty((height + 4, width + 4), np.int16)
    rows = np.empty(width + 6, np.int16)
    for y in range(height + 4):
        for x in range(width + 6):
            rows[x] = padded[y, x] + 2 * padded[y + 1, x] + padded[y + 2, x]
        for x in range(width + 4):
            blurred[y, x] = rows[x] + 2 * rows[x + 1] + rows[x + 2]
    return blurred


@compiled
def _direction_maps(glyph: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    height, width = glyph.shape
    ink = _blurred(glyph)
    unit = 1 / (255 * 16 * 8)
    maps = np.zeros((DIRECTIONS, MAP_CELLS + 2, MAP_CELLS + 2), np.float32)
    for y in range(height + 2):
        above, level, below = ink[y], ink[y + 1], ink[y + 2]
        inside_y = min(max(y - 1, 0), height - 1)
        for x in range(width + 2):
            gx = (above[x + 2] - above[x] + 2 * (level[x + 2] - level[x]) + below[x + 2] - below[x]) * unit
            gy = (below[x] - above[x] + 2 * (below[x + 1] - above[x + 1]) + below[x + 2] - above[x + 2]) * unit
            ax, ay = abs(gx), abs(gy)
            if ax + ay < _FAINTEST:
                continue
            inside_x = min(max(x - 1, 0), width - 1)
            u, du = place(across, inside_x, (inside_y + 0.5) / height)
            v, dv = place(down, inside_y, (inside_x + 0.5) / width)
            # The edge runs at right angles to the gradient, and is stretched by the warp along that line.
            stretch = np.sqrt(((gy * du) ** 2 + (gx * dv) ** 2) / (gx * gx + gy * gy))
            straight = (0 if gx > 0 else 4) if ax > ay else (2 if gy > 0 else 6)
            diagonal = (1 if gx > 0 else 3) if gy > 0 else (7 if gx > 0 else 5)
            row, column = v * (MAP_CELLS - 1) + 1, u * (MAP_CELLS - 1) + 1
            _spread(maps, straight, row, column, abs(ax - ay) * stretch)
            _spread(maps, diagonal, row, column, 1.41421356 * min(ax, ay) * stretch)
    return maps[:, 1:-1, 1:-1]


@compiled_inline
def _spread(maps: np.ndarray, plane: int, row: float, column: float, amount: float) -> None:
    top, left = int(row), int(column)
    lower, right = (row - top) * amount, column - left
    upper = amount - lower
    maps[plane, top, left] += upper - upper * right
    maps[plane, top, left + 1] += upper * right
    maps[plane, top + 1, left] += lower - lower * right
    maps[plane, top + 1, left + 1] += lower * right
