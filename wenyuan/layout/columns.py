"""Gathering glyphs into columns. Each stands on its column's axis or, in a note, to one side of it.

Lines run down here and follow each other leftward; `order` turns a horizontal page to fit.
"""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections
from wenyuan.layout.outputs import Role
from wenyuan.runtime.compiled import compiled

# All lengths are in glyph sizes. Axes are tried at every step, and reach this many steps each way.
_STEP = 0.08
_REACH = 18
# How far a glyph strays from its place; punctuation may stand in a corner of its own.
_STRAYING = 0.15
_PUNCTUATION_STRAYING = 0.35
# A glyph that fits no place gains nothing, and one that fits perfectly gains this many nats.
_FULL_GAIN = 6.0
# The detector's word on a glyph's place is never taken as surer than this. It errs alike for a whole column, so
# each glyph's counts only in part.
_ROLE_FLOOR = 0.03
_ROLE_WEIGHT = 0.25
# A note's glyph is seldom wider than this share of the distance between the halves.
_WIDEST_IN_NOTE = 1.1
_COLUMN_COST = 1.5
_NARROWEST_PITCH = 0.85
# A column nearer than this to another costs more, so that a gloss between two does not make one.
_CROWDED_PITCH = 1.15
_CROWDING_COST = 2.5
# A glyph within this many steps of the middle between two axes counts for neither, so that no two share a line.
_NO_MANS_LAND = 2
# How far a note's half stands from the axis, on a page that shows no better.
_NOTE_OFFSET = 0.55
# The next glyph of a line is at most this far on, and this far aside.
_LINK_LENGTH = 2.4
_LINK_WIDTH = 0.42
# The lean of columns is averaged over this many glyphs across and along them.
_LEAN_SMOOTHING = 1.3, 4.0


class Columns(NamedTuple):
    column: np.ndarray  # [N], from the right; -1 for a glyph that stands in none
    place: np.ndarray  # [N]: Role.BODY, RIGHT or LEFT
    doubt: np.ndarray  # [N]: the probability that its place is another


