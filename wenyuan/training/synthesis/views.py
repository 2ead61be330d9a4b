"""A square of a labelled page, as some scanner might give it."""

import cv2
import numpy as np

from wenyuan.training.synthesis import clutter
from wenyuan.training.synthesis.sheet import LabelledPage, log_uniform, smooth_noise


def view(page: LabelledPage, side: int, scale: float, rng: np.random.Generator) -> LabelledPage:
    """A part of the page, scaled, turned a little and sheared, with its labels."""
    angle = rng.normal(0, 1.2) if rng.random() < 0.88 else rng.uniform(-16, 16)
    linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] @ (np.eye(2) + rng.normal(0, 0.015, (2, 2)))
    extent = np.array(page.darkness.shape[::-1])
    # Edges, where strips and margins lie, are shown as often as the middle.
    room = np.maximum(0, extent - (side - 60) / scale) / 2
    centre = extent / 2 + room * np.clip(rng.uniform(-1.4, 1.4, 2), -1, 1) + rng.uniform(-12, 12, 2)
    affine = np.c_[linear, side / 2 - linear @ centre]

    def warped(image: np.ndarray, beyond: int = 0) -> np.ndarray:
        return cv2.warpAffine(image, affine, (side, side), borderValue=beyond)

    # OpenCV counts from the middle of a pixel, and boxes from its corner.
    centres = ((page.boxes[:, :2] + page.boxes[:, 2:]) / 2 - 0.5) @ linear.T + affine[:, 2] + 0.5
    sizes = (page.boxes[:, 2:] - page.boxes[:, :2]) * scale
    return page._replace(
        darkness=warped(page.darkness),
        boxes=np.c_[centres - sizes / 2, centres + sizes / 2].astype(np.float32),
        rules=None if page.rules is None else warped(page.rules),
        known=None if page.known is None else warped(page.known, 255),
    )


def turned(page: LabelledPage) -> LabelledPage:
    """A square view, turned a quarter anticlockwise."""
    side = len(page.darkness)
    left, top, right, bottom = page.boxes.T
    return page._replace(
        darkness=np.ascontiguousarray(np.rot90(page.darkness)),
        boxes=np.c_[top, side - right, bottom, side - left],
        rules=None,
        known=None if page.known is None else np.ascontiguousarray(np.rot90(page.known)),
    )


def worn(darkness: np.ndarray, verso: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Darkness after uneven inking, age and scanning. `strength` in [0, 1] is how often each fault occurs."""

    def happens(chance: float) -> bool:
        return rng.random() < chance * strength

    shape = darkness.shape
    ink = darkness.astype(np.float32)
    if happens(0.6):  # heavier or lighter strokes
        ink = np.clip(cv2.GaussianBlur(ink, (3, 3), 0.6) * rng.uniform(1, 2.2) - rng.uniform(0, 50), 0, 255)
    if happens(0.5):
        ink *= np.clip(1 - rng.uniform(0, 0.3) * (1 + smooth_noise(shape, log_uniform(1.5, 6, rng), rng)), 0, 1)
    if happens(0.5):
        ink *= np.clip(rng.uniform(0.5, 1) + 0.2 * smooth_noise(shape, log_uniform(20, 150, rng), rng), 0.3, 1)
    level = min(1.0, float(ink.max()) / 255 + 0.1)
    darkness = ink.astype(np.uint8)
    if happens(0.22):
        behind = cv2.GaussianBlur(verso[:, ::-1], (0, 0), rng.uniform(0.5, 1.6))
        clutter.overprint(darkness, behind, level * rng.uniform(0.1, 0.6))
    for fault, chance in ((clutter.specks, 0.4), (clutter.smudge, 0.15), (clutter.watermark, 0.1)):
        if happens(chance):
            fault(darkness, rng)
    ink = darkness.astype(np.float32)
    if happens(0.6):
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.4, 1.05))
        ink *= rng.uniform(1, 1.4)
    if happens(0.65):
        ink += rng.uniform(0, 16) * smooth_noise(shape, log_uniform(1, 3, rng), rng)
        ink += rng.uniform(0, 22) * (smooth_noise(shape, log_uniform(8, 80, rng), rng) + 0.3)
    return np.clip(ink, 0, 255).astype(np.uint8)
