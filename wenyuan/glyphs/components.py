"""The connected components of a small image, as runs of ink along its rows."""

import numpy as np

from wenyuan.runtime.compiled import compiled_step

# The columns of a table of runs. END lies just outside, and LABEL is the first run of the same component.
ROW, START, END, LABEL = range(4)
_FAINTEST = 110


@compiled_step
def find_runs(image: np.ndarray, height: int, width: int, runs: np.ndarray) -> int:
    """Fill the table `runs`, and return how many there are. Runs that meet at a corner are connected."""
    count = 0
    above = 0
    for y in range(height):
        first_of_row = count
        x = 0
        while x < width:
            start = x
            while x < width and image[y, x] > _FAINTEST:
                x += 1
            if x > start:
                runs[count, ROW] = y
                runs[count, START] = start
                runs[count, END] = x
                runs[count, LABEL] = count
                for other in range(above, first_of_row):
                    if runs[other, START] <= x and start <= runs[other, END]:
                        _unite(runs, other, count)
                count += 1
            x += 1
        above = first_of_row
    for run in range(count):
        runs[run, LABEL] = runs[runs[run, LABEL], LABEL]
    return count


@compiled_step
def _unite(runs: np.ndarray, first: int, second: int) -> None:
    while runs[first, LABEL] != first:
        first = runs[first, LABEL]
    while runs[second, LABEL] != second:
        second = runs[second, LABEL]
    runs[max(first, second), LABEL] = min(first, second)
