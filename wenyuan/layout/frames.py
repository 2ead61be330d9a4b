"""Between the page and the *frame* of a line, in which it runs from left to right with the next line below it.

The frame of a column is the page turned anticlockwise.
"""

import numpy as np


def in_frame(boxes: np.ndarray, horizontal: bool) -> np.ndarray:
    """Boxes [N, 4] of the page."""
    return boxes if horizontal else boxes[:, [1, 2, 3, 0]] * (1, -1, 1, -1)


def on_page(boxes: np.ndarray, horizontal: bool) -> np.ndarray:
    """Boxes [N, 4] of the frame."""
    return boxes if horizontal else boxes[:, [3, 0, 1, 2]] * (-1, 1, -1, 1)
