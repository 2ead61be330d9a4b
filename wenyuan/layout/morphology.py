"""Rectangular morphology on masks of 0 and 1. Sides are rounded to odd numbers, and beyond the mask lies paper."""

import cv2
import numpy as np


def count(mask: np.ndarray, height: float, width: float) -> np.ndarray:
    """The pixels set in a window about each pixel, up to 65,535."""
    window = (int(width) | 1, int(height) | 1)
    return cv2.boxFilter(mask, cv2.CV_16U, window, normalize=False, borderType=cv2.BORDER_CONSTANT)


def grown(mask: np.ndarray, height: float, width: float) -> np.ndarray:
    return _swept(mask, int(height) // 2, int(width) // 2, np.bitwise_or)


def opened(mask: np.ndarray, height: float, width: float) -> np.ndarray:
    """The parts of a mask that hold a whole rectangle."""
    cores = _swept(mask, int(height) // 2, int(width) // 2, np.bitwise_and)
    return grown(cores, height, width) if cv2.countNonZero(cores) else cores


def _swept(mask: np.ndarray, down: int, across: int, combine: np.ufunc) -> np.ndarray:
    """Combine the pixels within these reaches. Each pass doubles the window, so a long one costs little more."""
    padded = cv2.copyMakeBorder(mask, down, down, across, across, cv2.BORDER_CONSTANT)
    flat, stride = padded.ravel(), padded.shape[1]
    for side, unit in ((2 * down + 1, stride), (2 * across + 1, 1)):
        covered = 1
        while step := min(covered, side - covered):
            flat, covered = combine(flat[: -step * unit], flat[step * unit :]), covered + step
    return np.ascontiguousarray(np.ndarray(mask.shape, np.uint8, flat, strides=(stride, 1)))
