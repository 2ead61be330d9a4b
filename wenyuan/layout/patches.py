"""Ink that is in no glyph's box: a blot, an uncut block, a fishtail, a glyph beyond recognition, a stroke left out."""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry

_INKED = 90
# Such a patch is about as large as a glyph each way, and has more ink than a corner of two rules has.
_SIDES = (0.55, 1.5)
_LEAST_FILLED = 0.3
# In glyph sizes: no stroke is this thick. A fishtail fills its column's width, which a glyph does not.
_SOLID = 0.55
_FISHTAIL_WIDTHS = (1.15, 2.5)
_TALLEST_FISHTAIL = 2.5
_FULLY_INKED = 200
_BLOTTED = 0.7
# A box is pale if it has less than this share of the usual ink that is so dark.
_PALE = 0.1
_DARK = 128
# In glyph sizes, a level stroke is at least this long, and lies within this height above its box.
_SHORTEST_STROKE = 0.3
_HEADROOM = 0.25


class LooseInk(NamedTuple):
    ink: np.ndarray  # [H, W] of 0 and 1
    boxes: np.ndarray  # [M, 4]: its connected patches


def solid_patches(darkness: np.ndarray, size: float) -> np.ndarray:
    """The boxes [M, 4] of the ink that is too thick to be strokes."""
    side = 2 * round(_SOLID * size / 2) + 1
    ink = (darkness > _FULLY_INKED).view(np.uint8)
    # The square within a disc is much quicker to look for, and few pages have one.
    if not cv2.erode(ink, np.ones((int(0.7 * side),) * 2, np.uint8)).any():
        return np.empty((0, 4))
    return _outlined(cv2.morphologyEx(ink, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))))


def fishtails(solids: np.ndarray, size: float) -> np.ndarray:
    """Those of the solid patches [M, 4] that may be the mark of a centre strip."""
    widths, heights = geometry.sides(solids).T / size
    return solids[(widths > _FISHTAIL_WIDTHS[0]) & (widths < _FISHTAIL_WIDTHS[1]) & (heights < _TALLEST_FISHTAIL)]


def are_blots(boxes: np.ndarray, solids: np.ndarray) -> np.ndarray:
    """Which of the boxes [N, 4] hold mostly solid ink."""
    covered = geometry.shared_area(boxes[:, None], solids[None]).sum(1)
    return covered > _BLOTTED * geometry.sides(boxes).prod(1)


def are_pale(darkness: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Which of the boxes [N, 4] hold far less dark ink than is usual among them."""
    sums = cv2.integral((darkness > _DARK).view(np.uint8))
    left, top, right, bottom = boxes.round().astype(int).clip(0, 2 * darkness.shape[::-1]).T
    dark = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    shares = dark / geometry.sides(boxes).prod(1)
    return shares < _PALE * np.median(shares)


def loose_ink(darkness: np.ndarray, claimed: np.ndarray) -> LooseInk:
    """What remains of a page when these boxes [N, 4] are rubbed out."""
    ink = (darkness > _INKED).view(np.uint8)
    for left, top, right, bottom in claimed.round().clip(0).astype(int).tolist():
        ink[top:bottom, left:right] = 0
    return LooseInk(ink, _outlined(ink))


def leftovers(loose: LooseInk, found: np.ndarray, size: float) -> np.ndarray:
    """The boxes [M, 4] of the patches that lie among the `found` boxes [N, 4], and are not one of them."""
    middles = geometry.centres(loose.boxes)
    sides = geometry.sides(loose.boxes)
    is_among = (middles > found[:, :2].min(0)) & (middles < found[:, 2:].max(0))
    is_sized = (sides > _SIDES[0] * size) & (sides < _SIDES[1] * size)
    boxes = loose.boxes[(is_among & is_sized).all(1)]
    filled = [loose.ink[top:bottom, left:right].mean() for left, top, right, bottom in boxes.astype(int).tolist()]
    is_found = geometry.shared_area(boxes[:, None], found).sum(1) > geometry.sides(boxes).prod(1) / 2
    return boxes[(np.array(filled) > _LEAST_FILLED) & ~is_found]


def with_top_strokes(loose: LooseInk, boxes: np.ndarray, is_firm: np.ndarray, size: float) -> np.ndarray:
    """The boxes [N, 4], raised over a level stroke that no firm one holds, such as the top of 元 or 三."""
    widths, heights = geometry.sides(loose.boxes).T / size
    strokes = loose.boxes[(widths > _SHORTEST_STROKE) & (heights < _HEADROOM), None]
    left, top, right = strokes[..., 0], strokes[..., 1], strokes[..., 2]
    is_spanning = (boxes[:, 0] - 2 < left) & (right < boxes[:, 2] + 2)
    is_below = is_spanning & (top < boxes[:, 1]) & (boxes[:, 1] < top + _HEADROOM * size)
    # A stroke that hangs from another box is that glyph's foot.
    is_foot = ((geometry.shared_area(strokes - (0, 2, 0, 0), boxes) > 0) & is_firm & ~is_below).any(1)
    stroke, box = np.nonzero(is_below & ~is_foot[:, None])
    raised = boxes.copy()
    np.minimum.at(raised[:, 1], box, top[stroke, 0])
    return raised


def _outlined(ink: np.ndarray) -> np.ndarray:
    """The boxes [M, 4] of the connected patches of an image of 0 and 1."""
    outlines, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    is_outer = family[0, :, 3] < 0 if len(outlines) else []
    corners, sides = np.hsplit(np.array(list(map(cv2.boundingRect, outlines)), float).reshape(-1, 4)[is_outer], 2)
    return np.hstack([corners, corners + sides])
