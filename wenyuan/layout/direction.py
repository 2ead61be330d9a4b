"""Which way a page's lines run, by its look alone."""

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections
from wenyuan.layout.tracks import horizontal_odds, seeds_of
from wenyuan.records.page import Direction

# The detector needs no second opinion when it is this sure.
_SURE = 0.9
# An even grid of glyphs is more often in columns.
_HORIZONTAL = 0.55
# A glyph counts if it has this share of the larger glyphs' size.
_SMALLEST = 0.6


def likelier_direction(glyphs: Detections) -> Direction:
    """By the detector and, where that doubts, by the spacing of the glyphs too."""
    seeds = seeds_of(glyphs)
    if not len(seeds.scores):
        return "vertical"
    # Ruby is small or flat, and stands closer to its line than the glyphs do to each other.
    sides = geometry.sides(seeds.boxes)
    seeds = seeds.take(sides.min(1) >= _SMALLEST * np.percentile(sides.min(1), 80))
    weights = seeds.scores**2
    horizontal = np.average(seeds.horizontal, weights=weights)
    if 1 - _SURE < horizontal < _SURE:
        horizontal = np.average(horizontal_odds(seeds), weights=weights)
    return "horizontal" if horizontal > _HORIZONTAL else "vertical"


def is_surely_vertical(glyphs: Detections) -> bool:
    return not glyphs.scores.any() or np.average(glyphs.horizontal, weights=glyphs.scores**2) < 1 - _SURE