def links(glyphs: Detections, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of glyphs of which the second stands next below the first."""
    points = geometry.centres(glyphs.boxes)
    lengths = geometry.sides(glyphs.boxes).max(1).clip(0.5 * size)
    first, second = geometry.neighbours(points, _LINK_LENGTH * size)
    aside, ahead = (points[second] - points[first]).T
    width = np.minimum(lengths[first], lengths[second])
    kept = np.flatnonzero((np.abs(aside) < _LINK_WIDTH * width) & (ahead > 0.4 * width))
    kept = kept[np.argsort(ahead[kept], kind="stable")]
    kept = kept[np.unique(first[kept], return_index=True)[1]]
    return first[kept], second[kept]


def without_lean(glyphs: Detections, size: float) -> np.ndarray:
    """Where each glyph would stand across the page [N] if no column leaned or bent."""
    points = geometry.centres(glyphs.boxes)
    places = _place_odds(glyphs).argmax(1)
    sure = np.flatnonzero(glyphs.scores > 0.5)
    first, second = (sure[each] for each in links(glyphs.take(sure), size))
    alike = places[first] == places[second]
    cells = ((points - points.min(0)) / size).astype(int)
    steps = np.zeros((*(cells.max(0)[::-1] + 1), 2), np.float32)
    middles = (cells[first[alike]] + cells[second[alike]]) // 2
    np.add.at(steps, (middles[:, 1], middles[:, 0]), (points[second] - points[first])[alike])

    def smoothed(factor: float) -> np.ndarray:
        across, along = factor * np.array(_LEAN_SMOOTHING)
        return cv2.GaussianBlur(steps, (0, 0), across, sigmaY=along, borderType=cv2.BORDER_CONSTANT)

    # Where few glyphs show the lean, that of a wider neighbourhood counts.
    aside, ahead = (smoothed(1) + 0.3 * smoothed(3)).transpose(2, 0, 1)
    drift = size * (aside / (ahead + 0.02 * size)).cumsum(0)
    drift -= drift[len(drift) // 2]
    return points[:, 0] - drift[cells[:, 1], cells[:, 0]]


def find_columns(glyphs: Detections, across: np.ndarray, size: float, notes: bool) -> Columns:
    """The axes that explain where the glyphs stand `across` [N] the page, at the least cost."""
    offset = _note_offset(glyphs, across, size)
    priors = _ROLE_WEIGHT * np.log(_place_odds(glyphs) + _ROLE_FLOOR)
    too_wide = (geometry.sides(glyphs.boxes)[:, :1] / (2 * offset) - _WIDEST_IN_NOTE).clip(0)
    priors[:, 1:] -= (too_wide / _STRAYING) ** 2 / 2 if notes else np.inf
    lengths = geometry.sides(glyphs.boxes).max(1).clip(0.7 * size, size)
    is_punctuation = glyphs.roles[:, Role.PUNCTUATION] > 0.5
    straying = lengths * np.where(is_punctuation | (not notes), _PUNCTUATION_STRAYING, _STRAYING)

    def log_odds(from_axis: np.ndarray) -> np.ndarray:
        """Of each place [3, N, K], for K distances of each glyph from an axis."""
        misfit = (from_axis - np.array([0, offset, -offset])[:, None, None]) / straying[:, None]
        return priors.T[..., None] - misfit**2 / 2

    step = _STEP * size
    bins = np.round((across - across.min()) / step).astype(int) + _REACH
    shifts = np.arange(-_REACH, _REACH + 1)
    fits = (log_odds(shifts * step).max(0) + _FULL_GAIN).clip(0)
    cells = (bins[:, None] - shifts) * len(shifts) + shifts + _REACH
    weights = fits * glyphs.scores[:, None] ** 2
    gains = np.bincount(cells.ravel(), weights.ravel(), (bins.max() + _REACH + 1) * len(shifts))
    axes = _best_axes(gains.reshape(-1, len(shifts)))
    if len(axes) == 0:
        return Columns(np.full(len(bins), -1), np.zeros(len(bins), int), np.zeros(len(bins)))
    nearest = np.searchsorted((axes[1:] + axes[:-1]) / 2, bins)
    own = log_odds(step * (bins - axes[nearest])[:, None])[..., 0].T
    odds = np.exp(own - own.max(1, keepdims=True))
    column = np.where(own.max(1) > -1.5 * _FULL_GAIN, len(axes) - 1 - nearest, -1)
    return Columns(column, own.argmax(1), 1 - 1 / odds.sum(1))


def _place_odds(glyphs: Detections) -> np.ndarray:
    """The probabilities [N, 3] that a glyph stands on its axis, to its right and to its left."""
    halves = glyphs.roles[:, [Role.RIGHT, Role.LEFT]]
    return np.c_[1 - halves.sum(1), halves]


def _note_offset(glyphs: Detections, across: np.ndarray, size: float) -> float:
    """Half the distance between the halves of the page's notes."""
    places = _place_odds(glyphs).argmax(1)
    points = np.c_[across, geometry.centres(glyphs.boxes)[:, 1]]
    right, left = geometry.neighbours(points, 1.8 * size)
    apart, ahead = (points[right] - points[left]).T
    abreast = (places[right] == Role.RIGHT) & (places[left] == Role.LEFT) & (apart > 0) & (np.abs(ahead) < apart / 2)
    sizes = geometry.sides(glyphs.boxes[places != Role.BODY]).max(1)
    return float(np.median(np.r_[apart[abreast] / 2, _NOTE_OFFSET * np.median(np.r_[sizes, 0.7 * size])]))


def _best_axes(gains: np.ndarray) -> np.ndarray:
    """`gains[a, _REACH + s]` is what the glyphs s steps right of an axis at a gain by it. Each goes to its nearest."""
    on_axis = gains[:, _REACH]
    rightward = gains[:, _REACH:].cumsum(1) - on_axis[:, None]
    leftward = gains[:, _REACH::-1].cumsum(1) - on_axis[:, None]
    totals = on_axis - _COLUMN_COST
    before = np.empty(len(gains), np.int64)
    axes = [_link_axes(leftward, rightward, round(_NARROWEST_PITCH / _STEP), totals, before)]
    while axes[-1] >= 0:
        axes.append(before[axes[-1]])
    return np.array(axes[-2::-1], int)


@compiled
def _link_axes(
    leftward: np.ndarray, rightward: np.ndarray, narrowest: int, totals: np.ndarray, before: np.ndarray
) -> int:
    """Add to each axis's total that of the best axes to its left, and note the nearest of them. Returns the last."""
    # The best choice of axes that are all too far to the left to compete for a glyph.
    settled = 0.0
    last = -1
    for axis in range(len(totals) + 2 * _REACH + 1):
        far = axis - 2 * _REACH - 1
        if far >= 0 and totals[far] + rightward[far, _REACH] > settled:
            settled = totals[far] + rightward[far, _REACH]
            last = far
        if axis < len(totals):
            best = settled + leftward[axis, _REACH]
            before[axis] = last
            for pitch in range(narrowest, min(axis, 2 * _REACH) + 1):
                reach = pitch // 2 - _NO_MANS_LAND
                total = totals[axis - pitch] + rightward[axis - pitch, reach] + leftward[axis, reach]
                total -= _CROWDING_COST * (pitch * _STEP < _CROWDED_PITCH)
                if total > best:
                    best = total
                    before[axis] = axis - pitch
            totals[axis] += best
    return last
