"""Seams: paths across ink that cut as little of it as they can."""

import numpy as np

from wenyuan.compiled import compiled, compiled_in_place

# What a seam pays for one pixel sideways, in pixels of ink cut: it goes round a stroke's tip, not round a character.
_DETOUR = 0.3


@compiled
def level_seam(ink: np.ndarray, row: int, reach: int, straying: float) -> np.ndarray:
    """The cheapest path from left to right within `reach` of `row`, as one row for each column.

    Each step pays for its ink, and `straying` if it lies a whole reach away.
    """
    height, width = ink.shape
    span = 2 * reach + 1
    totals = np.zeros((width + 1, span + 2), np.float32)
    totals[:, 0] = totals[:, -1] = np.inf
    for x in range(width):
        before = totals[x]
        for k in range(1, span + 1):
            y = row - reach + k - 1
            cost = straying * ((y - row) / max(reach, 1)) ** 2 + (ink[y, x] if 0 <= y < height else 0)
            totals[x + 1, k] = cost + min(before[k], min(before[k - 1], before[k + 1]) + _DETOUR)
    path = np.empty(width, np.int32)
    k = int(totals[width].argmin())
    for x in range(width - 1, -1, -1):
        path[x] = min(height, max(0, row - reach + k - 1))
        k = _step(totals[x], k)
    return path


@compiled
def between(ink: np.ndarray, upper: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, int]:
    """The ink between two level seams, and the row of `ink` at which it starts."""
    top = min(upper.min(), len(ink) - 1)
    band = np.zeros((max(1, lower.max() - top), ink.shape[1]), np.uint8)
    for y in range(len(band)):
        for x in range(ink.shape[1]):
            band[y, x] = ink[top + y, x] & (upper[x] <= top + y) & (top + y < lower[x])
    return band, top


@compiled_in_place
def _step(totals: np.ndarray, k: int) -> int:
    side = k - 1 if totals[k - 1] <= totals[k + 1] else k + 1
    return side if totals[side] + _DETOUR < totals[k] else k


@compiled
def _accumulate(band: np.ndarray, first: int, last: int, step: int, totals: np.ndarray) -> None:
    before = np.zeros(totals.shape[1], np.float32)
    for y in range(first, last, step):
        row, pixels = totals[y], band[y]
        for x in range(len(pixels)):
            row[x + 1] = pixels[x] + min(before[x + 1], min(before[x], before[x + 2]) + np.float32(_DETOUR))
        row[0] = row[-1] = np.inf
        before = row


@compiled
def cut_pieces(band: np.ndarray, spacing: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut a line [H, W] from top to bottom wherever a seam is the cheapest within `spacing` pixels.

    Returns the number of the piece at each pixel (from 1; 0 is paper), each piece's [left, top, right, bottom, ink]
    and the ink cut before each piece and after the last.
    """
    height, width = band.shape
    middle = height // 2
    totals = np.zeros((height, width + 2), np.float32)
    _accumulate(band, 0, middle, 1, totals)
    _accumulate(band, height - 1, middle - 1, -1, totals)
    costs = totals[middle] + totals[middle - 1] if middle else totals[0]
    starts = np.zeros((height, width + 1), np.int16)
    cut_costs = [0.0]
    for k in range(1, width + 1):
        lowest = costs[max(1, k - spacing) : k + spacing + 1].min()
        # Any gap is a cut, however close to the last; one cut serves a whole gap.
        if costs[k] < costs[k - 1] and costs[k] <= costs[k + 1] and (costs[k] <= lowest or costs[k] < 1):
            severed = 0.0
            for first, last, step in ((middle, height, 1), (middle - 1, -1, -1)):
                at = k
                for y in range(first, last, step):
                    at = at if y == first else _step(totals[y], at)
                    starts[y, at - 1] += 1
                    severed += band[y, at - 1]
            cut_costs.append(severed)
    return _label(band, starts, np.array(cut_costs))


@compiled
def _label(band: np.ndarray, starts: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, width = band.shape
    labels = np.zeros((height, width), np.int16)
    pieces = np.zeros((len(costs), 5), np.int32)
    pieces[:, 0], pieces[:, 1] = width, height
    for y in range(height):
        piece = 0
        for x in range(width):
            piece += starts[y, x]
            if band[y, x]:
                at = np.uint32(piece)
                labels[y, x] = piece + 1
                pieces[at, 0], pieces[at, 1] = min(pieces[at, 0], x), min(pieces[at, 1], y)
                pieces[at, 2], pieces[at, 3], pieces[at, 4] = max(pieces[at, 2], x + 1), y + 1, pieces[at, 4] + 1
    kept = np.flatnonzero(pieces[:, 4])
    numbers = np.zeros(len(costs) + 1, np.int16)
    cuts = np.zeros(len(kept) + 1, np.float32)
    for index in range(len(kept)):
        numbers[kept[index] + 1] = index + 1
        if index:
            cuts[index] = costs[kept[index - 1] + 1 : kept[index] + 1].min()
    for y in range(height):
        for x in range(width):
            labels[y, x] = numbers[np.uint16(labels[y, x])]
    return labels, pieces[kept], cuts
