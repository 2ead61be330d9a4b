"""Normalization: where in the unit square each pixel of a glyph belongs.

The glyph is never resampled. Features take directions on the original pixels and count them at the normalized
place, so a steep stretch cannot bend a stroke into another direction.
"""

from typing import Literal, NamedTuple, Self

import numpy as np

from wenyuan.glyphs.ink import INKED
from wenyuan.glyphs.stacks import GlyphStack, in_lanes
from wenyuan.runtime.compiled import compiled, compiled_step

Normalization = Literal["nonlinear", "nonlinear-1d", "linear"]

# The density of ink and of the margins, for a glyph one unit wide; a gap of width g between strokes has 1 / g.
_INK_DENSITY = np.float32(7)
_MARGIN_DENSITY = np.float32(0.5)
# This is added to the width of a gap, so that a hairline crack in a stroke does not count as a full one.
_CRACK = np.float32(0.05)
# The distance to the next stroke where there is none.
_FAR = np.float32(1e4)
# How far the outer strips follow their own density and not the whole glyph's.
_STRIP_FREEDOM = 0.9


class Warp(NamedTuple):
    """Normalized places of the pixel edges, in three soft strips.

    `across` [3, W + 1] holds x for the top, middle and bottom of the glyph; `down` [3, H + 1] holds y for its
    left, middle and right. Between strips the place is interpolated.
    """

    across: np.ndarray
    down: np.ndarray


class Normalized(NamedTuple):
    """Glyphs with their warps."""

    glyphs: GlyphStack
    across: np.ndarray  # [N, 3, S + 1]
    down: np.ndarray

    @classmethod
    def of(cls, glyph: np.ndarray, warp: Warp) -> Self:
        return cls(GlyphStack.of([glyph]), *(np.array([edges], np.float32) for edges in warp))

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.glyphs.take(rows), self.across[rows], self.down[rows])


class _Buffers(NamedTuple):
    transposed: np.ndarray  # [S, S]
    since_ink: np.ndarray  # [S + 1, S]
    until_ink: np.ndarray  # [S]
    strips: np.ndarray  # [3, S]: how far each column belongs to each strip


def fit_warp(glyph: np.ndarray, method: Normalization = "nonlinear") -> Warp:
    """Find the warp that normalizes a glyph [H, W].

    `linear` scales the bounding box. `nonlinear-1d` equalizes line density along each axis: x moves to the share
    of the total density that lies to its left (Tsukumo and Tanaka's method). `nonlinear` does so for each strip
    (Liu and Marukawa's pseudo-two-dimensional form). A glyph of aspect r <= 1 keeps the aspect sqrt(sin(pi r / 2)),
    so that 一 stays a bar.
    """
    height, width = glyph.shape
    _, across, down = fit_warps(GlyphStack.of([glyph]), method)
    return Warp(across[0, :, : width + 1].copy(), down[0, :, : height + 1].copy())


def fit_warps(glyphs: GlyphStack, method: Normalization = "nonlinear") -> Normalized:
    """What `fit_warp` finds, for each glyph of a stack."""
    if method not in ("nonlinear", "nonlinear-1d", "linear"):
        raise ValueError(f"unknown normalization {method!r}: choose nonlinear, nonlinear-1d or linear")
    side = glyphs.side
    buffers = _Buffers(
        transposed=np.empty((side, side), np.uint8),
        since_ink=np.full((side + 1, side), _FAR),
        until_ink=np.empty(side, np.float32),
        strips=np.empty((3, side), np.float32),
    )
    normalized = Normalized(glyphs, *np.zeros((2, len(glyphs.shapes), 3, side + 1), np.float32))
    freedom = _STRIP_FREEDOM if method == "nonlinear" else 0.0
    _fit_all(normalized, kept_aspects(glyphs.shapes), method != "linear", freedom, buffers)
    return normalized


def kept_aspects(shapes: np.ndarray) -> np.ndarray:
    """The height and width [N, 2] that glyphs of these shapes [N, 2] get in the unit square."""
    return np.sqrt(np.sin(np.pi / 2 * shapes / shapes.max(1, keepdims=True)))


