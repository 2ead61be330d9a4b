"""Cutting glyphs out of a page by their boxes, with their shades of grey and without their neighbours."""

import math
from typing import NamedTuple, Self

import numpy as np

from wenyuan.glyphs import components
from wenyuan.glyphs.components import END, LABEL, ROW, START
from wenyuan.glyphs.ink import INKED
from wenyuan.glyphs.resampling import Taps, as_byte, resample, sampling_taps
from wenyuan.glyphs.stacks import GlyphStack, in_lanes
from wenyuan.runtime.compiled import compiled, compiled_step

# A glyph is cut at about this many pixels: small print is enlarged before its edges are taken.
CUT_SIDE = 40
# A recognizer that did not learn from such cuts misses the thin strokes in them, and is given finer ones.
FINE_SIDE = 56
# Paper and ink are the shades that these shares of the box are lighter than.
_PAPER_SHARE = 0.25
_INK_SHARE = 0.96
# Contrast is stretched as if paper and ink were at least this far apart.
_LEAST_CONTRAST = 50
# What is known of each component: its pixels inside the box less those outside; its runs by the box, and far from it;
# and its pixels that lie a border's width within the box.
_BALANCE, _TOUCHING, _STRAYING, _DEEP = range(4)


class _Margins(NamedTuple):
    """Distances from the box, in the pixels of a cut."""

    touch: int  # a connected component that comes this near,
    reach: int  # and ends within this distance, is the glyph's own
    slack: int  # the box may be this much too tight
    border: int  # the window shows this much around it

    @classmethod
    def for_side(cls, side: int) -> Self:
        return cls(*(math.ceil(pixels * side / CUT_SIDE) for pixels in (1, 4, 2, 6)))


class _Buffers(NamedTuple):
    window: np.ndarray
    own: np.ndarray
    lines: np.ndarray
    row_taps: Taps
    column_taps: Taps
    histogram: np.ndarray
    edges: np.ndarray
    runs: np.ndarray
    tallies: np.ndarray


