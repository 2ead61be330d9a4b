"""Finding the glyphs, marks and rules in one ink of a page."""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout import affine, patches
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detected, Detector
from wenyuan.layout.order import Order
from wenyuan.layout.outputs import STRIDE
from wenyuan.layout.views import ENOUGH_GLYPHS, WORKING_SIZE, View, best_view, upright
from wenyuan.records.drafts import SecondReadings

# Ink is darker than this. A patch of a glyph's size may be writing if it has this much of both upright and level edges,
# which a speck, a rule and the rim of the paper have not.
_FAINTEST_INK = 70
_LEAST_EDGE = 0.8 * WORKING_SIZE
# The detector is shown this many pixels around all such patches.
_MARGIN = WORKING_SIZE
_PATCH_STEP = WORKING_SIZE // 2
# A detection with this score has a claim to the ink in its box.
_FIRM = 0.3
# A pale glyph among dark ones often shows through from the other side. It keeps this share of its score.
_PALE_SCORE = 0.4


class Ink(NamedTuple):
    """One ink of a page, perhaps reduced or turned."""

    darkness: np.ndarray
    to_scan: np.ndarray  # the affine map [3, 3] from its pixels to the scan's


class Segmentation(NamedTuple):
    """Boxes are in *working* pixels: at the detector's scale, on a page that does not lean."""

    source: Ink
    ink: Ink  # the same, upright but for a slight skew
    to_ink: np.ndarray  # the affine map [3, 3] from working pixels
    detected: Detected
    leftovers: np.ndarray  # [M, 4]: ink among the glyphs that is no glyph
    size: float  # of the usual glyph
    view: View  # the best for this page
    # A typeset page has its order already, and knows how many of its leftovers stand in its text.
    order: Order | None = None
    missed: float = 0.0
    second: SecondReadings | None = None  # of each detection, where a second reader has cut the lines

    def in_ink(self, boxes: np.ndarray) -> np.ndarray:
        return geometry.moved(boxes, self.to_ink)

    def in_scan(self, boxes: np.ndarray) -> np.ndarray:
        """The boxes [N, 4] of the scan that enclose these."""
        return geometry.mapped(self.in_ink(boxes), self.ink.to_scan)


def segment_ink(ink: Ink, view: View, detector: Detector) -> Segmentation | None:
    """Look at the ink in a view, and again if its glyphs show that another is better. None if it has no glyph."""
    found = _segment(ink, view, detector)
    if found is None or view.serves(found.view) or found.detected.glyphs.are_characters.sum() < ENOUGH_GLYPHS:
        return found
    return _segment(ink, found.view.simplified(), detector)


def detect(darkness: np.ndarray, detector: Detector) -> Detected:
    """The glyphs of an image that is at the detector's scale, and mostly blank."""
    written, to_whole = _written_part(darkness)
    detected = detector(written if written.any() else written[:1, :1])
    return detected._replace(glyphs=detected.glyphs.moved(to_whole))


def _segment(ink: Ink, view: View, detector: Detector) -> Segmentation | None:
    darkness, to_unturned = upright(ink.darkness, view)
    working, to_ink = affine.resized(darkness, view.scale * np.linalg.norm(ink.to_scan[:2, 0]))
    working, to_whole = _written_part(working)
    detected = detector(working)
    characters = detected.glyphs.characters
    if not len(characters.boxes):
        return None
    best = best_view(characters, view)
    size = geometry.usual_size(detected.glyphs.sure.boxes)
    detected, leftovers = _with_patches(working, detected, size)
    levelling = _levelling(working, best.skew - view.skew)
    return Segmentation(
        source=ink,
        ink=Ink(darkness, ink.to_scan @ to_unturned),
        to_ink=to_ink @ to_whole @ np.linalg.inv(levelling),
        detected=_levelled(detected, levelling),
        leftovers=geometry.moved(leftovers, levelling),
        size=size,
        view=best,
    )


def _written_part(darkness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The image without its empty margins, and the map back to it."""
    ink = (darkness > _FAINTEST_INK).view(np.uint8)
    if min(ink.shape) <= 2 * _MARGIN:
        return darkness, np.eye(3)
    upright_edges = ink[1:, 1:] ^ ink[1:, :-1]
    level_edges = ink[1:, 1:] ^ ink[:-1, 1:]
    is_written = np.minimum(_in_patches(upright_edges), _in_patches(level_edges)) >= _LEAST_EDGE
    if not is_written.any():
        return darkness, np.eye(3)
    left, top, width, height = _PATCH_STEP * np.array(cv2.boundingRect(is_written.view(np.uint8)))
    right = left + width + _PATCH_STEP + _MARGIN
    bottom = top + height + _PATCH_STEP + _MARGIN
    left, top = max(0, left - _MARGIN), max(0, top - _MARGIN)
    return darkness[top:bottom, left:right], affine.shift(left, top)


def _in_patches(counts: np.ndarray) -> np.ndarray:
    """The sums of squares that are two steps wide, at every step."""
    sums = cv2.integral(counts)[::_PATCH_STEP, ::_PATCH_STEP]
    return sums[2:, 2:] - sums[:-2, 2:] - sums[2:, :-2] + sums[:-2, :-2]


def _with_patches(darkness: np.ndarray, detected: Detected, size: float) -> tuple[Detected, np.ndarray]:
    """The detections without blots and with fishtails, and the boxes [M, 4] of the ink among them that is no glyph."""
    is_firm = detected.glyphs.scores > _FIRM
    loose = patches.loose_ink(darkness, detected.glyphs.boxes[is_firm])
    glyphs = detected.glyphs._replace(boxes=patches.with_top_strokes(loose, detected.glyphs.boxes, is_firm, size))
    glyphs = glyphs._replace(scores=glyphs.scores * np.where(patches.are_pale(darkness, glyphs.boxes), _PALE_SCORE, 1))
    solids = patches.solid_patches(darkness, size)
    is_blot = patches.are_blots(glyphs.boxes, solids)
    leftovers = np.vstack([patches.leftovers(loose, glyphs.boxes, size), glyphs.boxes[is_blot]])
    return detected._replace(glyphs=glyphs.take(~is_blot), fishtails=patches.fishtails(solids, size)), leftovers


def _levelling(image: np.ndarray, skew: float) -> np.ndarray:
    """The map that turns an image about its middle."""
    y, x = np.array(image.shape) / 2
    return affine.shift(x, y) @ affine.rotation(skew) @ affine.shift(-x, -y)


def _levelled(detected: Detected, levelling: np.ndarray) -> Detected:
    in_cells = affine.scaling(1 / STRIDE, 1 / STRIDE) @ levelling @ affine.scaling(STRIDE, STRIDE)
    rules = affine.warped(detected.rules.astype(np.uint8), in_cells, detected.rules.shape[::-1], cv2.INTER_NEAREST)
    fishtails = geometry.moved(detected.fishtails, levelling)
    return Detected(detected.glyphs.moved(levelling), detected.marks.moved(levelling), rules.view(bool), fishtails)
