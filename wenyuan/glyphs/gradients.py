"""Gradient directions: line elements taken further, to eight directions and to shades of grey."""

import math
from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.normalization import Normalized, Warp
from wenyuan.glyphs.stacks import LANES, in_lanes
from wenyuan.glyphs.zones import pool
from wenyuan.runtime.compiled import compiled, compiled_step

DIRECTIONS = 8
MAP_CELLS = 16
# Weaker gradients, as a share of a sharp edge's, are the blur's tail.
_FAINTEST = np.float32(0.06)
# What makes the gradient of a sharp edge 1.
_UNIT = np.float32(1 / (255 * 16 * 8))
# Gradients are taken one pixel beyond the glyph, and each needs two more.
_PAPER = 3
# The maps are counted with a spare cell on every side.
_SIDE = MAP_CELLS + 2
_PLANE = _SIDE * _SIDE


class _Columns(NamedTuple):
    """The warp, for each column in which gradients are taken."""

    middles: np.ndarray  # [3, S]: its normalized place in each strip
    widths: np.ndarray  # [3, S]
    strips: np.ndarray  # [3, S]: its share in the left, middle and right strips


class _Row(NamedTuple):
    """The work on one row of pixels. Each step is a loop of its own, which the processor does several at a time."""

    smoothed: np.ndarray
    differenced: np.ndarray
    gx: np.ndarray
    gy: np.ndarray
    map_x: np.ndarray
    map_y: np.ndarray
    stretch: np.ndarray
    edges: np.ndarray  # the columns that have a gradient


def direction_maps(normalized: Normalized) -> np.ndarray:
    """The length of edge that faces each of eight directions, on a normalized grid, as [N, 8, 16, 16].

    The Sobel gradient of the lightly blurred glyph is split between the two nearest multiples of 45° by the
    parallelogram rule. Plane k holds ink that lies k x 45° clockwise from the right of its edge.
    """
    count = len(normalized.across)
    side = normalized.glyphs.side + 3 * LANES
    maps = np.zeros((count, DIRECTIONS * _PLANE), np.float32)
    row = _Row(*np.zeros((len(_Row._fields), side), np.float32))._replace(edges=np.zeros(side, np.uint32))
    columns = _Columns(*np.zeros((len(_Columns._fields), 3, side), np.float32))
    _map_all(normalized, np.zeros((side, side), np.float32), columns, row, maps)
    return maps.reshape(count, DIRECTIONS, _SIDE, _SIDE)[..., 1:-1, 1:-1]


def gradient_features(glyph: np.ndarray, warp: Warp) -> np.ndarray:
    """The direction maps summed in fuzzy zones, as [8, 8, 8]."""
    return pool(direction_maps(Normalized.of(glyph, warp))[0], "fuzzy")


@compiled
def _map_all(normalized: Normalized, padded: np.ndarray, columns: _Columns, row: _Row, maps: np.ndarray) -> None:
    pixels, shapes = normalized.glyphs
    for number in range(len(shapes)):
        height, width = shapes[number, 0], shapes[number, 1]
        _pad(pixels[number], height, padded)
        _place_columns(normalized.across[number], width, columns)
        for y in range(height + 2):
            _gradients(padded, y, in_lanes(width + 2), row)
            _place_row(normalized.down[number], min(max(y - 1, 0), height - 1), height, width, columns, row)
            _count_row(row, width + 2, maps[number])


@compiled_step
def _pad(square: np.ndarray, height: int, padded: np.ndarray) -> None:
    for y in range(height + _PAPER):
        line = padded[y + _PAPER, _PAPER:]
        for x in range(len(square)):
            line[x] = square[y, x] if y < height else np.uint8(0)


@compiled_step
def _place_columns(across: np.ndarray, width: int, columns: _Columns) -> None:
    for column in range(in_lanes(width + 2)):
        x = min(max(column - 1, 0), width - 1)
        for strip in range(3):
            columns.middles[strip, column] = (across[strip, x] + across[strip, x + 1]) / 2
            columns.widths[strip, column] = across[strip, x + 1] - across[strip, x]
        from_middle = (2 * x + 1) / width - 1
        columns.strips[0, column] = max(0.0, -from_middle)
        columns.strips[1, column] = 1 - abs(from_middle)
        columns.strips[2, column] = max(0.0, from_middle)


