"""Which lines are a leaf's centre strip, or the half of one that the fold has left. Lines run along the rows."""

import numpy as np

from wenyuan.layout.lines import Lines
from wenyuan.layout.measures import profile, runs
from wenyuan.layout.rules import Marks

# A strip that was cut at the fold has less room than this share of a line.
_HALF_STRIP = 0.72
# A line this narrow, and inked along no more than this share of its length, labels a fold.
_NARROW, _SPARSE = 0.65, 0.25
# Ink this near the sheet's edge, and this narrow, in characters, is a strip that the fold has halved.
_EDGE, _CUT_BREADTH = 0.25, 0.72
# A fishtail spans this share of a line; or the second, where it lies within the third of the frame's side.
_FISHTAIL, _HALF_FISHTAIL, _AT_FOLD = 0.55, 0.25, 0.15


def find_strips(marks: Marks, lines: Lines, size: float) -> np.ndarray:
    """For each line, whether it is a strip: it is halved, or it has a fishtail, or it labels a fold."""
    leaf, count = _Leaf(marks, lines.pitch, size), len(lines.spans)
    strips = np.zeros(count, bool)
    for index, (top, bottom) in enumerate(np.clip(lines.spans, 0, len(marks.text))):
        if leaf.ink[top:bottom].any():
            strips[index] = (
                leaf.is_beyond_the_rules(top, bottom, early=index <= 1)
                or (count > 3 and leaf.is_cut_by_the_edge(top, bottom))
                or leaf.has_fishtail(top, bottom, outer=index in (0, count - 1))
                or leaf.is_label(top, bottom)
            )
    return strips


class _Leaf:
    """What each row holds, and the `first` and `last` row of the frame or else of the sheet."""

    def __init__(self, marks: Marks, pitch: float, size: float) -> None:
        self.text, self.pitch, self.size = marks.text, pitch, size
        (self.height, length), window = marks.text.shape, np.ones(int(size / 4) | 1)
        self.ink = profile(marks.text, 1)
        self.solid = profile(marks.solids & ~marks.level_rules & ~marks.upright_rules, 1)
        self.rules = np.flatnonzero(np.convolve(profile(marks.level_rules, 1), window, "same") > 0.8 * length)
        framed = runs(np.convolve(profile(marks.upright_rules, 1), window, "same") > 0)
        framed = framed[np.diff(framed)[:, 0] > pitch]
        sides = (framed[0, 0], framed[-1, 1]) if np.diff(framed).sum() > 3 * pitch else (0, self.height)
        self.first, self.last = map(int, sides)

    def _around(self, top: int, bottom: int) -> tuple[np.ndarray, int, np.ndarray]:
        """The ruled rows before the middle of a line's ink, that middle, and the ruled rows from there on."""
        middle = int(np.average(np.arange(top, bottom), weights=self.ink[top:bottom]))
        return self.rules[self.rules < middle], middle, self.rules[self.rules >= middle]

    def is_beyond_the_rules(self, top: int, bottom: int, early: bool) -> bool:
        before, _, after = self._around(top, bottom)
        rooms = np.r_[after[: int(early)] - self.first, self.last - before[-1:]]
        return bool((rooms < _HALF_STRIP * self.pitch).any())

    def is_cut_by_the_edge(self, top: int, bottom: int) -> bool:
        ink = self.ink[top:bottom]
        start, end = top + np.flatnonzero(ink)[[0, -1]]
        if min(start, self.height - end, abs(start - self.first), abs(self.last - end)) >= _EDGE * self.size:
            return False
        room = min(bottom - self.first, self.last - top) if self.last - self.first < self.height else np.inf
        breadth = np.ptp(np.searchsorted(ink.cumsum(), np.array([0.02, 0.98]) * ink.sum()))
        return room < _HALF_STRIP * self.pitch or breadth < _CUT_BREADTH * self.size

    def has_fishtail(self, top: int, bottom: int, outer: bool) -> bool:
        solid = top + np.flatnonzero(self.solid[top:bottom])
        if len(solid) == 0 or len(self.rules) == 0:
            return False
        if min(solid[0] - self.first, self.last - solid[-1]) < _AT_FOLD * self.pitch:
            return len(solid) > _HALF_FISHTAIL * self.pitch
        before, middle, after = self._around(top, bottom)
        central = abs(middle - (self.first + self.last) / 2) < 1.5 * self.pitch and len(before) * len(after) > 0
        return len(solid) > _FISHTAIL * self.pitch and (outer or central)

    def is_label(self, top: int, bottom: int) -> bool:
        narrow = top > 0 and bottom < self.height and bottom - top < _NARROW * self.pitch
        return narrow and self.text[top:bottom].any(0).mean() < _SPARSE
