"""The short cuts of running script (行書): other routes that a pen takes through the strokes of a common part.

A route names a part's strokes a, b, c... in their regular order. `b` is the whole stroke, `b4` the point four
ninths along it, and `b27` the stretch between two such points. The pen stays down from one to the next, except at `/`.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import cv2
import numpy as np

# How the pen arrives at a point: along a stroke, by a ligature, or from a stroke after which it may lift.
ALONG, TIED, FREE = range(3)
# A run of strokes is a part if, scaled to one square, it lies this near to an example.
_ALIKE = 0.125
_CORNER, _LONGEST_LOST = 0.028, 0.35  # ems
_SWAPPED = 0.08
_LOST = 0.6

# Examples (a character, and the part's first stroke in it), the number of strokes, and the routes.
_PARTS = (
    ("叫0 名3 口0 员0", 3, "a / b04 c2 c9; a b04 b9 c0; a / b06 c3; a08 b3 c3 c9; a / b14 c19"),
    ("时0 早0 香5 日0", 4, "a / b c1 c5 d19; a b c0 c4 d29; a / b / c3 d28; a b c2 d9"),
    ("眼0 看4 相4", 5, "a / b c26 d26 e18; a / b c3 e19; a b c2 d6 e19"),
    ("肝0 明4 青4", 4, "a / b c16 d19; a / b c3 d19; a b c3 d2 d9"),
    ("男0 苗3 略0", 5, "a / b / d c07 e19; a / b c06 d19 e; a b d08 c1 e9"),
    ("江0 满0", 3, "a / b3 c; a b5 c; a5 c; a / b c04"),
    ("点5 然8", 4, "a9 b3 d; a / b c d; a5 d5; a b4 c9 d"),
    ("思5 想9", 4, "a / b07 c5 d; a9 b25 c9 d; a / b06 c d; a / b17 / c5 d"),
    ("怕0", 3, "a / c a9 b9; a b c; c / a b"),
    ("打0 提0", 3, "a b07 c; b07 a c; a / b08 c"),
    ("林0 棒0", 4, "a / b c39 d5; a b c9 d5; b a c9 d9"),
    ("李0 呆3 木0", 4, "a / b c9 / d39; a b c9 d39; a / b / c59 d59; a b c d"),
    ("和0 稻0", 5, "a b c d9 e5; a c b d9 e9; a / b c d39 e9"),
    ("红0 绿0", 3, "a b06 c; a05 b15 c; a06 b4 b7 c"),
    ("说0", 2, "a / b29; a b39"),
    ("这4 过3 道9", 3, "a / b2 b9 c49; a b3 c19; a5 b8 c49; a / b3 b6 b9 c39"),
    ("阳0 都8", 2, "b / a; a03 a79 b; b a"),
    ("钱0", 5, "a / b e06 d; a b5 c07 e; a b e07 c0 c6 d; a c d e"),
    ("地0 去0 坐4 士0", 3, "b a07 c; a b c; a b08 c29"),
    ("玩0 全2 青0 生1", 4, "a c b07 d; a07 c b1 d59; c a b d; a c08 b15 d29"),
    ("谁5", 5, "a d b07 c17 e; a d b1 c6 e19; d a b c e"),
    ("花0", 3, "b / c a; a / b c; b a c"),
    ("笔0", 6, "a b c / d e f; a b9 d e5 f; a b5 / d e9; a07 b7 c9 d07 e7 f9"),
    ("字0 家0", 3, "a / b c; a b9 c29"),
    ("问0", 3, "b / a c; b a5 c; b / c"),
    ("财0 页2 员3", 4, "a / b c d; a / b06 c49 d; a b07 c39 d39"),
    ("跑3 步0 此0", 4, "a b0 c9 d; a0 c9 d9; a07 b5 c d"),
    ("收2 教7", 4, "a b5 c d; a b c d29; a07 c d"),
    ("少0 尔2 示2", 3, "a b9 c; a / b5 c5; b a c"),
    ("行0 得0", 3, "a b c; a c; a b05 c"),
    ("神0", 4, "a / b c9 d9; a b06 c d"),
    ("被0", 5, "a / b c d9 e9; a / b c e5"),
    ("灯0", 4, "a b c d; a / c b9 d; a / c d"),
    ("料0 米0", 6, "a b c d e9 f; a b / d c e9 f9; a b c d e59 f59"),
    ("雪0", 8, "a b c d e5 f5 g5 h5; a / b c d f5 h5; a b c / d / e5 h5"),
    ("春0 言1 非1 非5", 3, "a b27 c; a b5 c; a07 b25 c29"),
    ("岁0 峰0", 3, "a b c; b04 a b49 c; a b19 c"),
    ("盐5", 5, "a b c d e; a b05 c5 d9 e; a / b04 c9 d0 d9 e"),
    ("罗0", 5, "a / b c d e59; a b c5 d9 e9; a / b c d"),
    ("站0 音0", 5, "a b c5 d9 e; a b d9 e; a / b c d e"),
    ("形4", 3, "a b c; a b5 c; a06 b35 c19"),
    ("转0 车0", 4, "a b d c; a b c d"),
)


class Script(NamedTuple):
    """A character as corners [N, 4]: x, y, how the pen arrives, and the number of the stroke."""

    strokes: list[np.ndarray]
    # For each stroke, the short cuts that begin there: the stroke after the part, and the corners.
    short_cuts: list[list[tuple[int, np.ndarray]]]

    def corners(self, haste: float, rng: np.random.Generator) -> np.ndarray:
        """The whole character, with each short cut taken by the chance `haste`."""
        parts = []
        stroke = 0
        while stroke < len(self.strokes):
            options = self.short_cuts[stroke]
            taken = options and rng.random() < haste
            stroke, corners = options[rng.integers(len(options))] if taken else (stroke + 1, self.strokes[stroke])
            parts.append(corners)
        # Writers also take strokes out of order, and lose one among many.
        for index in np.flatnonzero(rng.random(len(parts) - 1) < _SWAPPED * haste):
            parts[index : index + 2] = parts[index + 1], parts[index]
        if len(parts) > 6 and rng.random() < _LOST * haste:
            lost = int(rng.integers(1, len(parts) - 1))
            if np.ptp(parts[lost][:, :2], axis=0).max() < _LONGEST_LOST:
                del parts[lost]
        return np.concatenate(parts)


def scripts(medians: Mapping[str, np.ndarray]) -> dict[str, Script]:
    """Find the parts in characters given as points [N, 3] of x, y and stroke number."""
    names, strokes = zip(*((name, each) for name, points in medians.items() for each in _evened(points)), strict=True)
    owners = np.array(names)
    lines = np.array(strokes)
    first = dict(zip(*np.unique(owners, return_index=True), strict=True))
    found = {name: Script([], []) for name in medians}
    for row, name in enumerate(names):
        found[name].strokes.append(_follow("a", lines[row : row + 1], row - first[name]))
        found[name].short_cuts.append([])
    for examples, count, routes in _PARTS:
        runs = _squared(lines[:, ::3], count)
        shown = [runs[first[each[0]] + int(each[1:])] for each in examples.split() if each[0] in first]
        distances = np.min([np.full(len(runs), 1.0), *(((runs - each) ** 2).mean((1, 2, 3)) * 2 for each in shown)], 0)
        for row in np.flatnonzero((distances < _ALIKE**2) & (owners[: len(runs)] == owners[count - 1 :])).tolist():
            start = row - first[names[row]]
            found[names[row]].short_cuts[start] += [
                (start + count, _follow(route, lines[row : row + count], start)) for route in routes.split(";")
            ]
    return found


def _evened(points: np.ndarray) -> Iterator[np.ndarray]:
    """Each stroke as 19 evenly spaced points, without the turn with which a brush enters it."""
    for line in np.split(points[:, :2], np.flatnonzero(np.diff(points[:, 2])) + 1):
        along = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
        places = np.linspace(min(0.03, 0.08 * along[-1]), along[-1], 19)
        yield np.stack([np.interp(places, along, axis) for axis in line.T], 1).astype(np.float32)


def _squared(lines: np.ndarray, count: int) -> np.ndarray:
    """Every run of `count` strokes, centred and scaled to about a unit square."""
    runs = lines[np.arange(max(0, len(lines) - count + 1))[:, None] + np.arange(count)]
    sides = np.ptp(runs, axis=(1, 2), keepdims=True)
    return (runs - runs.mean((1, 2), keepdims=True)) / (0.8 * sides + 0.2 * sides.max(3, keepdims=True))


def _follow(route: str, lines: np.ndarray, start: int) -> np.ndarray:
    corners = []
    arrival = FREE
    for step in route.split():
        if step == "/":
            arrival = FREE
            continue
        stroke = ord(step[0]) - ord("a")
        ninths = step[1:] or "09"
        stretch = lines[stroke, 2 * int(ninths[0]) : 2 * int(ninths[-1]) + 1]
        for index, (x, y) in enumerate(cv2.approxPolyDP(stretch, _CORNER, False)[:, 0].tolist()):
            corners.append((x, y, ALONG if index else arrival, start + stroke))
        arrival = TIED
    return np.array(corners, np.float32)
