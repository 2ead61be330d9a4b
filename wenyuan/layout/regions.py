"""The parts of a sheet: tiers of leaves, the frame, the centre strip and table cells. Lines run along the rows."""

import numpy as np

from wenyuan.layout.lines import Lines
from wenyuan.layout.measures import runs
from wenyuan.layout.rules import Marks

# A tier is at least this many characters long; shorter stretches are headings, verses or cells.
_SHORTEST_TIER = 7
# With no frames to part them, tiers need a gap of this many characters.
_OPEN_GAP = 3.0
# What stands beyond a frame is a small share of the page's ink.
_MOST_IN_MARGIN = 0.1
# A strip that was cut at the fold has less room than this share of a line.
_HALF_STRIP = 0.72
# A line this narrow that is mostly empty labels a fold.
_NARROW = 0.65
# Ink this near the sheet's edge, and this narrow, in characters, is a strip that the fold has halved.
_EDGE, _CUT_BREADTH = 0.25, 0.72


def _crossing_rules(marks: Marks, size: float) -> np.ndarray:
    """The (start, end) of each rule that crosses most lines."""
    rows = np.flatnonzero(marks.text.any(1))
    inked = marks.upright_rules[rows[0] : rows[-1] + 1].sum(0, dtype=np.float32)
    return runs(np.convolve(inked, np.ones(max(1, int(size / 3))), "same") > 1.6 * (rows[-1] - rows[0]))


def find_tiers(marks: Marks, size: float) -> list[tuple[int, int]]:
    """The (start, end) along the lines of each tier: a reprint sets two or more leaves one above the other."""
    text, length = marks.text.sum(0, dtype=np.int64), marks.text.shape[1]
    rules = _crossing_rules(marks, size)
    empty = (text <= 0.02 * np.percentile(text[text > 0], 75)) & (marks.level_rules.sum(0) <= size / 4)
    for start, end in rules:
        empty[start:end] = False
    borders = [0]
    for start, end in runs(empty):
        framed = (abs(rules[:, 1] - start) < size / 2).any() and (abs(rules[:, 0] - end) < size / 2).any()
        before, after = text[borders[-1] : start], text[end:]
        long = min(np.count_nonzero(before), np.count_nonzero(after)) > _SHORTEST_TIER * size
        alike = min(before.sum(), after.sum()) > 0.4 * before.sum()
        rules_apart = framed and min(before.sum(), after.sum()) > 0.02 * text.sum() and end - start > size / 2
        if rules_apart or (long and alike and end - start > _OPEN_GAP * size):
            borders.append(int(start + end) // 2)
    return list(zip(borders, [*borders[1:], length], strict=True))


def find_frame(marks: Marks, size: float) -> tuple[int, int]:
    """Where the frame's head and foot cross the lines; the block's own ends where it has none."""
    before = marks.text.sum(0, dtype=np.int64).cumsum()
    rules = _crossing_rules(marks, size).mean(1).astype(int)
    head, foot = rules[before[rules] < _MOST_IN_MARGIN * before[-1]], rules[before[rules] > 0.97 * before[-1]]
    # Of several rules the outermost is the frame, unless it is only the sheet's edge; the others part table cells.
    head, foot = head[head > size / 2], foot[foot < len(before) - size / 2]
    return int(head[0]) if len(head) else 0, int(foot[-1]) if len(foot) else len(before)


def find_cells(marks: Marks, top: int, bottom: int) -> np.ndarray:
    """The (start, end) of each stretch of a line between the rules that cross it."""
    inset = (bottom - top) // 5
    crossing = marks.upright_rules[max(0, top + inset) : max(0, bottom - inset)]
    return runs(crossing.sum(0) <= 0.5 * len(crossing))


def find_strips(marks: Marks, lines: Lines, size: float) -> np.ndarray:
    """Which lines are centre strips: an outer or middle line with a fishtail, or half a line beyond the last rule."""
    height, length = marks.text.shape
    ruled = np.convolve(marks.level_rules.sum(1, dtype=np.float32), np.ones(int(size / 4) | 1), "same") > 0.8 * length
    framed = runs(np.convolve(marks.upright_rules.any(1), np.ones(int(size / 4) | 1), "same") > 0)
    framed = framed[np.diff(framed)[:, 0] > lines.pitch]
    first, last = (framed[0, 0], framed[-1, 1]) if np.diff(framed).sum() > 3 * lines.pitch else (0, height)
    solids = marks.solids & ~marks.level_rules & ~marks.upright_rules
    strips = np.zeros(len(lines.spans), bool)
    for index, (top, bottom) in enumerate(np.clip(lines.spans, 0, height)):
        rows = top + np.flatnonzero(marks.text[top:bottom].any(1))
        if len(rows) == 0:
            continue
        centre = int(np.average(rows, weights=marks.text[rows].sum(1)))
        rules_before, rules_after = np.flatnonzero(ruled[:centre]), centre + np.flatnonzero(ruled[centre:])
        halved_first = index <= 1 and len(rules_after) > 0 and rules_after[0] - first < _HALF_STRIP * lines.pitch
        halved_last = len(rules_before) > 0 and last - rules_before[-1] < _HALF_STRIP * lines.pitch
        outer = index in (0, len(strips) - 1)
        central = abs(centre - (first + last) / 2) < 1.5 * lines.pitch and len(rules_before) * len(rules_after) > 0
        solid = top + np.flatnonzero(solids[top:bottom].any(1))
        at_fold = len(solid) > 0 and min(solid[0] - first, last - solid[-1]) < 0.15 * lines.pitch
        fishtail = len(solid) > (0.25 if at_fold else 0.55) * lines.pitch and ruled.any()
        label = (
            0 < top < bottom < height
            and bottom - top < _NARROW * lines.pitch
            and marks.text[top:bottom].any(0).mean() < 0.25
        )
        inked = np.searchsorted(marks.text[rows].sum(1).cumsum(), np.array([0.02, 0.98]) * marks.text[rows].sum())
        at_edge = min(rows[0], height - rows[-1], abs(rows[0] - first), abs(last - rows[-1])) < _EDGE * size
        overhangs = last - first < height and min(bottom - first, last - top) < _HALF_STRIP * lines.pitch
        cut = at_edge and len(strips) > 3 and (overhangs or np.ptp(rows[inked]) < _CUT_BREADTH * size)
        strips[index] = label or cut or halved_first or halved_last or (fishtail and (outer or at_fold or central))
    return strips
