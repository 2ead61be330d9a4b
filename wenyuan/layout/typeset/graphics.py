"""What is on a page beside its text: rules and pictures. Each is known by its box."""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry

# All lengths are in ems. A rule is this long, apart from breaks this short, and no thicker than this.
_SHORTEST_RULE = 1.4
_BREAK = 0.2
_THICKEST_RULE = 0.9
_LONGER_THAN_SIGNS = 3.0
# The marks of one picture lie this close. It is at least this large each way, and has ink in this share of its box.
_PICTURE_GAP = 0.6
_SMALLEST_PICTURE = 3.5
_LEAST_COVERED = 0.25
# Pictures are sought on a copy in which an em has this many pixels.
_COARSE_EM = 6
# Ink that no line read may be writing if it has a size in this range, and fills this share of its box.
_GLYPH_SIZES = (0.55, 1.6)
_LEAST_FILLED = 0.12


class Graphics(NamedTuple):
    level_rules: np.ndarray  # [N, 4]
    upright_rules: np.ndarray  # [M, 4]
    pictures: np.ndarray  # [P, 4]
    unread: np.ndarray  # [U, 4]: what is left, and is as large as a glyph


def find_graphics(loose: np.ndarray, em: float) -> Graphics:
    """From the ink [H, W], of 0 and 1, that is no text."""
    level, level_ink = _rules(loose, em, horizontal=True)
    upright, upright_ink = _rules(loose, em, horizontal=False)
    rest = loose & ~cv2.dilate(level_ink | upright_ink, None)
    pictures = _pictures(rest, em)
    patches, areas = _regions(cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((round(em / 8),) * 2, np.uint8)))
    sides = geometry.sides(patches) / em
    is_glyph = ((sides > _GLYPH_SIZES[0]) & (sides < _GLYPH_SIZES[1])).all(1)
    is_glyph &= areas > _LEAST_FILLED * geometry.sides(patches).prod(1)
    level, upright, unread = (_outside(boxes, pictures) for boxes in (level, upright, patches[is_glyph]))
    return Graphics(level, upright, pictures, unread)


def long_rules(loose: np.ndarray, em: float, horizontal: bool) -> np.ndarray:
    """The ink [H, W] of the rules that are too long for any sign."""
    return _rules(loose, em, horizontal, _LONGER_THAN_SIGNS)[1]


def _rules(
    loose: np.ndarray, em: float, horizontal: bool, shortest: float = _SHORTEST_RULE
) -> tuple[np.ndarray, np.ndarray]:
    """Their boxes and their ink."""

    def kernel(length: float, thickness: int = 1) -> np.ndarray:
        shape = thickness, 2 * round(length * em / 2) + 1
        return np.ones(shape if horizontal else shape[::-1], np.uint8)

    # A rule that leans a little passes from one row of pixels to the next.
    whole = cv2.morphologyEx(cv2.dilate(loose, kernel(0, 3)), cv2.MORPH_CLOSE, kernel(_BREAK))
    straight = cv2.morphologyEx(whole, cv2.MORPH_OPEN, kernel(shortest))
    if not straight.any():
        return np.empty((0, 4)), straight
    thick = cv2.morphologyEx(straight, cv2.MORPH_OPEN, kernel(0, 2 * round(_THICKEST_RULE * em / 2) + 3))
    straight &= ~thick
    return _regions(straight)[0], straight


def _pictures(rest: np.ndarray, em: float) -> np.ndarray:
    scale = _COARSE_EM / em
    coarse = cv2.resize(rest * 255, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) > 25
    gap = np.ones((round(_PICTURE_GAP * _COARSE_EM) | 1,) * 2, np.uint8)
    solid = cv2.morphologyEx(cv2.morphologyEx(coarse.view(np.uint8), cv2.MORPH_CLOSE, gap), cv2.MORPH_OPEN, None)
    boxes, areas = _regions(solid)
    sides = geometry.sides(boxes)
    return boxes[(sides.min(1) > _SMALLEST_PICTURE * _COARSE_EM) & (areas > _LEAST_COVERED * sides.prod(1))] / scale


def _regions(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes [N, 4] and areas [N] of the connected regions."""
    statistics = cv2.connectedComponentsWithStats(mask)[2][1:].astype(float)
    return np.hstack([statistics[:, :2], statistics[:, :2] + statistics[:, 2:4]]), statistics[:, 4]


def _outside(boxes: np.ndarray, pictures: np.ndarray) -> np.ndarray:
    return boxes[geometry.shared_area(boxes[:, None], pictures).sum(1) < geometry.sides(boxes).prod(1) / 2]
