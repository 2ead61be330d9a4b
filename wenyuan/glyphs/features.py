"""The kinds of feature vector that classifiers read."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from wenyuan.glyphs.gradients import DIRECTIONS, MAP_CELLS, direction_maps
from wenyuan.glyphs.ink import bounded
from wenyuan.glyphs.line_elements import stacked_line_elements
from wenyuan.glyphs.normalization import Normalization, Normalized, fit_warps
from wenyuan.glyphs.pixels import PIXEL_PLANES, pixel_planes
from wenyuan.glyphs.stacks import GlyphStack
from wenyuan.glyphs.zones import pool

FeatureKind = Literal["fuzzy", "hard", "gradient", "maps", "maps+pixels"]
# What a network reads: so many planes of 16 x 16 cells.
PLANES = {"maps": DIRECTIONS, "maps+pixels": DIRECTIONS + PIXEL_PLANES}
WIDTHS = {"fuzzy": 256, "hard": 256, "gradient": 512} | {kind: count * MAP_CELLS**2 for kind, count in PLANES.items()}
# A feature is kept in a byte, in steps of this size.
STEPS = dict.fromkeys(WIDTHS, 1 / 640) | {"fuzzy": 1 / 200, "hard": 1 / 200}
# Full ink counts as this much beside the maps, which gives the two a like range.
_FULL_INK = 0.25
# Glyphs go through in groups that stay in the processor's cache.
_GROUP = 32


def extract(normalized: Normalized, kind: FeatureKind) -> np.ndarray:
    """One row of bytes for each glyph, as [N, WIDTHS[kind]].

    The values are square roots of the counts, which makes their spread nearly Gaussian, as LDA and MQDF assume.
    """
    if kind not in WIDTHS:
        raise ValueError(f"unknown features {kind!r}: choose from {', '.join(WIDTHS)}")
    rows = np.empty((len(normalized.across), WIDTHS[kind]), np.uint8)
    for start in range(0, len(rows), _GROUP):
        group = slice(start, start + _GROUP)
        rows[group] = _extract_group(normalized.take(group), kind)
    return rows


def as_floats(features: np.ndarray, kind: FeatureKind) -> np.ndarray:
    """The values that rows of bytes stand for."""
    return np.multiply(features, STEPS[kind], dtype=np.float32)


def extract_each(glyphs: Sequence[np.ndarray], kind: FeatureKind, normalization: Normalization) -> np.ndarray:
    """Normalize separate glyphs and extract their features, as bytes."""
    stacks = (GlyphStack.of(list(map(bounded, glyphs[at : at + 256]))) for at in range(0, max(1, len(glyphs)), 256))
    return np.concatenate([extract(fit_warps(stack, normalization), kind) for stack in stacks])


def describe(glyphs: Sequence[np.ndarray], kind: FeatureKind, normalization: Normalization = "nonlinear") -> np.ndarray:
    """Normalize separate glyphs and extract their features, as floats."""
    return as_floats(extract_each(glyphs, kind, normalization), kind)


def _extract_group(normalized: Normalized, kind: FeatureKind) -> np.ndarray:
    count = len(normalized.across)
    if kind == "fuzzy" or kind == "hard":
        counts = stacked_line_elements(normalized, kind)
    elif kind == "gradient":
        counts = pool(direction_maps(normalized), "fuzzy")
    else:
        counts = direction_maps(normalized)
    roots = cv2.sqrt(np.maximum(counts, 0).reshape(count, -1))
    features = cv2.convertScaleAbs(roots, alpha=1 / STEPS[kind])
    if kind != "maps+pixels":
        return features
    shades = pixel_planes(normalized.glyphs).reshape(count, -1)
    return np.hstack([features, cv2.convertScaleAbs(shades, alpha=_FULL_INK / 255 / STEPS[kind])])
