"""Specks, and the stipple that a seal or show-through leaves in a bilevel scan."""

import cv2
import numpy as np

from wenyuan.layout.blots import Blots, find_blots
from wenyuan.layout.morphology import count, grown

# More specks than this in a square of two characters is stipple. Worn type has about half as many.
_STIPPLE = 30


def without_stipple(ink: np.ndarray, blots: Blots, size: float) -> np.ndarray:
    """Where specks crowd, keep only ink that is solid for a stroke's width. Elsewhere `ink` is returned as it is."""
    cell = max(1, int(size / 2))
    specks = np.flatnonzero(blots.area < (size / 9) ** 2)
    census = np.zeros((len(ink) // cell + 1, ink.shape[1] // cell + 1), np.uint8)
    np.add.at(census, (blots.top[specks] // cell, blots.left[specks] // cell), 1)
    crowded = (count(census, 5, 5) > _STIPPLE * 25 / 16).view(np.uint8)
    if cv2.countNonZero(crowded) < 16:
        return ink
    crowded = cv2.morphologyEx(grown(crowded, 3, 3), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    stippled = crowded.repeat(cell, 0).repeat(cell, 1)[: len(ink), : ink.shape[1]]
    density = cv2.GaussianBlur(ink * np.uint8(255), (0, 0), size / 32)
    solid = find_blots((density > 150).view(np.uint8))
    has_core = solid.holding(density > 215)
    strokes = grown(solid.mask(has_core & (solid.area > (size / 7.5) ** 2)), 3, 3) & ink
    return np.where(stippled, strokes, ink)


def specks(blots: Blots, size: float, stroke: float) -> np.ndarray:
    """Which blots are too small for a dot, unless they lie close by a larger one, as pieces of a worn stroke do."""
    dot = max(stroke, size / 12) ** 2
    near_strokes = grown(blots.mask(blots.area >= 2 * dot), 0.25 * size, 0.25 * size)
    close = near_strokes[blots.top + blots.height // 2, blots.left + blots.width // 2] > 0
    return ((blots.area < 0.7 * dot) & ~close) | (blots.area < 0.15 * dot)
