"""Connected components, found on runs of ink. Text is sparse, so this is several times as fast as labelling pixels."""

from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled


class Blots(NamedTuple):
    """One entry for each 8-connected blot, and the `runs` [R, 4] that make them up: row, start, end and blot."""

    left: np.ndarray
    top: np.ndarray
    width: np.ndarray
    height: np.ndarray
    area: np.ndarray
    runs: np.ndarray
    shape: tuple[int, int]

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        """The pixels of the chosen blots, as 0 and 1."""
        return _paint(self.runs, chosen, *self.shape)

    def holding(self, mask: np.ndarray) -> np.ndarray:
        """Which blots cover some pixel of a mask."""
        return _holding(self.runs, mask, len(self.area))

    def transposed(self) -> "Blots":
        """With the measures of the two axes exchanged. Masks stay as they were."""
        return self._replace(left=self.top, top=self.left, width=self.height, height=self.width)


def find_blots(ink: np.ndarray) -> Blots:
    ink = np.ascontiguousarray(ink)
    runs = _runs(ink)
    left, top, right, bottom, area = _measure(runs, _join(runs))
    return Blots(left, top, right - left, bottom - top, area, runs, (ink.shape[0], ink.shape[1]))


@compiled
def _runs(ink: np.ndarray) -> np.ndarray:
    height, width = ink.shape
    most = 0
    for y in range(height):
        row = ink[y]
        most += row[0]
        for x in range(1, width):
            most += row[x] > row[x - 1]
    runs, edges, found = np.empty((most, 4), np.int32), np.empty(width + 2, np.int32), 0
    for y in range(height):
        count, inked = 0, 0
        for x in range(width):
            edges[count] = x
            count += ink[y, x] != inked
            inked = ink[y, x]
        edges[count] = width
        for edge in range(0, count, 2):
            runs[found, 0], runs[found, 1], runs[found, 2], runs[found, 3] = y, edges[edge], edges[edge + 1], found
            found += 1
    return runs


@compiled
def _join(runs: np.ndarray) -> int:
    """Union-find over runs that touch. Leaves each run's blot in its last column, and returns how many there are."""
    above = 0
    for run in range(len(runs)):
        row, start, end = runs[run, 0], runs[run, 1], runs[run, 2]
        while runs[above, 0] < row - 1 or (runs[above, 0] == row - 1 and runs[above, 2] < start):
            above += 1
        other = above
        while runs[other, 0] == row - 1 and runs[other, 1] <= end:
            first, second = other, run
            while runs[first, 3] != first:
                runs[first, 3] = runs[runs[first, 3], 3]
                first = runs[first, 3]
            while runs[second, 3] != second:
                second = runs[second, 3]
            runs[max(first, second), 3] = runs[run, 3] = min(first, second)
            other += 1
    count = 0
    for run in range(len(runs)):
        is_root = runs[run, 3] == run
        runs[run, 3] = count if is_root else runs[runs[run, 3], 3]
        count += is_root
    return count


@compiled
def _measure(runs: np.ndarray, count: int) -> np.ndarray:
    sides = np.zeros((5, count), np.int32)
    for run in range(len(runs)):
        row, start, end, blot = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        if sides[4, blot] == 0:
            sides[0, blot], sides[1, blot] = start, row
        sides[0, blot], sides[2, blot], sides[3, blot] = min(sides[0, blot], start), max(sides[2, blot], end), row + 1
        sides[4, blot] += end - start
    return sides


@compiled
def _paint(runs: np.ndarray, chosen: np.ndarray, height: int, width: int) -> np.ndarray:
    mask = np.zeros((height, width), np.uint8)
    for run in range(len(runs)):
        if chosen[runs[run, 3]]:
            for x in range(runs[run, 1], runs[run, 2]):
                mask[runs[run, 0], x] = 1
    return mask


@compiled
def _holding(runs: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    found = np.zeros(count, np.bool_)
    for run in range(len(runs)):
        for x in range(runs[run, 1], runs[run, 2]):
            found[runs[run, 3]] |= mask[runs[run, 0], x]
    return found
