"""A glyph's own shades of grey, laid out as planes of the direction maps' size."""

import math
from functools import cache

import numpy as np

from wenyuan.glyphs.gradients import MAP_CELLS

# A cell of the maps holds this many pixels each way.
_PIXELS_IN_CELL = 2
PIXEL_PLANES = _PIXELS_IN_CELL**2
_SIDE = _PIXELS_IN_CELL * MAP_CELLS


def pixel_planes(glyph: np.ndarray) -> np.ndarray:
    """The glyph scaled to 32 x 32 pixels from 0 to 1, as [4, 16, 16]: a plane for each place within a cell.

    A glyph of aspect r <= 1 keeps the aspect sqrt(sin(pi r / 2)), as it does under `fit_warp`.
    """
    short = max(1, round(_SIDE * math.sqrt(math.sin(math.pi / 2 * min(glyph.shape) / max(glyph.shape)))))
    height, width = (short, _SIDE) if len(glyph) < glyph.shape[1] else (_SIDE, short)
    square = _shares(len(glyph), height) @ glyph @ _shares(glyph.shape[1], width).T
    cells = square.reshape(MAP_CELLS, _PIXELS_IN_CELL, MAP_CELLS, _PIXELS_IN_CELL).transpose(1, 3, 0, 2)
    return cells.reshape(PIXEL_PLANES, MAP_CELLS, MAP_CELLS) / 255


@cache
def _shares(old: int, new: int) -> np.ndarray:
    """How much of each pixel of a side [_SIDE, old] each old one covers, once scaled to `new` and centred."""
    edges = (_SIDE - new) // 2 + np.linspace(0, new, old + 1)
    starts = np.arange(_SIDE)[:, None]
    return (np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)).clip(0).astype(np.float32)
