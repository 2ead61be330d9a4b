"""Cutting the strip along a track out of a page, and finding what stands on it."""

from statistics import median
from typing import NamedTuple, Self

import cv2
import numpy as np

from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.layout.frames import in_frame, on_page
from wenyuan.layout.tracks import Track
from wenyuan.layout.typeset.outputs import CLASSES, EM, FRAME, HAN, HEIGHT, UPRIGHT
from wenyuan.layout.typeset.reader import LineReader

# A strip goes on for so many ems beyond its track, where there may be marks. Blank ends are cut off, but for this.
_BEYOND = 3.0
_BLANK_END = 0.75
_INKED = 50
# The size of a Han glyph, and the height of a digit or a capital, in ems.
_HAN_SIZE = 0.9
_CAPITAL_HEIGHT = 0.7
# A strip is cut again if what was read shows its em to be off by this factor, or its axis by this many ems.
_OFF_SCALE = 1.2
_OFF_AXIS = 0.14
# Ruby shows on a strip of so many ems. The blank below it lies in these rows, and has under this share of the ink.
_RUBY_LENGTH = 3
_RUBY_VALLEY = slice(4, HEIGHT // 2 - 2)
_BLANK = 0.55
_HAN = CLASSES.index(HAN)
_UPRIGHT = CLASSES.index(UPRIGHT)
_IS_CAPITAL = np.array([each.isascii() and (each.isdigit() or each.isupper() or each in "bdhkl") for each in CLASSES])


class Items(NamedTuple):
    """The Han glyphs and the signs of one line, in order. Boxes are in its frame."""

    horizontal: bool
    boxes: np.ndarray  # [N, 4]: around the ink
    axis: np.ndarray  # [N]: where the line's axis passes each
    scores: np.ndarray  # [N]
    probabilities: np.ndarray  # [N, len(CLASSES)]
    em: float

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: getattr(self, name)[rows] for name in ("boxes", "axis", "scores", "probabilities")}
        return self._replace(**columns)

    @property
    def classes(self) -> np.ndarray:
        return self.probabilities.argmax(1)

    def measured(self) -> tuple[float, float]:
        """The em that its glyphs show, and how far their middles lie from the axis."""
        is_sure = self.scores * self.probabilities.max(1) > 0.5
        lengths, heights = geometry.sides(self.boxes).T
        offsets = geometry.centres(self.boxes)[:, 1] - self.axis
        is_han = is_sure & (self.classes == _HAN)
        if is_han.any():
            return median(np.maximum(heights, lengths)[is_han].tolist()) / _HAN_SIZE, median(offsets[is_han].tolist())
        is_capital = is_sure & _IS_CAPITAL[self.classes]
        if is_capital.any():
            return median(heights[is_capital].tolist()) / _CAPITAL_HEIGHT, median(offsets[is_capital].tolist())
        return self.em, 0.0


