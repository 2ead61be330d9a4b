"""Taking frames, rules, borders and specks out of the ink."""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout.blots import Blots, find_blots
from wenyuan.layout.measures import set_pixels, stroke_width
from wenyuan.layout.morphology import count, grown, opened
from wenyuan.layout.noise import specks, without_stipple

# No stroke is this many characters long, even where two characters touch.
_RULE_LENGTH = 3.2
# A blot this much thinner than a character, in line with others, is a piece of a broken rule.
_SCRAP_THICKNESS = 0.13
# A fishtail is solid over a square of this many characters; no stroke is.
_SOLID_SIDE = 0.42


class Marks(NamedTuple):
    """The ink of a page in four masks [H, W] of 0 and 1."""

    text: np.ndarray
    level_rules: np.ndarray  # along the rows
    upright_rules: np.ndarray
    solids: np.ndarray

    def turned(self) -> "Marks":
        """A quarter turn anticlockwise, after which columns read as lines do: left to right, top to bottom."""
        masks = self.text, self.upright_rules, self.level_rules, self.solids
        return Marks(*(cv2.rotate(mask, cv2.ROTATE_90_COUNTERCLOCKWISE) for mask in masks))


def sort_marks(ink: np.ndarray, size: float) -> Marks:
    """Sort ink [H, W] into text, rules and solid shapes, and drop its specks."""
    ink = without_stipple(ink, find_blots(ink), size)
    level = opened(grown(ink, 3, 1), 1, _RULE_LENGTH * size)
    upright = opened(grown(ink, 1, 3), _RULE_LENGTH * size, 1)
    solids = opened(ink, _SOLID_SIDE * size, _SOLID_SIDE * size)
    text = cv2.subtract(ink, level | upright)
    blots, stroke = find_blots(text), stroke_width(text)
    level_scraps = _scraps(blots, level, size, stroke)
    upright_scraps = _scraps(blots.transposed(), upright.T, size, stroke)
    text = blots.mask(~(level_scraps | upright_scraps | specks(blots, size, stroke)))
    return Marks(text, level | blots.mask(level_scraps), upright | blots.mask(upright_scraps), solids)


def _scraps(blots: Blots, rules: np.ndarray, size: float, stroke: float) -> np.ndarray:
    """Which blots are pieces of a rule along the rows: too long for a stroke, in line with a rule, or in a chain."""
    length, thickness = blots.width, blots.height
    hairline = blots.area < 0.65 * stroke * length
    scraps = (length > np.where(hairline, 1.3, 2.3) * size) & (thickness < 0.15 * length + 2)
    slender = (thickness <= _SCRAP_THICKNESS * size + 1) | (thickness < 0.2 * length)
    # The rest is judged on a coarse grid, on which a rule that wavers still keeps to its row.
    row, column = max(1, int(size / 14)), max(1, int(size / 5))
    ruled, chain = np.zeros((2, len(rules) // row + 1, rules.shape[1] // column + 1), np.uint8)
    rows, columns = set_pixels(rules[:, ::column])
    ruled[rows // row, columns] = 1
    middle, start = (blots.top + thickness // 2) // row, blots.left // column
    end = (blots.left + length - 1) // column + 1
    for blot in np.flatnonzero(scraps | (slender & (hairline | (length < size / 2)))):
        (ruled if scraps[blot] else chain)[middle[blot], start[blot] : end[blot]] = 1
    ruled |= (
        opened((count(grown(chain | ruled, 3, 1), 1, 5) >= 3).view(np.uint8), 1, _RULE_LENGTH * size / column) & chain
    )
    centres = middle, (start + end - 1) // 2
    in_line = grown(ruled, 3, 10 * size / column)[centres] > 0
    # A heavy frame has a hairline close inside it.
    alongside = grown(ruled, 0.6 * size / row, 3 * size / column)[centres] > 0
    return scraps | (slender & in_line) | (slender & alongside & hairline & (length > 4 * thickness))
