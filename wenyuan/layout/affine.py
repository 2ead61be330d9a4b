"""Affine maps [3, 3] between the pixels of two images, and the images that they give."""

import cv2
import numpy as np


def rotation(degrees: float) -> np.ndarray:
    """Anticlockwise, about the top left corner."""
    return np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])


def scaling(x: float, y: float) -> np.ndarray:
    return np.diag([x, y, 1.0])


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def resized(image: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The image at this scale, and the map back to it."""
    back = np.eye(3)
    # Halving is several times as fast as any other way of averaging pixels.
    while scale <= 0.5 and min(image.shape[:2]) > 1:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        back = back @ scaling(2, 2)
        scale *= 2
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    back = back @ scaling(image.shape[1] / width, len(image) / height)
    if (height, width) == image.shape[:2]:
        return image, back
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR if scale < 1 else cv2.INTER_CUBIC), back


def warped(image: np.ndarray, forward: np.ndarray, size: tuple[int, int], interpolation: int) -> np.ndarray:
    """The image of this width and height to which a map takes another."""
    # OpenCV counts from the middle of a pixel.
    between_middles = shift(-0.5, -0.5) @ forward @ shift(0.5, 0.5)
    return cv2.warpAffine(image, between_middles[:2], size, flags=interpolation)