class StripCutter:
    """`to_ink` is the affine map [3, 3] from working pixels to those of the darkness."""

    def __init__(self, darkness: np.ndarray, to_ink: np.ndarray, reader: LineReader) -> None:
        self._reader = reader
        self._levels = [(darkness, to_ink)]

    def read(self, track: Track) -> Items:
        items = self._read(track, _BEYOND)
        em, offset = items.take(_are_within(items, track)).measured()
        if not 1 / _OFF_SCALE < em / track.em < _OFF_SCALE or abs(offset) > _OFF_AXIS * em:
            items = self._read(track._replace(axis=np.polyadd(track.axis, [offset]), em=em), _BEYOND)
        return self._with_upright_read(items)

    def _read(self, track: Track, beyond: float) -> Items:
        step = track.em / EM
        along = np.arange(track.start - beyond * track.em, track.end + beyond * track.em, step) + step / 2
        strip = self.cut(track, along)
        strip[: _ruby_rows(strip[:, (along > track.start) & (along < track.end)])] = 0
        inked = np.flatnonzero(strip[(HEIGHT - EM) // 2 : (HEIGHT + EM) // 2].max(0) > _INKED)
        first, last = (inked[0], inked[-1]) if len(inked) else (0, 0)
        margin = round(_BLANK_END * EM)
        strip = np.pad(strip[:, first : last + 1], ((0, 0), (margin, margin + (first - last - 1) % FRAME)))
        boxes, scores, probabilities = self._reader(strip, track.horizontal)
        boxes = step * (boxes - (margin, HEIGHT / 2, margin, HEIGHT / 2))
        boxes[:, ::2] += along[first] - step / 2
        axis = track.across(geometry.centres(boxes)[:, 0])
        boxes[:, 1::2] += axis[:, None]
        return Items(track.horizontal, boxes, axis, scores, probabilities, track.em)

    def cut(self, track: Track, along: np.ndarray) -> np.ndarray:
        """The darkness [HEIGHT, W] at these places [W] along a track."""
        step = track.em / EM
        darkness, to_ink = self._level(step)
        if not track.horizontal:
            to_ink = to_ink @ affine.rotation(-90)
        # OpenCV counts from the middle of a pixel.
        on_axis = to_ink[:2] @ np.stack([along, track.across(along), np.ones(len(along))]) - 0.5
        aside = to_ink[:2, 1:2] * step * (np.arange(HEIGHT) + 0.5 - HEIGHT / 2)
        xs, ys = on_axis.astype(np.float32)[:, None] + aside.astype(np.float32)[..., None]
        # OpenCV maps at most 32,767 places at once.
        parts = [slice(start, start + 30_000) for start in range(0, len(along), 30_000)]
        return np.hstack([cv2.remap(darkness, xs[:, part], ys[:, part], cv2.INTER_LINEAR) for part in parts])

    def _level(self, step: float) -> tuple[np.ndarray, np.ndarray]:
        """The page, reduced so far that samples `step` working pixels apart miss no thin stroke."""
        level = max(0, int(np.log2(1.3 * step * np.linalg.norm(self._levels[0][1][:2, 0]))))
        while len(self._levels) <= level:
            darkness, to_ink = self._levels[-1]
            halved, back = affine.resized(darkness, 0.5)
            self._levels.append((halved, np.linalg.inv(back) @ to_ink))
        return self._levels[level]

    def _with_upright_read(self, items: Items) -> Items:
        """Each group of digits or letters that stands upright in a column is read across, and shares out its place."""
        for place in np.flatnonzero(items.classes == _UPRIGHT)[::-1]:
            box = items.boxes[place]
            left, top, right, bottom = in_frame(on_page(box[None], items.horizontal), True)[0]
            across = self._read(Track(True, left, right, np.array([(top + bottom) / 2]), items.em, 0), beyond=0.1)
            across = across.take((across.scores > 0.3) & (across.classes != _UPRIGHT))
            count = len(across.scores)
            edges = np.linspace(box[0], box[2], count + 1)
            boxes = np.column_stack([edges[:-1], np.full(count, box[1]), edges[1:], np.full(count, box[3])])
            items = items._replace(
                boxes=_replaced(items.boxes, place, boxes),
                axis=_replaced(items.axis, place, np.full(count, items.axis[place])),
                scores=_replaced(items.scores, place, np.minimum(across.scores, items.scores[place])),
                probabilities=_replaced(items.probabilities, place, across.probabilities),
            )
        return items


def _ruby_rows(strip: np.ndarray) -> int:
    """How many of a strip's first rows lie above a blank that runs all along it, with much ink on either side.

    Close ruby is then not taken for the tops of the glyphs.
    """
    if strip.shape[1] < _RUBY_LENGTH * EM:
        return 0
    profile = strip.mean(1)
    valley = _RUBY_VALLEY.start + int(profile[_RUBY_VALLEY].argmin())
    above = profile[:valley].max()
    below = np.median(profile[valley : valley + EM // 2])
    return valley + 1 if profile[valley] < _BLANK * min(above, below) and above > _BLANK * below else 0


def _are_within(items: Items, track: Track) -> np.ndarray:
    middles = geometry.centres(items.boxes)[:, 0]
    return (middles > track.start) & (middles < track.end)


def _replaced(rows: np.ndarray, place: int, others: np.ndarray) -> np.ndarray:
    return np.concatenate([rows[:place], others, rows[place + 1 :]])
