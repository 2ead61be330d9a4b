"""Normalization: where in the unit square each pixel of a glyph belongs.

The glyph is never resampled. Features take directions on the original pixels and count them at the normalized
place, so a steep stretch cannot bend a stroke into another direction.
"""

from typing import Literal, NamedTuple

import numpy as np

from wenyuan.compiled import compiled, compiled_inline
from wenyuan.glyphs.ink import INKED

Normalization = Literal["nonlinear", "nonlinear-1d", "linear"]

# The density of ink and of the margins, for a glyph one unit wide; a gap of width g between strokes has 1 / g.
_INK_DENSITY = 7.0
_MARGIN_DENSITY = 0.5
# How far the outer strips follow their own density and not the whole glyph's.
_STRIP_FREEDOM = 0.9


class Warp(NamedTuple):
    """Normalized places of the pixel edges, in three soft strips.

    `across` [3, W + 1] holds x for the top, middle and bottom of the glyph; `down` [3, H + 1] holds y for its
    left, middle and right. Between strips the place is interpolated.
    """

    across: np.ndarray
    down: np.ndarray


def fit_warp(glyph: np.ndarray, method: Normalization = "nonlinear") -> Warp:
    """Find the warp that normalizes a glyph [H, W].

    `linear` scales the bounding box. `nonlinear-1d` equalizes line density along each axis: x moves to the share
    of the total density that lies to its left (Tsukumo and Tanaka's method). `nonlinear` does so for each strip
    (Liu and Marukawa's pseudo-two-dimensional form). A glyph of aspect r <= 1 keeps the aspect sqrt(sin(pi r / 2)),
    so that 一 stays a bar.
    """
    if method not in ("nonlinear", "nonlinear-1d", "linear"):
        raise ValueError(f"unknown normalization {method!r}: choose nonlinear, nonlinear-1d or linear")
    return Warp(*_fit_warp(glyph, method != "linear", _STRIP_FREEDOM if method == "nonlinear" else 0.0))


def normalize(glyph: np.ndarray, method: Normalization = "nonlinear", size: int = 64) -> np.ndarray:
    """Draw a glyph [H, W] as its warp places it, on [size, size] pixels."""
    return _draw(glyph, *fit_warp(glyph, method), size)


@compiled_inline
def place(strips: np.ndarray, pixel: int, other: float) -> tuple[float, float]:
    """The normalized centre and extent of a pixel along one axis; `other` in [0, 1] is its place on the other."""
    outer = 0 if other < 0.5 else 2
    weight = abs(2 * other - 1)
    start = strips[1, pixel] + weight * (strips[outer, pixel] - strips[1, pixel])
    end = strips[1, pixel + 1] + weight * (strips[outer, pixel + 1] - strips[1, pixel + 1])
    return (start + end) / 2, end - start


@compiled
def _fit_warp(glyph: np.ndarray, equalize: bool, freedom: float) -> tuple[np.ndarray, np.ndarray]:
    height, width = glyph.shape
    short = np.sqrt(np.sin(np.pi / 2 * min(height, width) / max(height, width)))
    across = _axis(glyph, equalize, freedom, short if width < height else 1.0)
    down = _axis(np.ascontiguousarray(glyph.T), equalize, freedom, short if height < width else 1.0)
    return across, down


@compiled
def _axis(glyph: np.ndarray, equalize: bool, freedom: float, extent: float) -> np.ndarray:
    height, width = glyph.shape
    density = np.zeros((3, width), np.float32)
    row = np.ones(width, np.float32)
    for y in range(height):
        if equalize:
            _line_density(glyph[y], row)
        other = (y + 0.5) / height
        outer = 0 if other < 0.5 else 2
        weight = np.float32(abs(2 * other - 1))
        for x in range(width):
            density[outer, x] += weight * row[x]
            density[1, x] += row[x]
    edges = np.zeros((3, width + 1), np.float32)
    whole = density[1].sum()
    for strip in range(3):
        total = density[strip].sum()
        own = freedom if total > 0 else 0.0
        edges[strip, 0] = (1 - extent) / 2
        for x in range(width):
            share = own * density[strip, x] / max(total, 1e-9) + (1 - own) * density[1, x] / whole
            edges[strip, x + 1] = edges[strip, x] + extent * share
    return edges


@compiled_inline
def _line_density(pixels: np.ndarray, density: np.ndarray) -> None:
    width = len(pixels)
    last_ink = -1
    for x in range(width):
        density[x] = _MARGIN_DENSITY
        if pixels[x] >= INKED:
            density[x] = _INK_DENSITY
            if 0 <= last_ink < x - 1:
                # The added width keeps a hairline crack in a stroke from counting as a full gap.
                gap = 1 / ((x - last_ink - 1) / width + 0.05)
                for between in range(last_ink + 1, x):
                    density[between] = gap
            last_ink = x


@compiled
def _draw(glyph: np.ndarray, across: np.ndarray, down: np.ndarray, size: int) -> np.ndarray:
    height, width = glyph.shape
    image = np.zeros((size, size), np.uint8)
    for y in range(height):
        for x in range(width):
            u, du = place(across, x, (y + 0.5) / height)
            v, dv = place(down, y, (x + 0.5) / width)
            for row in range(int((v - dv / 2) * size), min(size, int((v + dv / 2) * size + 0.999))):
                for column in range(int((u - du / 2) * size), min(size, int((u + du / 2) * size + 0.999))):
                    image[row, column] = max(image[row, column], glyph[y, x])
    return image