def normalize(glyph: np.ndarray, method: Normalization = "nonlinear", size: int = 64) -> np.ndarray:
    """Draw a glyph [H, W] as its warp places it, on [size, size] pixels."""
    across, down = fit_warp(glyph, method)
    image = np.zeros((size, size), np.uint8)
    _draw(glyph, across, down, image)
    return image


@compiled_step
def place(strips: np.ndarray, pixel: int, other: float) -> tuple[float, float]:
    """The normalized centre and extent of a pixel along one axis; `other` in [0, 1] is its place on the other."""
    outer = 0 if other < 0.5 else 2
    weight = abs(2 * other - 1)
    start = strips[1, pixel] + weight * (strips[outer, pixel] - strips[1, pixel])
    end = strips[1, pixel + 1] + weight * (strips[outer, pixel + 1] - strips[1, pixel + 1])
    return (start + end) / 2, end - start


@compiled
def _fit_all(normalized: Normalized, extents: np.ndarray, equalize: bool, freedom: float, buffers: _Buffers) -> None:
    pixels, shapes = normalized.glyphs
    for number in range(len(shapes)):
        for y in range(in_lanes(shapes[number, 0])):
            for x in range(shapes[number, 1]):
                buffers.transposed[x, y] = pixels[number, y, x]
        for axis in range(2):
            image = buffers.transposed if axis else pixels[number]
            edges = normalized.across[number] if axis else normalized.down[number]
            _row_densities(image, shapes[number, axis], shapes[number, 1 - axis], equalize, buffers, edges)
            _to_edges(edges, shapes[number, axis], freedom, extents[number, axis])


@compiled_step
def _row_densities(
    image: np.ndarray, height: int, width: int, equalize: bool, buffers: _Buffers, densities: np.ndarray
) -> None:
    """Put each strip's density in row y at `densities[strip, y + 1]`. All columns go down, and then up, together."""
    _, since_ink, until_ink, strips = buffers
    zero = np.float32(0)
    one = np.float32(1)
    columns = in_lanes(width)
    for x in range(columns):
        from_middle = (2 * x + 1) / width - 1
        strips[1, x] = x < width
        strips[0, x] = strips[1, x] * max(0.0, -from_middle)
        strips[2, x] = strips[1, x] * max(0.0, from_middle)
        until_ink[x] = _FAR
    for y in range(height):
        above = since_ink[y]
        level = since_ink[y + 1]
        for x in range(columns):
            level[x] = zero if image[y, x] >= INKED else above[x] + one
    unit = np.float32(1 / height)
    for y in range(height):
        level = since_ink[height - y]
        left = whole = right = zero
        for x in range(columns):
            is_ink = level[x] == zero
            gap = level[x] + until_ink[x]
            until_ink[x] = zero if is_ink else until_ink[x] + one
            of_paper = one / (gap * unit + _CRACK) if gap < _FAR else _MARGIN_DENSITY
            density = (_INK_DENSITY if is_ink else of_paper) if equalize else one
            left += strips[0, x] * density
            whole += strips[1, x] * density
            right += strips[2, x] * density
        densities[0, height - y] = left
        densities[1, height - y] = whole
        densities[2, height - y] = right


@compiled_step
def _to_edges(edges: np.ndarray, length: int, freedom: float, extent: float) -> None:
    """Turn densities into the places of the pixels' edges."""
    for strip in range(3):
        for pixel in range(length):
            edges[strip, pixel + 1] += edges[strip, pixel]
    whole = edges[1, length]
    for strip in (0, 2, 1):
        total = edges[strip, length]
        own = freedom if total > 0 else 0.0
        for pixel in range(length + 1):
            share = own * edges[strip, pixel] / max(total, 1e-9) + (1 - own) * edges[1, pixel] / whole
            edges[strip, pixel] = (1 - extent) / 2 + extent * share


@compiled
def _draw(glyph: np.ndarray, across: np.ndarray, down: np.ndarray, image: np.ndarray) -> None:
    height, width = glyph.shape
    size = len(image)
    for y in range(height):
        for x in range(width):
            u, du = place(across, x, (y + 0.5) / height)
            v, dv = place(down, y, (x + 0.5) / width)
            for row in range(int((v - dv / 2) * size), min(size, int((v + dv / 2) * size + 0.999))):
                for column in range(int((u - du / 2) * size), min(size, int((u + du / 2) * size + 0.999))):
                    image[row, column] = max(image[row, column], glyph[y, x])
