"""A glyph's own shades of grey, laid out as planes of the direction maps' size."""

import numpy as np

from wenyuan.glyphs.gradients import MAP_CELLS
from wenyuan.glyphs.normalization import kept_aspects
from wenyuan.glyphs.resampling import Taps, covering_taps, resample
from wenyuan.glyphs.stacks import GlyphStack
from wenyuan.runtime.compiled import compiled

# A cell of the maps holds this many pixels each way.
_PIXELS_IN_CELL = 2
PIXEL_PLANES = _PIXELS_IN_CELL**2
_SIDE = _PIXELS_IN_CELL * MAP_CELLS


def pixel_planes(glyphs: GlyphStack) -> np.ndarray:
    """Each glyph scaled to 32 x 32 bytes, as [N, 4, 16, 16]: a plane for each place within a cell.

    A glyph keeps the aspect that it has under `fit_warp`.
    """
    shapes = (_SIDE * kept_aspects(glyphs.shapes)).round().clip(1).astype(np.int64)
    planes = np.zeros((len(shapes), PIXEL_PLANES, MAP_CELLS, MAP_CELLS), np.uint8)
    lines = np.empty((_SIDE, glyphs.side), np.float32)
    scaled = np.empty((_SIDE, _SIDE), np.uint8)
    _scale_all(glyphs, shapes, Taps.empty(_SIDE), Taps.empty(_SIDE), lines, scaled, planes)
    return planes


@compiled
def _scale_all(
    glyphs: GlyphStack,
    shapes: np.ndarray,
    rows: Taps,
    columns: Taps,
    lines: np.ndarray,
    scaled: np.ndarray,
    planes: np.ndarray,
) -> None:
    for number in range(len(shapes)):
        height, width = shapes[number, 0], shapes[number, 1]
        covering_taps(glyphs.shapes[number, 0], height, rows)
        covering_taps(glyphs.shapes[number, 1], width, columns)
        resample(glyphs.pixels[number], rows, height, columns, width, lines, scaled)
        for y in range(height):
            row = np.uint32(y + (_SIDE - height) // 2)
            for x in range(width):
                column = np.uint32(x + (_SIDE - width) // 2)
                plane = row % _PIXELS_IN_CELL * _PIXELS_IN_CELL + column % _PIXELS_IN_CELL
                planes[number, plane, row // _PIXELS_IN_CELL, column // _PIXELS_IN_CELL] = scaled[y, x]
