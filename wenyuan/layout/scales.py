"""Finding the glyphs of a page of which nothing is known, by looking at it at several scales."""

import numpy as np

from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections, Detector
from wenyuan.layout.views import ENOUGH_GLYPHS

# The first look has this many pixels, but keeps the short side of a scroll this long. Most pages need no other.
_FIRST_PIXELS, _SHORTEST_SIDE = 300_000, 400
_OTHER_SCALES, _MOST_PIXELS, _MOST_ENLARGED = (2.2, 0.45, 4.8, 0.2), 8_000_000, 2.3
# Glyphs of a size in this range are seen clearly.
_CLEAR_SIZES = 9, 50


def find_at_any_scale(darkness: np.ndarray, detector: Detector) -> Detections | None:
    """The page's characters, surest first, in its own pixels. A page without any gives None."""
    first = min(1.0, max(np.sqrt(_FIRST_PIXELS / darkness.size), _SHORTEST_SIDE / min(darkness.shape)))
    others = [first * factor for factor in _OTHER_SCALES]
    others = [each for each in others if each <= _MOST_ENLARGED and each**2 * darkness.size <= _MOST_PIXELS]
    best, most = None, 0.0
    for scale in [first, *others] if darkness.any() else []:
        image, to_page = affine.resized(darkness, scale)
        found = detector(image).glyphs.characters
        # At too fine a scale the parts of a glyph pass for glyphs, so each counts by its length.
        amount = float(found.scores**4 @ geometry.sides(found.boxes).max(1)) / scale
        if amount <= most:
            continue
        best, most = found.moved(to_page), amount
        if len(found.boxes) >= ENOUGH_GLYPHS and _CLEAR_SIZES[0] < geometry.usual_size(found.boxes) < _CLEAR_SIZES[1]:
            break
    return best
