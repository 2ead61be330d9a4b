"""Finding how large a page's glyphs are and how it leans, and showing it to the detector upright at one size."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout import patches
from wenyuan.layout.detector import Detected, Detections, Detector
from wenyuan.layout.outputs import Role

# A survey begins at this many pixels, but keeps the short side of a scroll this long. Most pages need no other.
_SURVEY_PIXELS, _SURVEY_SIDE = 300_000, 400
_OTHER_SCALES, _LARGEST_SURVEY, _MOST_ENLARGED = (2.2, 0.45, 4.8, 0.2), 8_000_000, 2.3
# So many glyphs of a size in this range settle it.
_ENOUGH_GLYPHS, _CLEAR_SIZES = 20, (11, 50)
# The detector reads best when the usual glyph has this size, in pixels; horizontal lines hold narrow letters. Notes
# should not be much smaller, nor headwords much larger.
_WORKING_SIZE, _HORIZONTAL_SIZE, _SMALLEST_SIZE, _LARGEST_SIZE = 24, 30, 16, 31
# Glyphs are cut from a copy in which they are at most this large.
_KEPT_SIZE = 56
# Glyphs whose width, for their height, is beyond this range were scanned with pixels that are not square.
_USUAL_ASPECTS, _USUAL_ASPECT = (0.72, 1.5), 1.1
_MOST_SKEW = 17
# The detector is shown this many glyphs' width around all that the survey found.
_MARGIN = 3
# A detection with this score has a claim to the ink in its box.
_FIRM = 0.3


class Survey(NamedTuple):
    darkness: np.ndarray  # reduced, if its glyphs are large
    to_scan: np.ndarray  # the affine map [3, 3] from its pixels to the scan's
    glyphs: Detections  # the sure ones, in its pixels

    @property
    def size(self) -> float:
        return usual_size(self.glyphs.boxes)


@dataclass
class Upright:
    """A page as the detector is to see it. Its boxes are in `working` pixels until they are stored."""

    survey: Survey
    to_survey: np.ndarray  # the affine map [3, 3] from working pixels
    shape: tuple[int, int]
    skew: float  # degrees anticlockwise, quarter turns included

    def darkness(self) -> np.ndarray:
        scale = min(1.0, 1 / np.linalg.norm(self.to_survey[:2, :2], axis=0).min())
        source, to_survey = _resized(self.survey.darkness, scale)
        affine = _shift(-0.5, -0.5) @ np.linalg.inv(to_survey) @ self.to_survey @ _shift(0.5, 0.5)
        return cv2.warpAffine(source, affine[:2], self.shape[::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)

    def detect(self, detector: Detector) -> tuple[Detected, np.ndarray]:
        """What the detector finds, and the boxes [M, 4] of the ink among it that it passes over."""
        darkness = self.darkness()
        detected = detector(darkness)
        glyphs = detected.glyphs
        if not len(glyphs.sure.boxes):
            return detected, np.empty((0, 4))
        if abs(self.skew) < 45:
            surveyed = geometry.mapped(self.survey.glyphs.boxes, np.linalg.inv(self.to_survey))
            glyphs = _with_second_opinion(glyphs, surveyed, self.survey.glyphs.roles)
        size = usual_size(glyphs.sure.boxes)
        glyphs = glyphs._replace(boxes=patches.with_top_strokes(darkness, glyphs.boxes, glyphs.scores > _FIRM, size))
        solids = patches.solid_patches(darkness, size)
        is_blot = patches.are_blots(glyphs.boxes, solids)
        unread = np.r_[patches.leftovers(darkness, glyphs.boxes, size), glyphs.boxes[is_blot]]
        return detected._replace(glyphs=glyphs.take(~is_blot), fishtails=patches.fishtails(solids, size)), unread

    def in_scan(self, boxes: np.ndarray) -> np.ndarray:
        """The boxes [N, 4] of the scan that enclose these."""
        return geometry.mapped(boxes, self.survey.to_scan @ self.to_survey)


def _with_second_opinion(glyphs: Detections, boxes: np.ndarray, roles: np.ndarray) -> Detections:
    """Average each glyph's odds of being in a strip or a margin with those of the box that the survey had there."""
    count = len(glyphs.boxes)
    own, other = geometry.neighbours(geometry.centres(np.r_[glyphs.boxes, boxes]), usual_size(boxes) / 4)
    is_match = (own < count) & (other >= count)
    own, other = own[is_match], other[is_match] - count
    asides = [Role.STRIP, Role.MARGIN]
    wanted = (glyphs.roles[own][:, asides] + roles[other][:, asides]) / 2
    mixed = glyphs.roles.copy()
    mixed[own] *= (1 - wanted.sum(1, keepdims=True)) / (1.001 - mixed[own][:, asides].sum(1, keepdims=True))
    mixed[own[:, None], asides] = wanted
    return glyphs._replace(roles=mixed)


def usual_size(boxes: np.ndarray) -> float:
    return float(np.median(geometry.sides(boxes).max(1)))


