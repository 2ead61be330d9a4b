"""Scaling a part of an image inside a compiled loop, one axis after the other."""

import math
from typing import NamedTuple, Self

import numpy as np

from wenyuan.runtime.compiled import compiled_step

TAPS = 4
# With this many old pixels to each new one, linear interpolation serves. Below it, cubic keeps the edges sharper.
_SMOOTH_ENOUGH = 0.9
# When reducing, a new pixel draws on the old ones within this many of its own widths.
_REACH = 0.72


class Taps(NamedTuple):
    """Along one axis, the old pixels [M, TAPS] of which each new one is a weighted sum."""

    pixels: np.ndarray
    weights: np.ndarray

    @classmethod
    def empty(cls, length: int) -> Self:
        return cls(np.zeros((length, TAPS), np.uint32), np.zeros((length, TAPS), np.float32))


@compiled_step
def sampling_taps(start: float, step: float, count: int, length: int, taps: Taps) -> None:
    """For `count` new pixels, each `step` wide, from `start` on. Beyond the image's `length` lies paper."""
    reach = min(max(1.0, _REACH * step), TAPS / 2)
    for new in range(count):
        middle = start + (new + 0.5) * step - 0.5
        first = math.floor(middle) - 1
        total = 0.0
        for tap in range(TAPS):
            distance = abs(first + tap - middle)
            weight = _cubic(distance) if step < _SMOOTH_ENOUGH else max(0.0, reach - distance)
            total += weight
            taps.pixels[new, tap] = min(max(first + tap, 0), length - 1)
            taps.weights[new, tap] = weight if 0 <= first + tap < length else 0.0
        for tap in range(TAPS):
            taps.weights[new, tap] *= np.float32(1 / total)


@compiled_step
def covering_taps(length: int, count: int, taps: Taps) -> None:
    """For `count` new pixels that share `length` old ones between them, by area. `length` is at most 3 `count`."""
    step = length / count
    for new in range(count):
        start = new * step
        for tap in range(TAPS):
            old = int(start) + tap
            taps.pixels[new, tap] = min(old, length - 1)
            taps.weights[new, tap] = max(0.0, min(start + step, old + 1.0) - max(start, float(old))) / step


@compiled_step
def resample(
    image: np.ndarray, rows: Taps, height: int, columns: Taps, width: int, lines: np.ndarray, out: np.ndarray
) -> None:
    """Fill the top left [height, width] of `out` with bytes. `lines` is room for `height` rows of the image."""
    left = np.int64(columns.pixels[0, 0])
    span = np.int64(columns.pixels[width - 1, TAPS - 1]) + 1 - left
    for y in range(height):
        a = image[rows.pixels[y, 0], left:]
        b = image[rows.pixels[y, 1], left:]
        c = image[rows.pixels[y, 2], left:]
        d = image[rows.pixels[y, 3], left:]
        of_a, of_b, of_c, of_d = _four(rows.weights, y)
        blended = lines[y, left:]
        for x in range(span):
            blended[x] = of_a * a[x] + of_b * b[x] + of_c * c[x] + of_d * d[x]
    for x in range(width):
        at_a, at_b, at_c, at_d = _four(columns.pixels, x)
        of_a, of_b, of_c, of_d = _four(columns.weights, x)
        for y in range(height):
            shade = of_a * lines[y, at_a] + of_b * lines[y, at_b] + of_c * lines[y, at_c] + of_d * lines[y, at_d]
            out[y, x] = as_byte(shade + np.float32(0.5))


@compiled_step
def as_byte(shade: np.float32) -> np.int32:
    """It is bounded as a float, which takes no branch."""
    return np.int32(min(np.float32(255), max(np.float32(0), shade)))


@compiled_step
def _four(table: np.ndarray, row: int) -> tuple:
    return table[row, 0], table[row, 1], table[row, 2], table[row, 3]


@compiled_step
def _cubic(distance: float) -> float:
    """Keys's kernel with a = -3/4, as OpenCV has it."""
    if distance < 1:
        return (1.25 * distance - 2.25) * distance * distance + 1
    return -0.75 * (((distance - 5) * distance + 8) * distance - 4)
