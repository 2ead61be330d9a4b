"""The text that a document draws on a page itself."""

from typing import NamedTuple

import numpy as np

# This stands for a glyph whose character the document does not tell.
UNTOLD = "\ufffd"


class OwnText(NamedTuple):
    characters: str  # in the order in which they are drawn
    boxes: np.ndarray  # [N, 4], in the page's pixels: the place that each takes in its line
    ems: np.ndarray  # [N]
    quarter_turns: int  # anticlockwise, that put most of them upright
    # The page without them, if an image covers it. Where that is a scan of writing, they are only a stamp on it.
    beneath: np.ndarray | None = None
