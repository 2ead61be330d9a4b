"""A glyph as it comes back from a page: among its neighbours, worn, scanned at any size, and cut by a rough box."""

import cv2
import numpy as np

from wenyuan.glyphs.cutting import cut_glyph
from wenyuan.training.synthesis.inking import grain

# Of the glyphs, this share is scanned at a small size; the others keep their own.
_SMALL_SHARE = 0.5
# How far each side of a box strays, as a share of the glyph's size.
_BOX_ERROR = 0.035
_MARGIN = 12


def rescanned(
    glyph: np.ndarray, neighbour: np.ndarray, small_sizes: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    height, width = glyph.shape
    size = max(height, width, 24)
    page = cv2.copyMakeBorder(glyph, *[_MARGIN] * 4, cv2.BORDER_CONSTANT)
    _surround(page, neighbour, size, rng)
    small, spread, patchy, noisy, bilevel = rng.random(5).tolist()
    if spread < 0.35:  # counters fill, or hairlines drop out
        page = cv2.addWeighted(cv2.GaussianBlur(page, (5, 5), size / 45), 1.9, page, 0, -rng.uniform(-10, 150))
    if patchy < 0.3:
        page = (page * np.clip(1 - rng.uniform(0.1, 0.35) * (0.7 + grain(page.shape, rng)), 0, 1)).astype(np.uint8)
    scale = min(1, rng.uniform(*small_sizes) / size) if small < _SMALL_SHARE else 1
    scan = cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32)
    scan = cv2.GaussianBlur(scan, (3, 3), rng.uniform(0.2, 0.58))
    if noisy < 0.6:
        scan += rng.uniform(0, 18) * (1 + grain(scan.shape, rng))
    if bilevel < 0.2 and scale * size > 22:
        scan = 255 * (scan > rng.uniform(0.3, 0.55) * scan.max())
    box = np.array([0, 0, width, height]) + _MARGIN
    box = box + rng.normal(0, _BOX_ERROR * size, 4).clip(-min(height, width) / 3, min(height, width) / 3)
    return cut_glyph(scan.clip(0, 255).astype(np.uint8), box * scale, size * scale)


def jostled(glyph: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A real glyph as another carver or scribe might have made it: slanted, stretched, bent, heavier or lighter."""
    padded = cv2.copyMakeBorder(glyph, *[_MARGIN // 2] * 4, cv2.BORDER_CONSTANT)
    size = padded.shape[::-1]
    # The places that a grid of 4 x 4 knots is taken from.
    knots = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 4)] * 2), axis=-1) * 0.75
    knots = knots @ (np.eye(2) + rng.normal(0, 0.055, (2, 2))) + rng.normal(0, 0.012, knots.shape)
    wider = tuple(round(side * 4 / 3) for side in size)
    places = cv2.resize(((knots / 0.75 + 0.5) * size).astype(np.float32), wider)
    bent = cv2.remap(padded, places, None, cv2.INTER_LINEAR)
    if rng.random() < 0.3:
        bent = cv2.GaussianBlur(bent, (5, 5), rng.uniform(0.5, 1.3))
    bent = cv2.LUT(bent, np.clip((np.arange(256) - rng.uniform(0, 90)) * rng.uniform(1, 2), 0, 255).astype(np.uint8))
    left, top, width, height = cv2.boundingRect((bent > 80).view(np.uint8))
    if min(width, height) < 4:
        return glyph
    box = np.array([left, top, left + width, top + height]) + rng.normal(0.5, 1, 4).clip(-1.5, 3) * (1, 1, -1, -1)
    return cut_glyph(bent, box, max(size) / 2) if (box[2:] > box[:2] + 2).all() else glyph


def _surround(page: np.ndarray, neighbour: np.ndarray, size: int, rng: np.random.Generator) -> None:
    """Add what may reach into a glyph's box: its neighbours, a rule, a reading mark, or ink that is not the page's."""
    height, width = page.shape
    above, below, beside, rule, mark, behind, watermark = rng.random(7).tolist()
    for turns, chance in ((0, above), (2, below), (1 + 2 * (beside < 0.06), beside * 2.5)):
        if chance < 0.3:
            side = np.rot90(page, turns)
            edge = np.rot90(neighbour, turns)[-int(_MARGIN + rng.integers(-5, 3)) :]
            window = side[: len(edge), _MARGIN : _MARGIN + edge.shape[1]]
            np.maximum(window, edge[: len(window), : window.shape[1]], out=window)
    if rule < 0.12:
        x = int(_MARGIN - rng.integers(-1, 4))
        x = x if rule < 0.06 else width - x
        cv2.line(page, (x, 0), (x, height), int(rng.integers(120, 256)), int(rng.integers(1, 3)))
    if mark < 0.08:
        centre = int(width - _MARGIN + rng.normal(0, 3)), int(height - _MARGIN - rng.uniform(0, 0.4) * size)
        radius = int(size * rng.uniform(0.1, 0.3))
        cv2.circle(page, centre, *((radius, 255, int(rng.integers(2, 5))) if mark < 0.055 else (radius // 2, 255, -1)))
    other = np.zeros_like(page)
    if behind < 0.08:
        verso = cv2.resize(neighbour[:, ::-1], (size, size))
        shift = np.array([[1, 0, rng.uniform(-0.2, 0.8) * size], [0, 1, rng.uniform(-0.2, 0.8) * size]])
        other = cv2.blur(cv2.warpAffine(verso, shift, (width, height)), (3, 3))
    elif watermark < 0.05:
        for start, end in rng.uniform(-0.3, 1.3, (2, 2, 2)) * (width, height):
            cv2.line(
                other, start.astype(int).tolist(), end.astype(int).tolist(), 255, int(size * rng.uniform(0.1, 0.5))
            )
    page += cv2.multiply(255 - page, other, scale=rng.uniform(0.15, 0.65) / 255)
