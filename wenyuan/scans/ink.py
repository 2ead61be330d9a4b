"""Separating ink from paper, and red ink from black."""

from typing import NamedTuple

import cv2
import numpy as np

# The paper's own shade is estimated on a thumbnail of this side, over windows far wider than a stroke.
_THUMBNAIL, _PAPER_WINDOW = 320, 13
# Marks that darken the paper by less than this are stains, or show through from the other side.
_FAINTEST_INK = 0.24 * 255
# Red ink leaves the red channel lighter than the green by this much, relative to the paper.
_FAINTEST_RED = 45


class Layer(NamedTuple):
    """Darkness [H, W] from 0 (paper) to 255; pixels above `threshold` are ink."""

    darkness: np.ndarray
    threshold: float

    def ink(self) -> np.ndarray:
        return (self.darkness > self.threshold).view(np.uint8)


def separate(image: np.ndarray) -> tuple[Layer, Layer | None]:
    """The main ink of a grey [H, W] or RGB [H, W, 3] scan, and its red ink where there is both.

    Black is read from the red channel, in which seals and red notes all but vanish.
    """
    if _is_negative(image):
        image = 255 - image
    if image.ndim == 2:
        return _layer(_darkness(image), _FAINTEST_INK), None
    in_red, in_green = (_darkness(cv2.extractChannel(image, channel)) for channel in (0, 1))
    redness = cv2.subtract(in_green, in_red)
    red = _layer(redness, _FAINTEST_RED)
    red_pixels = cv2.countNonZero(red.ink())
    if red_pixels < redness.size / 5000:
        return _layer(in_red, _FAINTEST_INK), None
    black = _layer(cv2.subtract(in_red, redness), _FAINTEST_INK)
    if cv2.countNonZero(black.ink()) < red_pixels / 20:
        return _layer(in_green, _FAINTEST_INK), None
    return black, red


def _is_negative(image: np.ndarray) -> bool:
    """Whether the middle of the scan is light marks on a dark ground, as in a rubbing."""
    height, width = image.shape[:2]
    step = max(1, min(height, width) // 200)
    middle = image[height // 6 : height - height // 6 : step, width // 6 : width - width // 6 : step]
    low, median, high = np.percentile(middle if middle.ndim == 2 else middle[..., 1], (1, 50, 99))
    return bool(median < 110 and high - median > max(2 * (median - low), 60))


def _darkness(grey: np.ndarray) -> np.ndarray:
    height, width = grey.shape
    step = max(3, max(height, width) // _THUMBNAIL)
    thumbnail = cv2.blur(np.ascontiguousarray(grey[::step, ::step]), (2, 2))
    paper = cv2.morphologyEx(thumbnail, cv2.MORPH_CLOSE, np.ones((_PAPER_WINDOW, _PAPER_WINDOW), np.uint8))
    # Solid ink, such as a fishtail, must not pass for shaded paper.
    paper = np.maximum(cv2.blur(paper, (3, 3)), np.uint8(max(1, 0.55 * np.percentile(paper, 75))))
    if paper.min() == 255:
        return 255 - grey
    return 255 - cv2.divide(grey, cv2.resize(paper, (width, height)), scale=255)


def _layer(darkness: np.ndarray, faintest: float) -> Layer:
    """Threshold midway between the two classes of Otsu's method, which is defined for bilevel scans too."""
    sample = np.ascontiguousarray(darkness[::2, ::2])
    dark = sample > cv2.threshold(sample, 0, 255, cv2.THRESH_OTSU)[0]
    middle = (sample[dark].mean() + sample[~dark].mean()) / 2 if 0 < dark.sum() < dark.size else 255 / 2
    return Layer(darkness, float(max(middle, faintest)))
