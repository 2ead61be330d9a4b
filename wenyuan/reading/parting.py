"""In a tight woodblock, two glyphs that stand abreast in a note may be detected as one."""

import numpy as np

from wenyuan.glyphs.recognizer import Scores
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import SURE, Detections
from wenyuan.layout.outputs import Role
from wenyuan.layout.segmentation import Segmentation
from wenyuan.reading.lattice import misfits

# A box may be two glyphs if it has this share of the usual size, and by these measures is no character.
_NARROWEST = 0.8
_WHOLE_MISFIT = 1.3
_WHOLE_CLARITY = 0.8
# It is two if its halves, on average, are characters by these measures.
_HALF_MISFIT = 0.3
_HALF_CLARITY = 0.85
# The halves meet within this share of the width, about its middle.
_MIDDLE = 0.3


def propose_wholes(glyphs: Detections, scores: Scores, size: float) -> np.ndarray:
    """The detections [M] that fill a column's width, and read as nothing."""
    is_wide = geometry.sides(glyphs.boxes)[:, 0] > _NARROWEST * size
    is_on_axis = (glyphs.scores > SURE) & (glyphs.roles[:, Role.BODY] > 0.5) & (glyphs.horizontal < 0.5)
    return np.flatnonzero(is_wide & is_on_axis & (misfits(scores) > _WHOLE_MISFIT) & (scores.clarity < _WHOLE_CLARITY))


def halved(boxes: np.ndarray, segmentation: Segmentation) -> np.ndarray:
    """The right halves of boxes [M, 4], and then the left ones. They meet where there is least ink."""
    middles = geometry.around(geometry.centres(boxes), geometry.sides(boxes) * (_MIDDLE, 1))
    darkness = segmentation.ink.darkness
    right, left = boxes.copy(), boxes.copy()
    for row, (x0, y0, x1, y1) in enumerate(segmentation.in_ink(middles).round().clip(0).astype(int)):
        ink = darkness[y0:y1, x0 : x1 + 1].sum(0)
        share = (np.flatnonzero(ink == ink.min()).mean() + 0.5) / len(ink) if len(ink) else 0.5
        right[row, 0] = left[row, 2] = middles[row, 0] + share * (middles[row, 2] - middles[row, 0])
    return np.vstack([right, left])


def with_halves(glyphs: Detections, wholes: np.ndarray, boxes: np.ndarray, scores: Scores) -> Detections:
    """The detections, then the halves in `boxes`, as `scores` has them. Whichever way loses gets the score 0."""
    misfit, clarity = (each[len(glyphs.boxes) :].reshape(2, -1) for each in (misfits(scores), scores.clarity))
    is_two = (misfit.mean(0) < _HALF_MISFIT) & (clarity.mean(0) > _HALF_CLARITY)
    halves = glyphs.take(np.tile(wholes, 2))._replace(
        boxes=boxes,
        scores=np.tile(glyphs.scores[wholes] * is_two, 2),
        roles=np.eye(len(Role))[np.repeat([Role.RIGHT, Role.LEFT], len(wholes))],
    )
    kept = glyphs.scores.copy()
    kept[wholes[is_two]] = 0
    return Detections(*map(np.concatenate, zip(glyphs._replace(scores=kept), halves, strict=True)))
