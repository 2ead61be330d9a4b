"""A glyph whose left and right parts are characters themselves, as 如's are, may be detected as a note of two."""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.recognizer import Scores
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections
from wenyuan.layout.outputs import Role

# Two boxes may be one glyph if they are level, at most this far apart, and together at most this wide for their height.
_WIDEST_GAP = 0.12
_WIDEST_WHOLE = 1.6
# They are one if the whole is this probably, and this clearly, one character.
_PROBABLE = 0.6
_CLEAR = 0.85


class Pairs(NamedTuple):
    left: np.ndarray  # [M] detections
    right: np.ndarray
    boxes: np.ndarray  # [M, 4], around both


def propose_pairs(glyphs: Detections, size: float) -> Pairs:
    boxes = glyphs.boxes
    centres = geometry.centres(boxes)
    left, right = geometry.neighbours(centres, 1.2 * size)
    wholes = geometry.union(boxes[left], boxes[right])
    width, height = geometry.sides(wholes).T
    aside, ahead = (centres[right] - centres[left]).T
    is_level = (aside > 0.2 * width) & (np.abs(ahead) < 0.25 * height)
    is_close = boxes[right, 0] - boxes[left, 2] < _WIDEST_GAP * height
    is_firm = np.minimum(glyphs.scores[left], glyphs.scores[right]) > 0.25
    tried = is_level & is_close & is_firm & (width < _WIDEST_WHOLE * height) & (glyphs.horizontal[left] < 0.5)
    return Pairs(left[tried], right[tried], wholes[tried])


def with_pairs(glyphs: Detections, pairs: Pairs, scores: Scores) -> Detections:
    """The detections, then the pairs, which `scores` has in the same order. Whichever way loses gets the score 0."""
    left, right, boxes = pairs
    is_one = ((scores.log_probs[:, 0] > np.log(_PROBABLE)) & (scores.clarity > _CLEAR))[len(glyphs.boxes) :]
    sureness = np.maximum(glyphs.scores[left], glyphs.scores[right])
    # A right half beside a left one stands on the axis.
    roles = (glyphs.roles[left] + glyphs.roles[right]) / 2
    opposed = roles[:, [Role.RIGHT, Role.LEFT]].min(1)
    roles[:, : Role.STRIP] += opposed[:, None] * (2, -1, -1)
    joined = Detections(boxes, sureness * is_one, roles, glyphs.horizontal[left], glyphs.given[left])
    kept = glyphs.scores.copy()
    kept[left[is_one]] = kept[right[is_one]] = 0
    return Detections(*map(np.concatenate, zip(glyphs._replace(scores=kept), joined, strict=True)))
