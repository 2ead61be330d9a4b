"""The parts of a sheet: tiers of leaves, the frame and table cells. Lines run along the rows."""

import numpy as np

from wenyuan.layout.measures import profile, runs
from wenyuan.layout.rules import Marks

# A tier is at least this many characters long; shorter stretches are headings, verses or cells.
_SHORTEST_TIER = 7
# With no frames to part them, tiers need a gap of this many characters.
_OPEN_GAP = 3.0
# What stands beyond a frame is a small share of the page's ink.
_MOST_IN_MARGIN = 0.1


def _crossing_rules(marks: Marks, size: float) -> np.ndarray:
    """The (start, end) of each rule that crosses most lines."""
    rows = np.flatnonzero(profile(marks.text, 1))
    inked = profile(marks.upright_rules[rows[0] : rows[-1] + 1], 0)
    return runs(np.convolve(inked, np.ones(max(1, int(size / 3))), "same") > 1.6 * (rows[-1] - rows[0]))


def find_tiers(marks: Marks, size: float) -> list[tuple[int, int]]:
    """The (start, end) along the lines of each tier: a reprint sets two or more leaves one above the other."""
    text, length = profile(marks.text, 0), marks.text.shape[1]
    rules = _crossing_rules(marks, size)
    empty = (text <= 0.02 * np.percentile(text[text > 0], 75)) & (profile(marks.level_rules, 0) <= size / 4)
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
    before = profile(marks.text, 0).cumsum()
    rules = _crossing_rules(marks, size).mean(1).astype(int)
    head, foot = rules[before[rules] < _MOST_IN_MARGIN * before[-1]], rules[before[rules] > 0.97 * before[-1]]
    # Of several rules the outermost is the frame, unless it is only the sheet's edge; the others part table cells.
    head, foot = head[head > size / 2], foot[foot < len(before) - size / 2]
    return int(head[0]) if len(head) else 0, int(foot[-1]) if len(foot) else len(before)


def find_cells(marks: Marks, top: int, bottom: int) -> np.ndarray:
    """The (start, end) of each stretch of a line between the rules that cross it."""
    inset = (bottom - top) // 5
    crossing = marks.upright_rules[max(0, top + inset) : max(0, bottom - inset)]
    return runs(profile(crossing, 0) <= 0.5 * len(crossing))
