"""What cutting a page gives beside whole glyphs: torn and badly cut ones, and things that are no character."""

import cv2
import numpy as np

from wenyuan.glyphs.ink import crop

PART, HALF, STACKED, ABREAST, DIRT = range(5)


def torn(glyph: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A glyph of which a fold, a tear or a rule that was rubbed out has taken one side."""
    lost = max(1, int(glyph.shape[1] * rng.uniform(0.12, 0.52)))
    if glyph.shape[1] - lost < 0.3 * len(glyph) or lost == glyph.shape[1]:
        return glyph
    return crop(np.ascontiguousarray(glyph[:, lost:] if rng.random() < 0.5 else glyph[:, :-lost]))


def badly_cut(glyph: np.ndarray, neighbour: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A glyph that can still be read, but has lost an edge, or gained that of its neighbour, or specks."""
    # The fault is made at the top, so the glyphs are turned to give it to any side.
    turns = int(rng.integers(4))
    glyph = np.rot90(glyph, turns)
    size = max(glyph.shape)
    fault = rng.random()
    if fault < 0.3:
        glyph = glyph[int(len(glyph) * rng.uniform(0.03, 0.11)) :]
    elif fault < 0.7:
        depth = max(1, int(size * rng.uniform(0.04, 0.14)))
        glyph = _stack(np.rot90(neighbour, turns)[-depth:], glyph, rng.uniform(-0.1, 0.1), rng)
    else:
        padded = np.pad(glyph, int(size * rng.uniform(0, 0.2)))
        glyph = _speckled(padded, int(40 ** rng.random()), size / 30, rng)
    return crop(np.ascontiguousarray(np.rot90(glyph, -turns)))


def non_character(kind: int, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A wrong cut of two glyphs of one size, or dirt."""
    if kind == DIRT:
        return crop(_dirt(first, rng))
    if kind in (HALF, ABREAST):
        first, second = first.T, second.T
    if kind in (PART, HALF):
        cut = _valley(first, 0.2, 0.7, rng) if rng.random() < 0.5 else -_valley(first[::-1], 0.2, 0.7, rng)
        pixels = first[:cut] if cut > 0 else first[cut:]
    else:
        shortened = rng.random()
        if shortened < 0.45:
            first = first[-_valley(first[::-1], 0.28, 0.75, rng) :]
        if 0.25 < shortened < 0.7:
            second = second[: _valley(second, 0.28, 0.75, rng)]
        pixels = _stack(first, second, rng.uniform(-0.08, 0.4), rng)
    return crop(np.ascontiguousarray(pixels.T if kind in (HALF, ABREAST) else pixels))


def _valley(glyph: np.ndarray, low: float, high: float, rng: np.random.Generator) -> int:
    """A row with little ink, between two shares of the height: where a page would be cut."""
    rows = np.clip((rng.uniform(low, high, 4) * len(glyph)).astype(int), 0, len(glyph) - 1)
    return max(1, int(rows[glyph[rows].sum(1).argmin()]))


def _stack(upper: np.ndarray, lower: np.ndarray, gap: float, rng: np.random.Generator) -> np.ndarray:
    width = max(upper.shape[1], lower.shape[1])
    start = max(0, len(upper) + int(gap * max(width, len(lower))))
    pixels = np.zeros((max(len(upper), start + len(lower)), width), np.uint8)
    for top, part in ((0, upper), (start, lower)):
        left = rng.integers(width - part.shape[1] + 1)
        window = pixels[top : top + len(part), left : left + part.shape[1]]
        np.maximum(window, part, out=window)
    return pixels


def _speckled(pixels: np.ndarray, count: int, radius: float, rng: np.random.Generator) -> np.ndarray:
    pixels = np.ascontiguousarray(pixels)
    for x, y, size in rng.random((count, 3)):
        cv2.circle(pixels, (int(x * pixels.shape[1]), int(y * len(pixels))), int(size * radius + 0.5), 255, -1)
    return pixels


def _dirt(glyph: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Specks, blots, or scraps of rules and frames."""
    height, width = rng.integers(8, 60, 2)
    pixels = np.zeros((height, width), np.uint8)
    kind = rng.random()
    if kind < 0.25:
        return _speckled(pixels, int(rng.integers(2, 25)), 2, rng)
    noise = cv2.GaussianBlur(np.asarray(rng.standard_normal(pixels.shape), np.float32), (0, 0), rng.uniform(0.7, 3))
    noise /= noise.std()
    if kind < 0.45:
        pixels[noise > rng.uniform(-1.5, 1.3)] = 255
        return pixels
    for _ in range(rng.integers(1, 4)):
        x, y = (rng.random(2) * (width, height)).astype(int)
        thickness = int(rng.choice((1, 1, 1, 2, 2, 3, 6)))
        ends = ((x, 0), (x + rng.integers(-1, 2), height)) if rng.random() < 0.6 else ((0, y), (width, y))
        cv2.line(pixels, *ends, 255, thickness)
    pixels[noise > rng.uniform(0, 2)] = 0
    return _speckled(pixels, int(rng.integers(0, 4)), max(glyph.shape) / 30, rng)
