"""Rectangular morphology on masks of 0 and 1, by box sums, whose cost does not depend on the rectangle."""

import cv2
import numpy as np


def count(mask: np.ndarray, height: float, width: float) -> np.ndarray:
    """The pixels set in a window about each pixel, up to 65,535. Sides are rounded to odd numbers."""
    window = (int(width) | 1, int(height) | 1)
    return cv2.boxFilter(mask, cv2.CV_16U, window, normalize=False, borderType=cv2.BORDER_CONSTANT)


def grown(mask: np.ndarray, height: float, width: float) -> np.ndarray:
    if max(height, width) < 16:
        return cv2.dilate(mask, np.ones((int(height) | 1, int(width) | 1), np.uint8))
    return (count(mask, height, width) > 0).view(np.uint8)


def opened(mask: np.ndarray, height: float, width: float) -> np.ndarray:
    """The parts of a mask that hold a whole rectangle."""
    cores = (count(mask, height, width) == (int(height) | 1) * (int(width) | 1)).view(np.uint8)
    return grown(cores, height, width) if cv2.countNonZero(cores) else cores
