"""Rejoining a double-line note that one of its own glyphs has parted.

A glyph with a blank beside it, or one that leans over the axis, can pass for body text. The halves of the note are then
read in four parts, out of order.
"""

import numpy as np

from wenyuan.layout.lattice import BODY, FIRST_HALF, SECOND_HALF


def rejoin(cells: np.ndarray, kinds: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a lone body glyph between two notes to one of their halves, if it is nearer to that than to their middle.

    The glyphs come in reading order, with their boxes on the turned page. Returns the new order, and the kinds in it.
    """
    kinds, centres, in_note = kinds.copy(), (boxes[:, 1] + boxes[:, 3]) / 2, kinds != BODY
    # Each body glyph and each note has a number of its own.
    numbers = np.r_[0, (np.diff(cells) != 0) | (kinds[1:] < kinds[:-1]) | ~in_note[:-1]].cumsum()
    for place in 1 + np.flatnonzero(in_note[:-2] & ~in_note[1:-1] & in_note[2:] & (cells[:-2] == cells[2:])):
        around = np.isin(numbers, numbers[place - 1 : place + 2])
        halves = [centres[around & (kinds == half)] for half in (FIRST_HALF, SECOND_HALF)]
        if all(map(len, halves)):
            first, second = map(np.median, halves)
            axes = {BODY: (first + second) / 2, FIRST_HALF: first, SECOND_HALF: second}
            kinds[place] = min((abs(axis - centres[place]), kind) for kind, axis in axes.items())[1]
            if kinds[place] != BODY:
                numbers[around] = numbers[place - 1]
    order = np.lexsort((kinds, numbers))
    return order, kinds[order]
