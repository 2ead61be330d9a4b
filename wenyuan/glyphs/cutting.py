"""Cutting a glyph out of a page by its box, with its shades of grey and without its neighbours."""

import math

import cv2
import numpy as np

from wenyuan.compiled import compiled
from wenyuan.glyphs.ink import crop

# A glyph is cut at about this many pixels: small print is enlarged before its edges are taken.
CUT_SIDE = 40
# A recognizer that did not learn from such cuts misses the thin strokes in them, and is given finer ones.
FINE_SIDE = 56
# With this many of the page's pixels to each of those, linear interpolation serves, and is several times as fast.
_SMOOTH_ENOUGH = 0.9
# A box may be this many of those pixels too tight. The window shows this many around it.
_SLACK, _WINDOW = 2, 6
# A connected component with less than this share of its ink in the box belongs to a neighbour or a rule.
_OWN_SHARE = 0.5
# But one that touches the box and ends within this many pixels of it is the glyph's own.
_REACH = 4
# Paper and ink are the shades that these shares of the box are lighter than.
_PAPER_SHARE, _INK_SHARE = 0.25, 0.96
# Contrast is stretched as if paper and ink were at least this far apart.
_LEAST_CONTRAST = 50


def cut_glyph(
    darkness: np.ndarray, box: np.ndarray, em: float, to_page: np.ndarray | None = None, side: int = CUT_SIDE
) -> np.ndarray:
    """The glyph in a box [4] of a page whose glyphs are about `em` wide.

    The box is in the pixels of `darkness`, or in those that the affine map `to_page` [3, 3] takes to them.
    """
    left, top, right, bottom = box.tolist()
    # A mark is not enlarged to the size of a character.
    step = max(right - left, bottom - top, em / 2) / side
    width, height = max(1, round((right - left) / step)), max(1, round((bottom - top) / step))
    start = (0.5 - _WINDOW) * step
    affine = np.array([[step, 0, left + start], [0, step, top + start], [0, 0, 1]])
    affine = (affine if to_page is None else to_page @ affine)[:2]
    affine[:, 2] -= 0.5  # OpenCV counts from the middle of a pixel
    size = width + 2 * _WINDOW, height + 2 * _WINDOW
    is_enlarged = math.hypot(affine[0, 0], affine[1, 0]) < _SMOOTH_ENOUGH
    interpolation = cv2.INTER_CUBIC if is_enlarged else cv2.INTER_LINEAR
    window = cv2.warpAffine(darkness, affine, size, flags=interpolation | cv2.WARP_INVERSE_MAP)
    window = _stretched(window)
    count, labels = cv2.connectedComponents((window > 110).view(np.uint8))
    return crop(_own_ink(window, labels, count))


@compiled
def _stretched(window: np.ndarray) -> np.ndarray:
    counts = np.zeros(256, np.int64)
    for y in range(_WINDOW, len(window) - _WINDOW):
        for x in range(_WINDOW, window.shape[1] - _WINDOW):
            counts[window[y, x]] += 1
    total, lighter, paper, ink = counts.sum(), 0, 0, 0
    for shade in range(256):
        paper = shade if lighter < _PAPER_SHARE * total else paper
        ink = shade if lighter < _INK_SHARE * total else ink
        lighter += counts[shade]
    # The box of a dot or of 一 may hold nothing but ink.
    paper = min(paper, ink // 2)
    gain = 255 / max(_LEAST_CONTRAST, ink - paper)
    stretched = np.empty_like(window)
    for y in range(len(window)):
        for x in range(window.shape[1]):
            stretched[y, x] = min(255.0, max(0.0, (np.int64(window[y, x]) - paper) * gain))
    return stretched


@compiled
def _own_ink(window: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The box and its slack, with foreign components and their pale edges rubbed out."""
    height, width = window.shape
    is_foreign, is_detached = _ownership(labels, count)
    own = np.zeros_like(window)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            label = labels[y, x]
            above_or_below = is_foreign[labels[y - 1, x]] or is_foreign[labels[y + 1, x]]
            beside = is_foreign[labels[y, x - 1]] or is_foreign[labels[y, x + 1]]
            is_within = _outside(y, x, height, width) <= _SLACK or is_detached[label]
            if is_within and not (is_foreign[label] or above_or_below or beside):
                own[y, x] = window[y, x]
    return own


@compiled
def _ownership(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Which components are foreign, and which are strokes that end close by the box, such as the top of 元."""
    height, width = labels.shape
    balance = np.zeros(count)
    touches, strays = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for y in range(height):
        for x in range(width):
            label, outside = labels[y, x], _outside(y, x, height, width)
            balance[label] += (outside <= 0) - _OWN_SHARE
            touches[label] |= outside <= 1
            strays[label] |= outside > _REACH
    is_foreign, is_detached = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for label in range(1, count):
        is_detached[label] = touches[label] and not strays[label]
        is_foreign[label] = balance[label] < 0 and not is_detached[label]
    return is_foreign, is_detached


@compiled
def _outside(y: int, x: int, height: int, width: int) -> int:
    """How many pixels a place in the window lies outside the box."""
    return _WINDOW - min(y, height - 1 - y, x, width - 1 - x)
