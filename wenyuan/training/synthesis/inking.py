"""From a field to the pixels of a scan: the hand's distortion, the ink's spread and the scanner's losses."""

from functools import cache

import cv2
import numpy as np

from wenyuan.glyphs.ink import crop
from wenyuan.runtime.compiled import compiled_allocating
from wenyuan.training.synthesis.shapes import EM, FIELD_SIDE, LEVELS_PER_PIXEL, OUTLINE

_CANVAS = 1.45  # ems


@cache
def _grains() -> np.ndarray:
    """Unit noise [3, 256, 256] from fine to coarse."""
    white = np.random.default_rng(0).standard_normal((256, 256)).astype(np.float32)
    layers = [cv2.GaussianBlur(white, (0, 0), sigma) for sigma in (0.6, 1.1, 2.2)]
    return np.stack([layer / layer.std() for layer in layers])


def grain(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Unit noise of any fineness, for an image of under 256 pixels each way."""
    top, left = rng.integers(0, 256 - max(shape), 2)
    return _grains()[rng.integers(3), top : top + shape[0], left : left + shape[1]]


def inked(
    field: np.ndarray, em: int, looseness: float, weight: float, wear: float, rng: np.random.Generator, rise: float = 0
) -> np.ndarray:
    """Draw a field as a glyph of about `em` pixels.

    `looseness` scales the distortion (0 is type, 1 a careful hand), `weight` widens strokes by that many field
    pixels a side, and `wear` in [0, 1] blurs, roughens and breaks them. Horizontals climb by the slope `rise`.
    """
    return scanned(_distorted(field, em, looseness, weight, wear, float(rise), int(rng.integers(2**31))), em, wear, rng)


def scanned(ink: np.ndarray, em: int, wear: float, rng: np.random.Generator) -> np.ndarray:
    """Ink [H, W] from 0 to 1, as a scanner would give it."""
    blur, roughness, jitter, coarse, grey, level = rng.random(6)
    ink = cv2.GaussianBlur(ink, (5, 5), 0.35 + wear * blur * (0.35 + em / 80))
    noise = grain(ink.shape, rng)
    # Faint hairlines would all vanish under a fixed threshold; scanners are set so that most do not.
    threshold = min(0.5, 0.55 * ink.max()) + 0.2 * wear * (level - 0.75)
    ink = ink * (1 + 0.3 * wear * roughness * noise) - threshold
    if grey < 0.4 * (1 - wear):
        return crop((np.clip(0.5 + 1.3 * ink, 0, 1) * 255).astype(np.uint8))
    pixels = (ink > 0).view(np.uint8) * np.uint8(255)
    if jitter < 0.6 * wear:
        # A bilevel scan that was rotated or resampled has rows that slip by a pixel.
        slipped = rng.random(len(pixels)) < 0.3
        pixels[slipped, 1:] = pixels[slipped, :-1]
    if coarse < 0.3 * wear and em < 42:
        factor = rng.uniform(1.15, 2)
        pixels = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
    return crop(pixels)


@compiled_allocating
def _lattice_noise(knots: int, side: int, spread: float) -> np.ndarray:
    """Smooth noise [side, side], interpolated between knots x knots random values."""
    values = np.random.normal(0, spread, (knots + 1, knots + 1))
    rows = np.empty((knots + 1, side), np.float32)
    for x in range(side):
        knot, share = divmod(x * knots / side, 1)
        for y in range(knots + 1):
            rows[y, x] = values[y, int(knot)] * (1 - share) + values[y, int(knot) + 1] * share
    noise = np.empty((side, side), np.float32)
    for y in range(side):
        knot, share = divmod(y * knots / side, 1)
        upper = rows[int(knot)]
        lower = rows[int(knot) + 1]
        weight = np.float32(share)
        for x in range(side):
            noise[y, x] = upper[x] + (lower[x] - upper[x]) * weight
    return noise


@compiled_allocating
def _sample(field: np.ndarray, x: float, y: float) -> float:
    left, top = int(x), int(y)
    right = x - left
    lower = y - top
    above = field[top, left] * (1 - right) + field[top, left + 1] * right
    below = field[top + 1, left] * (1 - right) + field[top + 1, left + 1] * right
    return (above + (below - above) * lower - OUTLINE) / LEVELS_PER_PIXEL


@compiled_allocating
def _distorted(
    field: np.ndarray, em: int, looseness: float, weight: float, wear: float, rise: float, seed: int
) -> np.ndarray:
    np.random.seed(seed)
    side = int(em * _CANVAS)
    step = EM / em
    aspect = np.exp(np.random.normal(-0.015 * looseness, 0.04 + 0.04 * min(looseness, 1.5)))
    # A right hand lets horizontals rise to the right.
    rise += np.random.normal(0.05 * looseness, 0.01 + 0.05 * looseness)
    slant = np.random.normal(0, 0.01 + 0.04 * looseness)
    shift_x = _lattice_noise(4, side, 1.5 * looseness) + _lattice_noise(9, side, 0.75 * looseness)
    shift_y = _lattice_noise(4, side, 1.5 * looseness) + _lattice_noise(9, side, 0.75 * looseness)
    pressure = _lattice_noise(8, side, 0.12 * looseness + 0.26 * wear)
    # Brushes and blocks both make uprights heavier than horizontals.
    upright = np.random.random() ** 2 * min(0.9, 0.5 * looseness + 0.5 * wear)
    # Regular script gathers a character's middle and lets its outer strokes reach (中宮收緊).
    gather_x = np.random.normal(0.17, 0.17) * min(looseness, 1.2)
    gather_y = np.random.normal(0.06, 0.14) * min(looseness, 1.2)
    heart_x, heart_y = np.random.normal(-2, 4), np.random.normal(-1, 4)
    ink = np.zeros((side, side), np.float32)
    for row in range(side):
        for column in range(side):
            u = (column - side / 2) * step * aspect
            v = (row - side / 2) * step / aspect
            u += gather_x * (u - heart_x) * max(-0.3, 1 - abs(u - heart_x) / 24)
            v += gather_y * (v - heart_y) * max(-0.3, 1 - abs(v - heart_y) / 24)
            x = u + slant * v + shift_x[row, column] + FIELD_SIDE / 2
            y = v + rise * u + shift_y[row, column] + FIELD_SIDE / 2
            if 1 <= x < FIELD_SIDE - 2 and 0 <= y < FIELD_SIDE - 1 and field[int(y), int(x)] > OUTLINE - 55:
                inward = max(_sample(field, x - upright, y), _sample(field, x + upright, y))
                inward += weight - 0.3 * upright + pressure[row, column]
                ink[row, column] = min(1.0, max(0.0, 0.5 + inward / step))
    return ink
