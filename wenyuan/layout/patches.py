"""Ink that is in no glyph's box: a blot, an uncut block, a fishtail, a glyph beyond recognition, a stroke left out."""

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry

_INKED = 128
# Such a patch is about as large as a glyph each way, and has more ink than a corner of two rules has.
_SIDES, _LEAST_FILLED = (0.55, 1.5), 0.3
# In glyph sizes: no stroke is this thick. A fishtail fills its column's width, which a glyph does not.
_SOLID, _FISHTAIL_WIDTHS, _TALLEST_FISHTAIL = 0.55, (1.15, 2.5), 2.5
_FULLY_INKED, _BLOTTED = 200, 0.7
# A level stroke is at least this dark, and in glyph sizes this long. It lies within this height above its box.
_FAINTEST_STROKE, _SHORTEST_STROKE, _HEADROOM = 90, 0.3, 0.25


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
    boxes, areas = _loose_ink(darkness > _INKED, found + (-1, -1, 2, 2))
    middles, sides = geometry.centres(boxes), geometry.sides(boxes)
    is_among = (middles > found[:, :2].min(0)) & (middles < found[:, 2:].max(0))
    is_sized = (sides > _SIDES[0] * size) & (sides < _SIDES[1] * size)
    return boxes[(is_among & is_sized).all(1) & (areas > _LEAST_FILLED * sides.prod(1))]


def with_top_strokes(darkness: np.ndarray, boxes: np.ndarray, is_firm: np.ndarray, size: float) -> np.ndarray:
    """The boxes [N, 4], raised over a level stroke that no firm one holds, such as the top of 元 or 三."""
    patches, _ = _loose_ink(darkness > _FAINTEST_STROKE, boxes[is_firm].round())
    widths, heights = geometry.sides(patches).T / size
    raised = boxes.copy()
    for stroke in patches[(widths > _SHORTEST_STROKE) & (heights < _HEADROOM)]:
        left, top, right, _ = stroke
        is_spanning = (boxes[:, 0] - 2 < left) & (right < boxes[:, 2] + 2)
        is_below = is_spanning & (top < boxes[:, 1]) & (boxes[:, 1] < top + _HEADROOM * size)
        # A stroke that hangs from another box is that glyph's foot.
        if is_below.any() and not geometry.shared_area(stroke - (0, 2, 0, 0), boxes[is_firm & ~is_below]).any():
            raised[is_below, 1] = top
    return raised


def _loose_ink(ink: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes [M, 4] and areas [M] of the patches that remain when the `found` boxes are rubbed out of `ink`."""
    for left, top, right, bottom in found.clip(0).astype(int).tolist():
        ink[top:bottom, left:right] = False
    patches = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:]
    corners, sides, areas = patches[:, :2], patches[:, 2:4], patches[:, 4]
    return np.c_[corners, corners + sides].astype(float), areas