def survey(darkness: np.ndarray, detector: Detector, expected_size: float | None = None) -> Survey | None:
    """Look for glyphs at a few scales, or at the one for their `expected_size`. A page without any gives None."""
    first = min(1.0, max(np.sqrt(_SURVEY_PIXELS / darkness.size), _SURVEY_SIDE / min(darkness.shape)))
    others = [first * factor for factor in _OTHER_SCALES]
    others = [each for each in others if each <= _MOST_ENLARGED and each**2 * darkness.size <= _LARGEST_SURVEY]
    best, most = None, 0.0
    for scale in [_WORKING_SIZE / expected_size] if expected_size else [first, *others]:
        image, to_scan = _resized(darkness, scale)
        found = detector(image).glyphs.sure
        found = found.take(found.roles[:, Role.PUNCTUATION] + found.roles[:, Role.SEAL] < 0.5)
        # At too fine a scale the parts of a glyph pass for glyphs, so each counts by its length.
        amount = float(found.scores**4 @ geometry.sides(found.boxes).max(1)) / scale
        if amount > most:
            best, most = found._replace(boxes=geometry.mapped(found.boxes, to_scan)), amount
            if len(found.boxes) >= _ENOUGH_GLYPHS and _CLEAR_SIZES[0] < usual_size(found.boxes) < _CLEAR_SIZES[1]:
                break
    if best is None:
        return None
    kept, to_scan = _resized(darkness, min(1.0, _KEPT_SIZE / usual_size(best.boxes)))
    return Survey(kept, to_scan, best._replace(boxes=geometry.mapped(best.boxes, np.linalg.inv(to_scan))))


def straighten(found: Survey, quarter_turns: int = 0) -> Upright:
    """Plan the view of a page that is upright after so many quarter turns anticlockwise."""
    boxes = geometry.mapped(found.glyphs.boxes, rotation(90 * quarter_turns))
    widths, heights = geometry.sides(boxes).T
    aspect = float(np.median(widths / heights))
    is_square = len(boxes) < _ENOUGH_GLYPHS or _USUAL_ASPECTS[0] < aspect < _USUAL_ASPECTS[1]
    stretch = np.diag([1, 1 if is_square else aspect / _USUAL_ASPECT, 1])
    boxes = geometry.mapped(boxes, stretch)
    skew = find_skew(boxes)
    small, size, large = np.percentile(geometry.sides(boxes).max(1), (8, 50, 95))
    wanted = _HORIZONTAL_SIZE if found.glyphs.horizontal.mean() > 0.5 else _WORKING_SIZE
    scale = min(max(wanted / size, _SMALLEST_SIZE / small), _LARGEST_SIZE * wanted / _WORKING_SIZE / large)
    to_working = np.diag([scale, scale, 1]) @ rotation(skew) @ stretch @ rotation(90 * quarter_turns)
    page = geometry.mapped(np.array([[0, 0, *found.darkness.shape[::-1]]]), to_working)[0]
    text = geometry.mapped(found.glyphs.boxes, to_working)
    start = np.maximum(page[:2], text[:, :2].min(0) - _MARGIN * size * scale)
    end = np.minimum(page[2:], text[:, 2:].max(0) + _MARGIN * size * scale)
    width, height = np.ceil(end - start).clip(1).astype(int).tolist()
    turn = 180 - (180 - 90 * quarter_turns - skew) % 360
    return Upright(found, np.linalg.inv(_shift(*-start) @ to_working), (height, width), round(turn, 2))


def find_skew(boxes: np.ndarray) -> float:
    """The anticlockwise turn, in degrees, that best lines glyphs up with their neighbours along either axis."""
    points, size = geometry.centres(boxes), usual_size(boxes)
    skew, tried = 0.0, np.arange(-_MOST_SKEW, _MOST_SKEW + 0.1, 0.5)
    # Next neighbours cannot mistake a diagonal for a line. Far ones then give the precision.
    for reach, tolerance, steps in ((1.9, 2.5, tried), (8, 0.7, np.arange(-2, 2.01, 0.05))):
        sample = points[np.argsort(np.abs(points - np.median(points, 0)).max(1))[:600]]
        first, second = geometry.neighbours(sample, reach * size)
        across, down = (sample[second] - sample[first])[first < second].T
        if len(across) < 6:
            break
        angles = (np.degrees(np.arctan2(down, across)) + 45) % 90 - 45
        near = np.abs(angles - skew) < steps[-1] + 2 * tolerance
        support = np.exp(-(((angles[near] - skew - steps[:, None]) / tolerance) ** 2) / 2).sum(1)
        skew += float(steps[support.argmax()]) if near.any() else 0
    return skew


def rotation(degrees: float) -> np.ndarray:
    """The affine map [3, 3] that turns a page anticlockwise about its corner."""
    return np.r_[cv2.getRotationMatrix2D((0, 0), degrees, 1), [[0, 0, 1]]]


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _resized(image: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The image at this scale, and the affine map [3, 3] back to it."""
    height, width = (max(1, round(side * scale)) for side in image.shape)
    back = np.diag([image.shape[1] / width, len(image) / height, 1])
    if scale == 1:
        return image, back
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC), back
