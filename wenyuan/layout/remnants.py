"""What is left of worn frames and rules, known by where it lies. Lines run along the rows."""

import numpy as np

from wenyuan.layout.blots import Blots, find_blots
from wenyuan.layout.lines import Lines
from wenyuan.layout.morphology import count, grown, opened
from wenyuan.layout.rules import Marks

# Between lines, nothing that runs straight for this many characters is a stroke.
_LONGEST_STROKE = 1.15
# The gutter, as a share of the pitch to either side of a border, and its core, which text hardly enters.
_GUTTER, _CORE = 0.13, 0.06


def without_frame_remnants(marks: Marks, blots: Blots, size: float, stroke: float) -> Marks:
    """Drop ink across the head or foot of the lines, where no character stands level with it. It would read as 一."""
    long, short = np.maximum(blots.width, blots.height), np.minimum(blots.width, blots.height)
    step = max(1, int(size / 6))
    rows, columns = (blots.top + blots.height // 2) // step, blots.left + blots.width // 2
    crossing = np.ascontiguousarray(marks.upright_rules[::step])
    by_rule = grown(crossing, 12 * size / step, 0.7 * size)[np.minimum(rows, len(crossing) - 1), columns] > 0
    written = (short > 0.3 * size) & (blots.area > 0.14 * long * short) & (long < np.where(by_rule, 2, 4) * short)
    if written.sum() < 8:
        return marks
    level = np.zeros((len(marks.text) // step + 1, marks.text.shape[1]), np.uint8)
    for blot in np.flatnonzero(written):
        level[rows[blot], blots.left[blot] : blots.left[blot] + blots.width[blot]] = 1
    inked = np.flatnonzero(level.sum(0) >= min(2, level.sum(0).max()))
    near, far = (count(level, reach * size / step, 1)[rows, columns] for reach in (1.5, 9))
    alone = ~written & (near == 0) & (far <= (by_rule & (long > 3 * short)))
    beyond = (columns < inked[0]) | (columns > inked[-1])
    from_edge = np.minimum(columns, marks.text.shape[1] - columns)
    framing = from_edge < 0.45 * size
    flat = blots.height > 3 * blots.width
    # The dashes of a broken frame nearly meet; the 一 with which each item of a list begins do not.
    dashes = np.flatnonzero(flat & beyond & (long > size / 4))[:500]
    gaps = blots.top[dashes] - (blots.top + blots.height)[dashes, None]
    chained = (gaps >= 0) & (gaps < 0.5 * size) & (np.abs(columns[dashes] - columns[dashes, None]) < size / 6)
    # Where the frame was cropped off, its hairline lies closer to the text than a 一 would.
    framing |= (from_edge < 2.5 * size) & (columns > inked[0] - size / 2) & (columns < inked[-1] + size / 2)
    framing[dashes] |= chained.any(0) | chained.any(1) | (long[dashes] > 1.6 * size)
    remnants = alone & (by_rule | (flat & beyond & (framing | (blots.area < 0.9 * stroke * long))))
    return marks._replace(text=marks.text & ~blots.mask(remnants))


def without_rule_remnants(text: np.ndarray, lines: Lines, size: float) -> np.ndarray:
    """Drop the stretches of rule, too short to be found alone, that lie in the gutters between lines."""
    text, reach = text.copy(), round(_GUTTER * lines.pitch)
    for border in np.unique(lines.spans).tolist():
        top = max(0, border - 2 * reach)
        band = text[top : max(0, border + 2 * reach)]
        if not band.any():
            continue
        offsets = np.abs(np.arange(top, top + len(band)) - border)
        band &= ~(opened(grown(band, 3, 3), 1, _LONGEST_STROKE * size) * (offsets <= reach)[:, None])
        blots = find_blots(band)
        slender = (blots.width > 3 * blots.height) | (blots.height <= 2)
        band &= ~blots.mask(slender & (offsets[blots.top + blots.height // 2] <= _CORE * lines.pitch))
    return text
