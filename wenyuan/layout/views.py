"""How a page is turned and scaled, so that the detector sees its glyphs upright and at the size that it reads best."""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections

# So many glyphs show a page's size and aspect reliably.
ENOUGH_GLYPHS = 20
# The detector reads best when the usual glyph has this size, in pixels; of horizontal lines, it need only find
# the course. Notes should not be much smaller, nor headwords much larger.
WORKING_SIZE = 24
_HORIZONTAL_SIZE = 20
_SMALLEST_SIZE = 16
_LARGEST_SIZE = 31
# A view serves a page whose best scale is within these factors of it, and which leans by no more degrees than this.
_SCALE_TOLERANCE = (0.72, 1.25)
_SKEW_TOLERANCE = 2.0
# A view that was found on pages without notes loses small ones sooner.
_TOLERANCE_FOR_NOTES = 1.1
_ENLARGED = 1.02
# The smallest glyphs that count, the usual ones and the largest.
_PERCENTILES = 4, 50, 95
# A scan is halved for as long as its glyphs keep this many pixels.
_KEPT_SIZE = 36
# Glyphs whose width, for their height, is beyond this range were scanned with pixels that are not square.
_USUAL_ASPECTS = (0.72, 1.5)
_USUAL_ASPECT = 1.1
# In degrees: the most that a page may lean, and the step in which that is found.
_MOST_SKEW = 17
_SKEW_STEP = 0.05
# It is found from so many glyphs in the middle of the page.
_SKEW_GLYPHS = 400


class View(NamedTuple):
    """Its steps are taken in this order."""

    quarter_turns: int = 0  # anticlockwise
    stretch: float = 1.0  # of the height
    skew: float = 0.0  # degrees anticlockwise
    scale: float = 1.0  # from the scan's pixels to the detector's
    glyph_size: float = WORKING_SIZE  # in the scan's pixels

    @property
    def reduction(self) -> int:
        """The power of two by which the scan may be reduced before anything else is done."""
        return 2 ** max(0, int(np.log2(self.glyph_size / _KEPT_SIZE)))

    @property
    def turn(self) -> float:
        """All its turning, from -180 to 180 degrees."""
        return round(180 - (180 - 90 * self.quarter_turns - self.skew) % 360, 2)

    @property
    def is_enlarged(self) -> bool:
        """Whether it shows the usual glyph larger than need be, for the sake of small notes."""
        return self.scale * self.glyph_size > _ENLARGED * WORKING_SIZE

    def serves(self, best: "View") -> bool:
        """Whether a page reads as well in this view as in its `best`."""
        least, most = _SCALE_TOLERANCE
        if best.is_enlarged and not self.is_enlarged:
            most = _TOLERANCE_FOR_NOTES
        is_to_scale = least < best.scale / self.scale < most
        return is_to_scale and best.stretch == self.stretch and abs(best.skew - self.skew) <= _SKEW_TOLERANCE

    def simplified(self) -> "View":
        """Without a skew that is too slight to be worth resampling the page for."""
        return self._replace(skew=0.0) if abs(self.skew) <= _SKEW_TOLERANCE else self


def best_view(glyphs: Detections, seen_in: View) -> View:
    """The view that suits a page, from the glyphs that the detector found in another."""
    widths, heights = geometry.sides(glyphs.boxes).T
    aspect = float(np.median(widths / heights))
    is_square = len(widths) < ENOUGH_GLYPHS or _USUAL_ASPECTS[0] < aspect < _USUAL_ASPECTS[1]
    stretch = 1 if is_square else aspect / _USUAL_ASPECT
    boxes = glyphs.boxes * (1, stretch, 1, stretch)
    small, size, large = np.percentile(geometry.sides(boxes).max(1), _PERCENTILES).tolist()
    wanted = _HORIZONTAL_SIZE if glyphs.horizontal.mean() > 0.5 else WORKING_SIZE
    scale = min(max(wanted / size, _SMALLEST_SIZE / small), _LARGEST_SIZE / large)
    return View(
        quarter_turns=seen_in.quarter_turns,
        stretch=seen_in.stretch * stretch,
        skew=seen_in.skew + find_skew(boxes),
        scale=seen_in.scale * scale,
        glyph_size=size / seen_in.scale,
    )


def upright(darkness: np.ndarray, view: View) -> tuple[np.ndarray, np.ndarray]:
    """The page turned and stretched as a view says, but not scaled; and the map [3, 3] back to it."""
    forward = affine.rotation(view.skew) @ affine.scaling(1, view.stretch) @ affine.rotation(90 * view.quarter_turns)
    left, top, right, bottom = geometry.mapped(np.array([[0, 0, *darkness.shape[::-1]]]), forward)[0]
    forward = affine.shift(-left, -top) @ forward
    if view.skew == 0 and view.stretch == 1:
        turned = np.ascontiguousarray(np.rot90(darkness, view.quarter_turns))
    else:
        size = max(1, round(right - left)), max(1, round(bottom - top))
        turned = affine.warped(darkness, forward, size, cv2.INTER_CUBIC)
    return turned, np.linalg.inv(forward)


def find_skew(boxes: np.ndarray) -> float:
    """The anticlockwise turn, in degrees, that best lines glyphs up with their neighbours along either axis."""
    points = geometry.centres(boxes)
    sample = points[np.argsort(np.abs(points - np.median(points, 0)).max(1))[:_SKEW_GLYPHS]]
    size = geometry.usual_size(boxes)
    turns = _SKEW_STEP * np.arange(-45 / _SKEW_STEP, 45 / _SKEW_STEP + 1)
    skew = 0.0
    # Next neighbours cannot mistake a diagonal for a line. Far ones then give the precision.
    for reach, tolerance, furthest in ((1.9, 2.5, _MOST_SKEW), (8, 0.7, 2)):
        first, second = geometry.neighbours(sample, reach * size)
        once = first < second
        across, down = (sample.take(second[once], 0) - sample.take(first[once], 0)).T
        if len(across) < 6:
            break
        angles = (np.degrees(np.arctan2(down, across)) + 45) % 90
        counts = np.bincount((angles / _SKEW_STEP + 0.5).astype(int), minlength=len(turns))
        bell = np.exp(-((turns[np.abs(turns) < 4 * tolerance] / tolerance) ** 2) / 2)
        support = np.convolve(counts, bell, "same") * (np.abs(turns - skew) <= furthest)
        if support.any():
            skew = float(turns[support.argmax()])
    return skew