def cut_glyphs(darkness: np.ndarray, boxes: np.ndarray, em: float, side: int = CUT_SIDE) -> GlyphStack:
    """The glyphs in the boxes [N, 4] of a page [H, W] whose glyphs are about `em` wide."""
    margins = _Margins.for_side(side)
    sides = boxes[:, 2:] - boxes[:, :2]
    steps = pixel_sizes(boxes, em, side)
    shapes = (sides[:, ::-1] / steps[:, None]).round().clip(1).astype(np.int64) + 2 * margins.border
    corners = boxes[:, :2] - margins.border * steps[:, None]
    window_side = in_lanes(side + 2 * margins.border)
    buffers = _Buffers(
        window=np.empty((window_side, window_side), np.uint8),
        own=np.empty((window_side, window_side), np.uint8),
        lines=np.empty((window_side, darkness.shape[1]), np.float32),
        row_taps=Taps.empty(window_side),
        column_taps=Taps.empty(window_side),
        histogram=np.empty(256, np.int64),
        edges=np.empty(window_side + 1, np.int64),
        runs=np.empty((window_side**2 // 2, 4), np.int64),
        tallies=np.empty((window_side**2 // 2, 4), np.int64),
    )
    stack = GlyphStack.blank(len(boxes), side + 2 * margins.reach)
    page = np.require(darkness, np.uint8, ["C", "W"])
    _cut_all(page, np.ascontiguousarray(corners), steps, np.ascontiguousarray(shapes), margins, buffers, stack)
    return stack


def pixel_sizes(boxes: np.ndarray, em: float, side: int) -> np.ndarray:
    """How many of the page's pixels [N] one of each cut's spans. A mark is not enlarged to the size of a character."""
    return np.maximum((boxes[:, 2:] - boxes[:, :2]).max(1), em / 2).astype(float) / side


def cut_glyph(darkness: np.ndarray, box: np.ndarray, em: float) -> np.ndarray:
    """The glyph in one box [4]."""
    return cut_glyphs(darkness, np.array([box], float), em).glyphs()[0].copy()


@compiled
def _cut_all(
    page: np.ndarray,
    corners: np.ndarray,
    steps: np.ndarray,
    shapes: np.ndarray,
    margins: _Margins,
    buffers: _Buffers,
    stack: GlyphStack,
) -> None:
    window, own, lines, row_taps, column_taps, histogram, edges, runs, tallies = buffers
    for number in range(len(steps)):
        height, width = shapes[number, 0], shapes[number, 1]
        sampling_taps(corners[number, 1], steps[number], height, page.shape[0], row_taps)
        sampling_taps(corners[number, 0], steps[number], width, page.shape[1], column_taps)
        resample(page, row_taps, height, column_taps, width, lines, window)
        _stretch_contrast(window, height, width, margins.border, histogram)
        count = components.find_runs(window, height, width, edges, runs)
        _tally(runs, count, height, width, margins, tallies)
        _copy_own_ink(window, height, width, margins, runs[:count], tallies, own)
        _crop(own, height, width, stack.pixels[number], stack.shapes[number])


@compiled_step
def _stretch_contrast(window: np.ndarray, height: int, width: int, border: int, histogram: np.ndarray) -> None:
    for shade in range(256):
        histogram[shade] = 0
    # Alternate pixels, as on a chessboard, are enough.
    for y in range(border, height - border):
        for x in range(border + y % 2, width - border, 2):
            histogram[window[y, x]] += 1
    total = 0
    for shade in range(256):
        total += histogram[shade]
    lighter = 0
    paper = 0
    ink = 0
    for shade in range(256):
        if lighter < _PAPER_SHARE * total:
            paper = shade
        if lighter < _INK_SHARE * total:
            ink = shade
        lighter += histogram[shade]
    # The box of a dot or of 一 may hold nothing but ink.
    paper = min(paper, ink // 2)
    gain = np.float32(255 / max(_LEAST_CONTRAST, ink - paper))
    for y in range(height):
        for x in range(window.shape[1]):
            window[y, x] = as_byte((np.float32(window[y, x]) - np.float32(paper)) * gain)


@compiled_step
def _tally(runs: np.ndarray, count: int, height: int, width: int, margins: _Margins, tallies: np.ndarray) -> None:
    border = margins.border
    for run in range(count):
        tallies[run, _BALANCE] = tallies[run, _TOUCHING] = tallies[run, _STRAYING] = tallies[run, _DEEP] = 0
    for run in range(count):
        y = runs[run, ROW]
        start = runs[run, START]
        end = runs[run, END]
        beyond_rows = border - min(y, height - 1 - y)
        inside = min(end, width - border) - max(start, border)
        furthest = max(beyond_rows, border - min(start, width - end))
        tally = tallies[runs[run, LABEL]]
        tally[_BALANCE] += 2 * max(0, inside) * (beyond_rows <= 0) - (end - start)
        tally[_TOUCHING] += beyond_rows <= margins.touch and inside > -margins.touch
        tally[_STRAYING] += furthest > margins.reach
        tally[_DEEP] += max(0, min(end, width - 2 * border) - max(start, 2 * border)) * (beyond_rows <= -border)


@compiled_step
def _copy_own_ink(
    window: np.ndarray,
    height: int,
    width: int,
    margins: _Margins,
    runs: np.ndarray,
    tallies: np.ndarray,
    own: np.ndarray,
) -> None:
    """The box and its slack, with strokes that end close by it, such as the top of 元.

    Any other component that lies mostly outside is a neighbour's or a rule. It is rubbed out with its pale edge,
    unless it reaches deep into the box: then a stroke has run into the frame, and what is inside the box stays.
    """
    margin = margins.border - margins.slack
    for y in range(height):
        is_kept = margin <= y < height - margin
        end = width - margin if is_kept else 0
        for x in range(own.shape[1]):
            own[y, x] = window[y, x] * ((margin <= x) & (x < end))
    for run in range(len(runs)):
        y = runs[run, ROW]
        start = runs[run, START]
        end = runs[run, END]
        tally = tallies[runs[run, LABEL]]
        if tally[_TOUCHING] and not tally[_STRAYING]:
            if min(y, height - 1 - y, start, width - end) < margin:
                for x in range(start, end):
                    own[y, x] = window[y, x]
        elif tally[_BALANCE] < 0 and tally[_DEEP] > 2 * margins.border:
            is_outer_row = min(y, height - 1 - y) < margins.border
            for x in range(start, end):
                if is_outer_row or min(x, width - 1 - x) < margins.border:
                    own[y, x] = 0
        elif tally[_BALANCE] < 0:
            own[y, max(0, start - 1)] = own[y, min(width - 1, end)] = 0
            for x in range(start, end):
                own[max(0, y - 1), x] = own[y, x] = own[min(height - 1, y + 1), x] = 0


@compiled_step
def _crop(own: np.ndarray, height: int, width: int, square: np.ndarray, shape: np.ndarray) -> None:
    """Put the ink at the top left of its square. With no ink, the square stays blank."""
    top, bottom = height, 0
    left, right = width, 0
    for y in range(height):
        inked = 0
        for x in range(width):
            inked += own[y, x] >= INKED // 2
        if inked:
            top, bottom = min(top, y), y + 1
            for x in range(left - 1, -1, -1):
                left = x if own[y, x] >= INKED // 2 else left
            for x in range(right, width):
                right = x + 1 if own[y, x] >= INKED // 2 else right
    if bottom:
        shape[0] = bottom - top
        shape[1] = right - left
    for y in range(bottom - top):
        source = own[top + y, left:]
        for x in range(right - left):
            square[y, x] = source[x]
