"""Finding the glyphs of a page of which nothing is known, by looking at it at several scales."""

import cv2
import numpy as np

from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections, Detector
from wenyuan.layout.views import ENOUGH_GLYPHS

# The first look has this many pixels, but keeps the short side of a scroll this long. Most pages need no other.
_FIRST_PIXELS = 300_000
_SHORTEST_SIDE = 400
_OTHER_SCALES = (2.2, 0.45, 4.8, 0.2)
_MOST_PIXELS = 8_000_000
_MOST_ENLARGED = 2.3
# Glyphs of a size in this range are seen clearly, if they have this score.
# Much smaller ones run together, and have not.
_CLEAR_SIZES = (9, 50)
_CLEAR = 0.68
_LEAST_INK = 0.3
# A frame or a rule is this dark, and straight for so many pixels.
_RULE_SHADE = 128
_RULE = np.ones((1, 61), np.uint8)


def find_at_any_scale(darkness: np.ndarray, detector: Detector) -> Detections | None:
    """The page's characters, surest first, in its own pixels. A page without any gives None."""
    if not darkness.any():
        return None
    first = min(1.0, max(np.sqrt(_FIRST_PIXELS / darkness.size), _SHORTEST_SIDE / min(darkness.shape)))
    others = [first * factor for factor in _OTHER_SCALES]
    others = [each for each in others if each <= _MOST_ENLARGED and each**2 * darkness.size <= _MOST_PIXELS]
    best = None
    most = 0.0
    for scale in [first, *others]:
        image, to_page = affine.resized(darkness, scale)
        found = detector(image).glyphs.characters
        # At too fine a scale the parts of a glyph pass for glyphs, so each counts by its length.
        amount = float(found.scores**4 @ geometry.sides(found.boxes).max(1)) / scale
        if amount <= most:
            continue
        best = found.moved(to_page)
        most = amount
        is_clear = _CLEAR_SIZES[0] < geometry.usual_size(found.boxes) < _CLEAR_SIZES[1] and found.scores.mean() > _CLEAR
        # Where they hold little of the ink, they may be only the headlines over a text that is too fine to be seen.
        is_whole = scale != first or _share_of_ink(image, found.boxes) > _LEAST_INK
        if is_clear and is_whole and len(found.boxes) >= ENOUGH_GLYPHS:
            break
    return best


def _share_of_ink(darkness: np.ndarray, boxes: np.ndarray) -> float:
    """Without the frame and the rules, which hold most of the ink of a page with few glyphs."""
    is_dark = cv2.dilate((darkness > _RULE_SHADE).view(np.uint8), None)
    is_ruled = cv2.morphologyEx(is_dark, cv2.MORPH_OPEN, _RULE) | cv2.morphologyEx(is_dark, cv2.MORPH_OPEN, _RULE.T)
    darkness = darkness * (1 - is_ruled)
    inside = (darkness[top:bottom, left:right].sum() for left, top, right, bottom in boxes.clip(0).astype(int).tolist())
    return sum(inside) / max(1, darkness.sum())
