"""The connected components of a small image, as runs of ink along its rows."""

import numpy as np

from wenyuan.runtime.compiled import compiled_step

# The columns of a table of runs. END lies just outside, and LABEL is the first run of the same component.
ROW, START, END, LABEL = range(4)
_FAINTEST = 110


@compiled_step
def find_runs(image: np.ndarray, height: int, width: int, edges: np.ndarray, runs: np.ndarray) -> int:
    """Fill the table `runs`, and return how many there are. Runs that meet at a corner are connected.

    `edges` is room for one more number than a row has pixels.
    """
    count = 0
    above = 0
    for y in range(height):
        first_of_row = count
        for number in range(_find_edges(image[y], width, edges) // 2):
            start = edges[2 * number]
            end = edges[2 * number + 1]
            runs[count, ROW] = y
            runs[count, START] = start
            runs[count, END] = end
            runs[count, LABEL] = count
            for other in range(above, first_of_row):
                if (runs[other, START] <= end) & (start <= runs[other, END]):
                    _unite(runs, other, count)
            count += 1
        above = first_of_row
    for run in range(count):
        runs[run, LABEL] = runs[runs[run, LABEL], LABEL]
    return count


@compiled_step
def _find_edges(row: np.ndarray, width: int, edges: np.ndarray) -> int:
    """Note where ink starts and ends. A branch here would be guessed wrongly at every stroke, so there is none."""
    count = np.uint32(0)
    was_ink = False
    for x in range(width):
        is_ink = row[x] > _FAINTEST
        edges[count] = x
        count += np.uint32(is_ink != was_ink)
        was_ink = is_ink
    edges[count] = width
    return int(np.int64(count) + was_ink)


@compiled_step
def _unite(runs: np.ndarray, first: int, second: int) -> None:
    while runs[first, LABEL] != first:
        first = runs[first, LABEL]
    while runs[second, LABEL] != second:
        second = runs[second, LABEL]
    runs[max(first, second), LABEL] = min(first, second)
