"""Bringing a scan to the working scale, and turning it upright."""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.compiled import compiled
from wenyuan.layout.blots import find_blots
from wenyuan.layout.measures import character_size, set_pixels
from wenyuan.scans.ink import Layer

# Characters within this range of sizes are left as scanned; others are scaled to the nearer end.
_WORKING_SIZE = (30, 52)
# Size is first measured on a copy no larger than this.
_SURVEY_SIDE = 2200
_MOST_PIXELS = 60_000_000
_MOST_SKEW = 6.0
_HAIRLINE, _SHARPENING = 0.045, 1.0


class Straightened(NamedTuple):
    ink: np.ndarray  # [H, W] of 0 and 1
    size: float  # of a character, in its pixels
    skew: float
    to_scan: np.ndarray  # the affine map [2, 3] from its (x, y) to the scan's


def straighten(layer: Layer) -> Straightened | None:
    """Scale and deskew a layer. A layer with nothing like a character gives None."""
    height, width = layer.darkness.shape
    survey = 1 / np.ceil(max(height, width) / _SURVEY_SIDE)
    ink = Layer(_scaled(layer.darkness, survey), layer.threshold).ink()
    size = character_size(find_blots(ink))
    if size is None:
        return None
    skew = find_skew(ink, size)
    size /= survey
    scale = min(np.clip(size, *_WORKING_SIZE) / size, np.sqrt(_MOST_PIXELS / (height * width)))
    darkness = _sharpened(_scaled(layer.darkness, scale), size * scale)
    # Turning blurs a bilevel scan, and seams follow a drift of a fifth of a character anyway.
    if abs(np.tan(np.radians(skew))) * max(height, width) < 0.2 * size:
        skew = 0.0
    turn = cv2.getRotationMatrix2D((0, 0), skew, 1)
    if skew:
        corners = turn[:, :2] @ (np.array([[0, 1, 0, 1], [0, 0, 1, 1]]) * np.array(darkness.shape[::-1])[:, None])
        turn[:, 2] = -corners.min(1)
        darkness = cv2.warpAffine(darkness, turn, np.ceil(np.ptp(corners, axis=1)).astype(int).tolist())
    ink = Layer(darkness, layer.threshold).ink()
    return Straightened(ink, size * scale, skew, cv2.invertAffineTransform(turn) / scale)


def find_skew(ink: np.ndarray, size: float) -> float:
    """The anticlockwise turn, in degrees, that makes the ink's profile along one axis or the other sharpest."""
    step = max(1, int(size / 14))
    rows, columns = (each.astype(np.float32) for each in set_pixels(ink[::step, ::step]))
    thinning = len(rows) // 20_000 + 1
    rows, columns = rows[::thinning].copy(), columns[::thinning].copy()
    # A few characters have no direction but that of their own strokes.
    if len(rows) == 0 or max(np.ptp(rows), np.ptp(columns)) * step < 6 * size:
        return 0.0
    coarse = np.arange(-_MOST_SKEW, _MOST_SKEW + 0.1, 0.4)
    axes = [(columns, rows), (rows, -columns)]
    sharpness = [_sharpness(*axis, np.radians(coarse)) for axis in axes]
    axis = int(np.argmax([np.ptp(each) for each in sharpness]))
    fine = coarse[sharpness[axis].argmax()] + np.arange(-0.3, 0.31, 0.05)
    return round(float(fine[_sharpness(*axes[axis], np.radians(fine)).argmax()]), 2)


def _scaled(darkness: np.ndarray, scale: float) -> np.ndarray:
    if scale == 1 or min(darkness.shape) * scale < 1:
        return darkness
    return cv2.resize(
        darkness, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )


def _sharpened(darkness: np.ndarray, size: float) -> np.ndarray:
    """Hairlines are paler than broad strokes, and one threshold would lose them. Show-through is too soft to gain."""
    window = 2 * round(size * _HAIRLINE) + 1
    return cv2.addWeighted(darkness, 1 + _SHARPENING, cv2.blur(darkness, (window, window)), -_SHARPENING, 0)


@compiled
def _sharpness(across: np.ndarray, along: np.ndarray, angles: np.ndarray) -> np.ndarray:
    reach = int(np.abs(across).max() + np.abs(along).max()) + 3
    scores = np.zeros(len(angles))
    for index, angle in enumerate(angles):
        profile = np.zeros(2 * reach)
        sine, cosine = np.sin(angle), np.cos(angle)
        for point in range(len(across)):
            # The dither keeps the pixel grid itself from favouring no turn at all.
            profile[int(across[point] * cosine + along[point] * sine + reach + point * 0.618 % 1)] += 1
        scores[index] = ((profile[1:] + profile[:-1]) ** 2).sum()
    return scores
