"""Ink among the text that cannot be read: a blot, an uncut block, a fishtail, a glyph beyond recognition."""

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry

_INKED = 128
# Such a patch is about as large as a glyph each way, and has more ink than a corner of two rules has.
_SIDES, _LEAST_FILLED = (0.55, 1.5), 0.3
# In glyph sizes: no stroke is this thick. A fishtail fills its column's width, which a glyph does not.
_SOLID, _FISHTAIL_WIDTHS, _TALLEST_FISHTAIL = 0.55, (1.15, 2.5), 2.5
_FULLY_INKED, _BLOTTED = 200, 0.7


def solid_patches(darkness: np.ndarray, size: float) -> np.ndarray:
    """The boxes [M, 4] of the ink that is too thick to be strokes."""
    side = 2 * round(_SOLID * size / 2) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    solid = cv2.morphologyEx((darkness > _FULLY_INKED).view(np.uint8), cv2.MORPH_OPEN, disc)
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    corners, sides = np.hsplit(np.array([cv2.boundingRect(each) for each in outlines], float).reshape(-1, 4), 2)
    return np.c_[corners, corners + sides]


def fishtails(solids: np.ndarray, size: float) -> np.ndarray:
    """Those of the solid patches [M, 4] that may be the mark of a centre strip."""
    widths, heights = geometry.sides(solids).T / size
    return solids[(widths > _FISHTAIL_WIDTHS[0]) & (widths < _FISHTAIL_WIDTHS[1]) & (heights < _TALLEST_FISHTAIL)]


def are_blots(boxes: np.ndarray, solids: np.ndarray) -> np.ndarray:
    """Which of the boxes [N, 4] hold mostly solid ink."""
    covered = geometry.shared_area(boxes[:, None], solids[None]).sum(1)
    return covered > _BLOTTED * geometry.sides(boxes).prod(1)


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
