"""A glyph's own shades of grey, laid out as planes of the direction maps' size."""

import cv2
import numpy as np

from wenyuan.glyphs.gradients import MAP_CELLS

# A cell of the maps holds this many pixels each way.
_PIXELS_IN_CELL = 2
PIXEL_PLANES = _PIXELS_IN_CELL**2


def pixel_planes(glyph: np.ndarray) -> np.ndarray:
    """The glyph scaled to 32 x 32 pixels from 0 to 1, as [4, 16, 16]: a plane for each place within a cell.

    A glyph of aspect r <= 1 keeps the aspect sqrt(sin(pi r / 2)), as it does under `fit_warp`.
    """
    side = _PIXELS_IN_CELL * MAP_CELLS
    short = max(1, round(side * (np.sin(np.pi / 2 * min(glyph.shape) / max(glyph.shape))) ** 0.5))
    height, width = (short, side) if len(glyph) < glyph.shape[1] else (side, short)
    top, left = (side - height) // 2, (side - width) // 2
    square = np.zeros((side, side), np.float32)
    square[top : top + height, left : left + width] = cv2.resize(glyph, (width, height), interpolation=cv2.INTER_AREA)
    cells = square.reshape(MAP_CELLS, _PIXELS_IN_CELL, MAP_CELLS, _PIXELS_IN_CELL).transpose(1, 3, 0, 2)
    return cells.reshape(PIXEL_PLANES, MAP_CELLS, MAP_CELLS) / 255
