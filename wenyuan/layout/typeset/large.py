"""Glyphs that are too large for the scale at which the page's text is seen, as in a headline."""

import cv2
import numpy as np

from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import SURE, Detections, Detector
from wenyuan.layout.tracks import seeds_of

# The page is looked at again so many times smaller, for glyphs whose size in ems lies in each range.
_LOOKS = (2.6, (1.7, 4.5)), (6.5, (4.5, 12.0))
# A large glyph has a connected part of at least this share of its size, which is no mere rule or frame.
_LARGEST_PART = 0.6
_LEAST_FILLED = 0.12
_NARROWEST = 0.3


def with_large_glyphs(
    seeds: Detections, darkness: np.ndarray, ink: np.ndarray, em: float, detector: Detector
) -> Detections:
    """The seeds, with each large glyph in place of its pieces. `ink` [H, W] is the darkness as 0 and 1."""
    statistics = cv2.connectedComponentsWithStats(ink)[2][1:]
    sides = statistics[:, 2:4]
    areas = statistics[:, 4]
    parts = np.hstack([statistics[:, :2], statistics[:, :2] + sides])
    sizes = sides.max(1) / em
    is_stroke = (areas > _LEAST_FILLED * sides.prod(1)) & (sides.min(1) > _NARROWEST * sides.max(1))
    for reduction, (smallest, largest) in _LOOKS:
        is_telling = is_stroke & (sizes > 0.9 * smallest) & (sizes < largest)
        if is_telling.any():
            found = _look(darkness, parts[is_telling], largest * em, reduction, detector)
            size = geometry.sides(found.boxes).max(1)
            own = parts[is_stroke & (sizes > _LARGEST_PART * smallest)]
            holds = geometry.shared_area(found.boxes[:, None], own) > 0.7 * geometry.sides(own).prod(1)
            is_large = (found.scores > SURE) & (size > smallest * em)
            is_large &= (holds & (geometry.sides(own).max(1) > _LARGEST_PART * size[:, None])).any(1)
            seeds = _in_place_of_pieces(found.take(is_large), seeds)
    return seeds


def _look(darkness: np.ndarray, parts: np.ndarray, margin: float, reduction: float, detector: Detector) -> Detections:
    left, top = (parts[:, :2].min(0) - margin).clip(0).astype(int)
    right, bottom = (parts[:, 2:].max(0) + margin).astype(int)
    reduced, back = affine.resized(darkness[top:bottom, left:right], 1 / reduction)
    return seeds_of(detector(reduced).glyphs).moved(affine.shift(left, top) @ back)


def _in_place_of_pieces(large: Detections, seeds: Detections) -> Detections:
    inside = geometry.shared_area(seeds.boxes[:, None], large.boxes).sum(1) / geometry.sides(seeds.boxes).prod(1)
    return Detections(*map(np.concatenate, zip(large, seeds.take(inside < 0.5), strict=True)))