@compiled_step
def _gradients(padded: np.ndarray, y: int, length: int, row: _Row) -> None:
    """A 1-2-1 blur and Sobel's operator make the kernels 1 4 6 4 1 and -1 -2 0 2 1."""
    smoothed = row.smoothed
    differenced = row.differenced
    gx = row.gx
    gy = row.gy
    two = np.float32(2)
    four = np.float32(4)
    six = np.float32(6)
    a = padded[y]
    b = padded[y + 1]
    c = padded[y + 2]
    d = padded[y + 3]
    e = padded[y + 4]
    for x in range(length + LANES):
        smoothed[x] = a[x] + e[x] + four * (b[x] + d[x]) + six * c[x]
        differenced[x] = e[x] - a[x] + two * (d[x] - b[x])
    for x in range(length):
        gx[x] = _UNIT * (smoothed[x + 4] - smoothed[x] + two * (smoothed[x + 3] - smoothed[x + 1]))
    for x in range(length):
        near = four * (differenced[x + 1] + differenced[x + 3]) + six * differenced[x + 2]
        gy[x] = _UNIT * (differenced[x] + differenced[x + 4] + near)


@compiled_step
def _place_row(down: np.ndarray, y: int, height: int, width: int, columns: _Columns, row: _Row) -> None:
    """Where each pixel lies on the maps, and how far the warp stretches its edge."""
    middles, widths, strips = columns
    from_middle = (2 * y + 1) / height - 1
    outer = 0 if from_middle < 0 else 2
    of_outer = np.float32(abs(from_middle))
    one = np.float32(1)
    cells = np.float32(MAP_CELLS - 1)
    left = down[0, y]
    middle = down[1, y]
    right = down[2, y]
    left_step = down[0, y + 1] - left
    middle_step = down[1, y + 1] - middle
    right_step = down[2, y + 1] - right
    for x in range(in_lanes(width + 2)):
        row.map_x[x] = one + cells * (middles[1, x] + of_outer * (middles[outer, x] - middles[1, x]))
    for x in range(in_lanes(width + 2)):
        du = widths[1, x] + of_outer * (widths[outer, x] - widths[1, x])
        dv = strips[0, x] * left_step + strips[1, x] * middle_step + strips[2, x] * right_step
        top = strips[0, x] * left + strips[1, x] * middle + strips[2, x] * right
        row.map_y[x] = one + cells * (top + np.float32(0.5) * dv)
        # The edge runs at right angles to the gradient.
        gx2 = row.gx[x] * row.gx[x]
        gy2 = row.gy[x] * row.gy[x]
        row.stretch[x] = math.sqrt((gy2 * du * du + gx2 * dv * dv) / (gx2 + gy2 + np.float32(1e-12)))


@compiled_step
def _count_row(row: _Row, length: int, maps: np.ndarray) -> None:
    count = 0
    for x in range(length):
        row.edges[count] = x
        count += abs(row.gx[x]) + abs(row.gy[x]) >= _FAINTEST
    for edge in range(count):
        x = row.edges[edge]
        gx = row.gx[x]
        gy = row.gy[x]
        is_upright = abs(gx) > abs(gy)
        is_left = gx <= 0
        is_up = gy <= 0
        straight = is_upright * 4 * is_left + (1 - is_upright) * (2 + 4 * is_up)
        diagonal = 1 + 4 * is_up + 2 * (is_left != is_up)
        map_x = row.map_x[x]
        map_y = row.map_y[x]
        stretch = row.stretch[x]
        _spread(maps, straight, map_x, map_y, abs(abs(gx) - abs(gy)) * stretch)
        _spread(maps, diagonal, map_x, map_y, np.float32(1.41421356) * min(abs(gx), abs(gy)) * stretch)


@compiled_step
def _spread(maps: np.ndarray, plane: int, x: float, y: float, amount: float) -> None:
    """Share an amount between the four cells around a place."""
    left, top = np.int32(x), np.int32(y)
    right = x - np.float32(left)
    lower = (y - np.float32(top)) * amount
    upper = amount - lower
    # An unsigned index spares the check for a negative one.
    cell = np.uint32(plane * _PLANE + top * _SIDE + left)
    maps[cell] += upper - upper * right
    maps[cell + 1] += upper * right
    maps[cell + _SIDE] += lower - lower * right
    maps[cell + _SIDE + 1] += lower * right
