"""The kinds of feature vector that classifiers read."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from wenyuan.glyphs.gradients import DIRECTIONS, MAP_CELLS, direction_maps, gradient_features
from wenyuan.glyphs.line_elements import line_elements
from wenyuan.glyphs.normalization import Normalization, Warp, fit_warp
from wenyuan.glyphs.pixels import PIXEL_PLANES, pixel_planes

FeatureKind = Literal["fuzzy", "hard", "gradient", "maps", "pixels", "maps+pixels"]
# What a network reads: so many planes of 16 x 16 cells.
PLANES = {"maps": DIRECTIONS, "pixels": PIXEL_PLANES, "maps+pixels": DIRECTIONS + PIXEL_PLANES}
WIDTHS = {"fuzzy": 256, "hard": 256, "gradient": 512} | {kind: count * MAP_CELLS**2 for kind, count in PLANES.items()}


def extract(glyphs: Sequence[np.ndarray], warps: Sequence[Warp], kind: FeatureKind) -> np.ndarray:
    """One row for each glyph, as float32 [N, WIDTHS[kind]].

    The values are square roots of the counts, which makes their spread nearly Gaussian, as LDA and MQDF assume.
    """
    if kind not in WIDTHS:
        raise ValueError(f"unknown features {kind!r}: choose from {', '.join(WIDTHS)}")
    rows = np.empty((len(glyphs), WIDTHS[kind]), np.float32)
    for row, glyph, warp in zip(rows, glyphs, warps, strict=True):
        if kind == "maps":
            row[:] = direction_maps(glyph, warp).ravel()
        elif kind == "pixels":
            row[:] = pixel_planes(glyph).ravel() ** 2
        elif kind == "maps+pixels":
            row[:] = np.concatenate([direction_maps(glyph, warp), (pixel_planes(glyph) / 4) ** 2]).ravel()
        elif kind == "gradient":
            row[:] = gradient_features(glyph, warp).ravel()
        else:
            row[:] = line_elements(glyph, warp, kind).ravel()
    return np.sqrt(np.maximum(rows, 0, out=rows), out=rows)


def describe(glyphs: Sequence[np.ndarray], kind: FeatureKind, normalization: Normalization = "nonlinear") -> np.ndarray:
    """Normalize glyphs and extract their features."""
    return extract(glyphs, [fit_warp(glyph, normalization) for glyph in glyphs], kind)
