"""Ink among the text that the detector passed over: a blot, an uncut block, a glyph beyond recognition."""

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry

_INKED = 128
# Such a patch is about as large as a glyph each way, and has more ink than a corner of two rules has.
_SIDES, _LEAST_FILLED = (0.55, 1.5), 0.3


def leftovers(darkness: np.ndarray, found: np.ndarray, size: float) -> np.ndarray:
    """The boxes [M, 4] of the patches of ink on a page that lie among the `found` boxes [N, 4], and in none of them."""
    ink = (darkness > _INKED).view(np.uint8)
    for left, top, right, bottom in (found + (-1, -1, 2, 2)).clip(0).astype(int).tolist():
        ink[top:bottom, left:right] = 0
    patches = cv2.connectedComponentsWithStats(ink)[2][1:]
    corners, sides, areas = patches[:, :2], patches[:, 2:4], patches[:, 4]
    boxes = np.c_[corners, corners + sides].astype(float)
    middles = geometry.centres(boxes)
    is_among = (middles > found[:, :2].min(0)) & (middles < found[:, 2:].max(0))
    is_sized = (sides > _SIDES[0] * size) & (sides < _SIDES[1] * size)
    return boxes[(is_among & is_sized).all(1) & (areas > _LEAST_FILLED * sides.prod(1))]
